"""Labels follow the text."""

import ast
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.tokens import TaggedSentence
from tests import tiny
from tests.files import jsonl, read_jsonl, read_table, table

TEXT = "Yesterday the young doctor gave Maria Silva warfarin in the village."
ALL = {"rate": 1, "novelty": 1}
CONLL = """-DOCSTART- -X- -X- O

# sent_id = 1
Dear JJ B-NP O
Maria  NNP I-NP B-PER
# SYM I-NP O
#old NN I-NP O

-DOCSTART- -X- -X- O

The DT B-NP O
mill NN I-NP O

# the end
"""


@pytest.mark.parametrize(
    ("spans", "offsets"),
    [
        (
            [{"id": 4, "start": 32, "end": 43, "label": "PER", "text": "Maria Silva"}],
            lambda s: (s[0]["start"], s[0]["end"]),
        ),
        ([[32, 43, "PER"]], lambda s: s[0][:2]),
        ([{"start_offset": 32, "end_offset": 43, "label": 1}], lambda s: (s[0]["start_offset"], s[0]["end_offset"])),
        ({"text": ["Maria Silva"], "answer_start": [32]}, lambda s: (s["answer_start"][0], s["answer_start"][0] + 11)),
        ([{"answer_start": 32, "text": "Maria Silva"}], lambda s: (s[0]["answer_start"], s[0]["answer_start"] + 11)),
    ],
)
def test_spans_move_and_keep_their_form(synth, spans, offsets):
    rows = read_jsonl(synth("in.jsonl", jsonl([{"text": TEXT, "s": spans}]), n=4, spans_column="s", **ALL))
    assert any(row["s"] != spans for row in rows)
    for row in rows:
        assert row["text"][slice(*offsets(row["s"]))] == "Maria Silva"
        assert re.sub(r"\d\d", "", json.dumps(row["s"])) == re.sub(r"\d\d", "", json.dumps(spans))


@pytest.mark.parametrize(("write", "read"), [(json.dumps, json.loads), (repr, ast.literal_eval)])
def test_spans_in_a_cell_keep_their_notation(synth, write, read):
    content = table([["text", "s"], [TEXT, write([{"start": 32, "end": 43, "label": "PER"}])], ["the mill", ""]])
    _, (text, cell), (_, empty) = read_table(synth("in.csv", content, spans_column="s", **ALL))
    [span] = read(cell)
    assert (text[span["start"] : span["end"]], write([span]), empty) == ("Maria Silva", cell, "")


def test_offsets_in_plain_columns(synth):
    content = table([["text", "answer", "answer_start", "start1", "end1"], [TEXT, "warfarin", 44, 32, 37]])
    _, (text, _, at, start, end) = read_table(
        synth("in.csv", content, spans_column=["answer_start:answer", "start1:end1"], **ALL)
    )
    assert (text[int(at) :][:8], text[int(start) : int(end)]) == ("warfarin", "Maria")
    assert text != TEXT


def test_both_texts_of_a_pair_change_and_answers_follow_the_context(synth):
    row = {
        "question": "Who was given the dose?",
        "context": TEXT,
        "answers": {"text": ["Maria Silva"], "answer_start": [32]},
    }
    [new] = read_jsonl(
        synth("in.jsonl", jsonl([row]), text_column=["question", "context"], spans_column="answers", edits=True, **ALL)
    )
    assert {edit["column"] for edit in new["edits"]} == {"question", "context"}
    assert new["context"][new["answers"]["answer_start"][0] :].startswith("Maria Silva")
    [new] = read_jsonl(synth("in.jsonl", None, text_column="question"))  # those offsets do not go stale
    assert (new["context"], new["answers"]) == (TEXT, row["answers"])


@pytest.mark.parametrize(
    ("tags", "options"), [(["O", "B-PER", "O"], {}), ([0, 3, 0], {}), ([8, 0, 8], {"outside_tag": "8"})]
)
def test_tokens_with_tags(synth, tags, options):
    row = {"tokens": ["Dear", "Maria", "today"], "ner_tags": tags, "text": "Dear Maria today"}
    [new] = read_jsonl(synth("in.jsonl", jsonl([row]), **ALL, **options))
    assert [a == b for a, b in zip(row["tokens"], new["tokens"], strict=True)] == [False, True, False]
    assert (new["ner_tags"], new["text"]) == (tags, " ".join(new["tokens"]))


def test_inline_slots_stay(synth):
    for line in synth("in.txt", "fly to [Oslo](city) on [the first day](date)\n", n=3, **ALL).read_text().splitlines():
        assert re.fullmatch(r"(?!fly)\w+ \w+ \[Oslo\]\(city\) \w+ \[the first day\]\(date\)", line)


