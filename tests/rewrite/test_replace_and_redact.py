"""`replace`, `redact` and the clinical list."""

import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import maskwright
from maskwright.decode import loop
from maskwright.result import Edit
from maskwright.text.splice import apply_edits, compose, new_ranges
from tests.files import applied, jsonl, read_jsonl

PEOPLE, PLACES = ["Maria Silva", "Okonkwo", "Jean de la Croix"], ["Oslo", "New York"]
SECRET = r"\d{3}-\d{4}"


def row(person, place):
    text = f"Yesterday {person} walked to {place} with the young doctor."
    found = ((person, "PER"), (place, "LOC"))
    spans = [{"start": text.index(m), "end": text.index(m) + len(m), "label": label, "text": m} for m, label in found]
    return {"text": text, "entities": spans}


ROWS = [row(person, place) for person in PEOPLE for place in PLACES]


def mentions(made):
    assert all(made["text"][span["start"] : span["end"]] == span["text"] for span in made["entities"])
    return [span["text"] for span in made["entities"]]


def test_mentions_become_others_of_their_label_and_the_rest_stay(synth):
    made = read_jsonl(synth("in.jsonl", jsonl(ROWS), n=3, spans_column="entities", replace="PER", edits=True))
    for number, new in enumerate(made):
        old = ROWS[number // 3]
        assert mentions(new)[0] in set(PEOPLE) - {mentions(old)[0]}
        assert mentions(new)[1] == mentions(old)[1]
        assert applied(old["text"], [Edit(**edit) for edit in new["edits"]]) == new["text"]


def test_mentions_may_come_from_a_file_and_one_name_gets_one_stand_in(command, tmp_path):
    spans = [[0, 3, "PER"], [12, 15, "PER"]]
    (tmp_path / "in.jsonl").write_text(jsonl([{"text": "Ann said so Ann did", "s": spans}] * 4))
    (tmp_path / "names.txt").write_text("Bo Li\nCy\n")
    flags = "--spans-column", "s", "--replace", "PER", "--mentions", "PER=names.txt", "--rate", 0, "-n", 2
    assert command("synth", "in.jsonl", "-o", "out.jsonl", *flags, "--goal", "free")[0] == 0
    texts = {new["text"] for new in read_jsonl(tmp_path / "out.jsonl")}
    assert texts == {"Bo Li said so Bo Li did", "Cy said so Cy did"}
    assert "Bo Li" not in (tmp_path / "out.jsonl.meta.json").read_text()


@pytest.mark.parametrize(
    ("one", "three"),
    [("B", "B I I"), ("I", "I I I"), ("S", "B I E"), ("U", "B I L"), ("S", "B M E")],
)
def test_tags_follow_a_mention_of_another_length_in_their_own_scheme(writer, one, three):
    tokens = [["dear", "Ann", "today"], ["dear", "Jean", "de", "Croix", "today"]]
    tags = [["O", *(f"{prefix}-PER" for prefix in scheme.split()), "O"] for scheme in (one, three)]
    results = writer.rewrite(tokens=tokens, tags=tags, replace="PER", rate=0, goal="free")
    assert [(result.tokens, result.tags) for result in results] == [(tokens[1], tags[1]), (tokens[0], tags[0])]


def test_conll_grows_and_shrinks_with_its_mentions(synth):
    first, second = "dear O\nAnn B-PER\n\n", "to O\nJean B-PER\nCroix I-PER\n\n"
    made = synth("in.conll", first + second, replace="PER", rate=0).read_text()
    assert made.split() == "dear O Jean B-PER Croix I-PER to O Ann B-PER".split()  # noqa: SIM905


def test_with_more_columns_for_each_token_a_mention_keeps_its_length(synth):
    content = "Ann NNP B-PER\n\nBo NNP B-PER\n\nJean NNP B-PER\nCroix NNP I-PER\n\n"
    with pytest.warns(maskwright.MaskwrightWarning, match="same number of tokens"):
        made = synth("in.conll", content, replace="PER", rate=0).read_text()
    assert [line.split()[0] for line in made.splitlines() if line] == ["Bo", "Ann", "Jean", "Croix"]


def test_a_mention_that_holds_another_span_stays(writer):
    spans = [[(0, 14, "ORG"), (8, 14, "LOC")], [(0, 4, "ORG")], [(0, 4, "ORG")]]
    results = writer.rewrite(["Bank of Norway", "Acme", "Zeta"], spans=spans, replace="ORG", rate=0, goal="free")
    assert [result.text for result in results] == ["Bank of Norway", "Zeta", "Acme"]


@pytest.mark.parametrize("rate", [0, 0.5, 1])
def test_what_is_redacted_is_in_no_file_and_the_model_never_sees_it(synth, writer, tmp_path, monkeypatch, rate):
    seen, run = [], loop.run

    def watched(backbone, tasks, *arguments):
        seen.extend("".join(writer._loaded().vocabulary.spellings[t] for t in task.tokens) for task in tasks)
        return run(backbone, tasks, *arguments)

    monkeypatch.setattr(loop, "run", watched)
    rows = [r | {"text": r["text"] + " Call 555-0199, and ask for Silva or Okonkwo."} for r in ROWS[:2]] + ROWS[2:]
    options = {"redact": "PER", "redact_regex": [SECRET, "Zebulon"], "edits": True, "details": True, "guide": True}
    made = read_jsonl(synth("in.jsonl", jsonl(rows), n=2, spans_column="entities", rate=rate, **options))
    written = [path.read_text() for path in tmp_path.iterdir() if path.name != "in.jsonl"]
    assert any("Oslo" in text for text in seen) == bool(rate)
    for text in seen + written:
        assert not re.search("(?i)maria|silva|okonkwo|jean|croix|0199|zebulon", text)
    assert [mentions(new)[1] for new in made] == [mentions(old)[1] for old in ROWS for _ in range(2)]
    assert re.search(SECRET, made[0]["text"])


def test_the_result_does_not_depend_on_what_was_redacted(writer):
    texts = [f"The doctor gave {name} the letter on {code}." for name, code in (("Okonkwo", 4711), ("Eze", 9035))]
    first, second = writer.rewrite(
        texts, goal="free", redact_regex=r"Okonkwo|Eze|\d+", rate=0.5, guide=True, surrogates="label"
    )
    assert first.text == second.text


def test_surrogates_come_from_a_secret_key_and_not_from_the_seed(writer):
    calls = [writer.rewrite("Ask Okonkwo.", redact_regex="Okonkwo", rate=0, seed=1).text for _ in range(5)]
    assert len(set(calls)) > 1


def test_redaction_overrules_protection_and_spans(writer):
    text = "Write to ann@example.org about Oslo."
    result = writer.rewrite(
        text, spans=[(31, 35, "LOC")], protect="Oslo", redact_regex=[r"\S+@\S+", "Oslo"], rate=0, goal="free"
    )
    assert not re.search("ann|example.org|Oslo", result.text + repr(result.edits))
    assert result.text[result.spans[0].end :] == "."


@pytest.mark.filterwarnings("ignore:A text does not look like")
@given(st.text("ab É中1-@. \n😀", max_size=20), st.text("qzÖ7文€_", min_size=2, max_size=6))
@example(around=" É", secret="77")
def test_no_redacted_string_comes_out(writer, around, secret):
    text = around + secret + around
    result = writer.rewrite(text, redact_regex=re.escape(secret), goal="free")
    assert secret not in result.text
    assert all(secret not in edit.old for edit in result.edits)
    assert apply_edits(text, result.edits) == result.text


@given(st.lists(st.tuples(st.text("xy", min_size=1, max_size=3), st.booleans(), st.booleans()), max_size=6))
def test_composed_edits_do_both_in_turn(plan):
    text = "ab cd " * len(plan)
    first = [Edit(6 * i, 6 * i + 2, "ab", new) for i, (new, _, _) in enumerate(plan)]
    second = []
    for (start, end), (_, over, beside) in zip(new_ranges(first), plan, strict=True):
        second += [Edit(start, end, "", "over")] * over + [Edit(end + 1, end + 3, "cd", "q")] * beside
    assert applied(text, compose(first, second)) == apply_edits(apply_edits(text, first), second)


def test_a_bad_row_s_cause_does_not_quote_what_is_redacted(synth, tmp_path):
    bad = {"text": "Okonkwo", "entities": [{"start": 0, "end": 7, "label": "PER", "text": "Okonkwe"}]}
    synth("in.jsonl", jsonl([ROWS[0], bad]), spans_column="entities", redact="PER", skip_bad=True)
    skipped = (tmp_path / "out-in.jsonl.skipped.jsonl").read_text()
    assert "line 2" in skipped
    assert "Okonkw" not in skipped


@pytest.mark.parametrize(
    ("extra", "flags", "cause"),
    [
        ({}, "--replace PERSON", "'PERSON', but in.jsonl has no such label. Its labels are: 'LOC', 'PER'"),
        ({}, "--redact PER,DATE", "'DATE'"),
        ({}, "--redact PERSON --replace PER", "both"),
        ({}, "--redact PER --include-original", "would write what is redacted"),
        ({}, "--redact-regex (", "'('"),
        ({}, "--replace PER --mentions LOC=in.jsonl", "not in replace"),
        ({"label": "Maria Silva"}, "--redact PER", "Column 'label'"),
        ({"more": {"class": ["555-0199"]}}, f"--redact-regex {SECRET}", "Column 'more'"),
    ],
)
def test_refusals(refusal, tmp_path, extra, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl([ROWS[0] | extra]))
    assert cause in refusal("synth", "in.jsonl", "-o", "out.jsonl", "--spans-column", "entities", *flags.split())


def test_numbered_tags_cannot_be_replaced(refusal, tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps({"tokens": ["dear", "Ann"], "ner_tags": [0, 1]}))
    assert "tags with names" in refusal("synth", "in.jsonl", "-o", "out.jsonl", "--replace", "1")


def test_the_clinical_list_keeps_sides_units_routes_and_frequencies(writer):
    text = "The patient took tablets orally twice daily for the left knee, then milligrams intravenously at bedtime."
    changed = {edit.old for edit in writer.rewrite(text, goal="free", rate=1, novelty=1, protect_list="clinical").edits}
    kept = {"orally", "twice", "daily", "left", "milligrams", "intravenously", "bedtime"}
    assert changed >= {"patient", "knee"}
    assert not changed & kept