@pytest.mark.parametrize("form", ["spans", "tags", "slots"])
def test_no_word_is_written_that_the_corpus_labels_elsewhere(synth, form):
    mentions = tiny.WORDS[60:150]
    rows = {
        "spans": lambda word: {"text": f"the {word} was to be in it", "s": [[4, 4 + len(word), "X"]]},
        "tags": lambda word: {"tokens": ["the", word, "was", "to", "be"], "ner_tags": ["O", "B-X", "O", "O", "O"]},
        "slots": lambda word: {"text": f"the [{word}](x) was to be in it"},
    }[form]
    options = {"spans_column": "s"} if form == "spans" else {}
    output = read_jsonl(synth("in.jsonl", jsonl(map(rows, mentions)), edits=True, temperature=5, **ALL, **options))
    written = {edit["new"].lower() for row in output for edit in row["edits"]}
    assert len(written) > 20
    assert not written & set(mentions)


@pytest.mark.parametrize("name", ["in.conll", "train.txt"])
@pytest.mark.parametrize(
    "content",
    [
        CONLL,
        CONLL.replace("\n", "\r\n"),
        re.sub(r"(?m)(?<!^#)(?<=\S) +(?=\S*[A-Z])", "\t", CONLL).replace("# SYM", "#\tSYM"),
    ],
)
def test_conll_keeps_markers_comments_and_columns(synth, name, content):
    assert synth(name, content, rate=0).read_bytes().decode() == content
    old, new = content.splitlines(), synth(name, None, **ALL).read_text().splitlines()
    changed = [(a.split(), b.split()) for a, b in zip(old, new, strict=True) if a != b]
    assert [a[0] for a, _ in changed] == ["Dear", "The", "mill"]
    assert all(a[1:] == b[1:] for a, b in changed)


def test_conll_variants_share_one_document_marker(synth):
    output = synth("in.conll", CONLL, n=2, details=True).read_text()
    assert [output.count(part) for part in ("-DOCSTART-", "# sent_id", "# variant = 1", "# the end")] == [2, 2, 2, 1]
    assert len(read_jsonl(synth("out-in.conll", None, "back.jsonl", rate=0))) == 4


def test_conll_with_numbered_tokens_and_two_layers_of_tags(synth):
    content = "# text = The old mill\n1\tThe\tO\tO\n2\told\tB-ORG\tO\n3\tmill\tO\tB-LOC\n\n"
    comment, first, *rest = synth("in.tsv", content, **ALL).read_text().split("\n")
    assert rest == content.split("\n")[2:]
    assert comment == f"# text = {first.split()[1]} old mill" != "# text = The old mill"


def tags_of(chunks, scheme):
    tags, previous = [], None
    for label, size in chunks:
        prefixes = {
            "BIO": "B" + "I" * (size - 1),
            "IOB1": "IB"[label == previous] + "I" * (size - 1),
            "BIOES": "S" if size == 1 else "B" + "I" * (size - 2) + "E",
        }[scheme]
        tags += [f"{prefix}-{label}" if label else "O" for prefix in prefixes]
        previous = label
    return tags


@given(
    st.lists(st.tuples(st.sampled_from(["", "PER", "creative-work"]), st.integers(1, 3)), min_size=1, max_size=6),
    st.sampled_from(["BIO", "IOB1", "BIOES"]),
    st.data(),
)
def test_every_tag_scheme_gives_its_mentions_and_comes_back(synth, chunks, scheme, data):
    tags = tags_of(chunks, scheme)
    tokens = data.draw(
        st.lists(
            st.sampled_from(["old", "Mill", "#", "#tag", "O", ",", "n't", "é\xa0a"]),
            min_size=len(tags),
            max_size=len(tags),
        )
    )
    sentence = TaggedSentence.of(tokens, tags)
    assert [(s.label, sentence.text[s.start : s.end].count(" ") + 1) for s in sentence.spans] == [
        c for c in chunks if c[0]
    ]

    separator = data.draw(st.sampled_from(" \t"))
    content = "".join(f"{token}{separator}{tag}\n" for token, tag in zip(tokens, tags, strict=True))
    lines = [line.split(separator) for line in synth("in.conll", content, **ALL).read_text().split("\n")[:-2]]
    assert [tag for _, tag in lines] == tags
    assert all(new == old for (new, tag), old in zip(lines, tokens, strict=True) if tag != "O")
    assert read_jsonl(synth("in.conll", None, "out.jsonl", rate=0)) == [{"tokens": tokens, "ner_tags": tags}]
    assert synth("out.jsonl", None, "back.conll", rate=0).read_text() == content.replace(separator, "\t") + "\n"
