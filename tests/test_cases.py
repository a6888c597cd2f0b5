"""Small texts of the kinds that other tools get wrong, on tiny models of each tokenizer kind and on real ones.

These rewrite with `free`. tests/rewrite/paraphrasing/ has the same kinds of text for `paraphrase`.
"""

import functools
import warnings

import pytest
import regex

import maskwright
from tests.files import applied

REAL = {
    "bert": "google-bert/bert-base-cased",
    "uncased": "google-bert/bert-base-uncased",
    "distilbert": "distilbert/distilbert-base-uncased",
    "multilingual": "google-bert/bert-base-multilingual-cased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "modernbert": "answerdotai/ModernBERT-base",
    "albert": "albert/albert-base-v2",
}
TINY = ["bert", "distilbert", "roberta", "xlm-roberta"]
load = functools.lru_cache(1)(maskwright.load)


@pytest.fixture(scope="module", params=[*TINY, *(pytest.param(name, marks=pytest.mark.slow) for name in REAL.values())])
def subject(request, writer_of):
    return writer_of(request.param) if request.param in TINY else load(request.param)


def rewrites(writer, text, **options):
    """Several variants, each checked to be the input with its edits and no more."""
    results = writer.rewrite([text] * 4, variant=range(4), goal="free", **options)
    for result in results:
        assert result.text == applied(text, result.edits)
    return results


def test_case_and_acronyms(subject):
    text = "NASA sent McAllister's iPhone back to Houston on Friday."
    edits = [edit for rate in (0.3, 1) for result in rewrites(subject, text, rate=rate) for edit in result.edits]
    assert edits
    for edit in edits:
        assert edit.old[0].isupper() == edit.new[0].isupper()
        assert edit.new.isupper() if edit.old == "NASA" else edit.new[1:] == edit.new[1:].lower() or edit.new in text


def test_spacing(subject):
    text = 'He said:  "it\'s a well-known,\tlow-cost fix" (really)...\r\n\r\n  Next line. '
    for result in rewrites(subject, text, novelty=1):
        assert result.edits
        assert regex.split(r"\w+", result.text) == regex.split(r"\w+", text)


@pytest.mark.parametrize("unit", ["word", "token"])
def test_characters_outside_the_vocabulary(subject, unit):
    text = "The shop 👨\u200d👩\u200d👧 sells ⅓ cup of cafe\u0301 𝕏 for a small price 🇳🇴."
    boundaries = {match.end() for match in regex.finditer(r"\X", text)} | {0}
    for result in rewrites(subject, text, rate=1.0, unit=unit):
        assert result.edits
        assert not regex.search(r"(?i)unk[\]>]|\ufffd", result.text)
        assert {offset for edit in result.edits for offset in (edit.start, edit.end)} <= boundaries
        assert all(part in result.text for part in ("👨\u200d👩\u200d👧", "⅓", "🇳🇴"))


def test_placeholders(subject):
    kept = ["{first_name}", "<b>%(id)s</b>", " https://example.org/a_b?x=1 ", " help@example.org "]
    text = "Dear {first_name}, your order <b>%(id)s</b> is at https://example.org/a_b?x=1 "
    text += "or write to help@example.org today."
    for result in rewrites(subject, text, rate=1.0):
        assert result.edits
        assert all(part in result.text for part in kept)


def test_protected_phrase(subject):
    text = "She had a Heart Attack last year, and her heart is still weak."
    for result in rewrites(subject, text, rate=1.0, novelty=1, protect=["heart attack"]):
        assert " Heart Attack " in result.text
        assert "heart" in [edit.old for edit in result.edits]


def test_special_tokens_as_text(subject):
    text = "Type [MASK] or <mask> or [SEP] or </s> into the search box."
    vocabulary = subject._loaded().vocabulary
    assert not set(vocabulary.encode(text)) & (vocabulary._special - {vocabulary.unknown_id})
    for result in rewrites(subject, text) + rewrites(subject, text, rate=1, novelty=1):
        assert regex.fullmatch(r"\w+ \[MASK\] \w+ <mask> \w+ \[SEP\] \w+ </s> \w+ \w+ \w+ \w+\.", result.text)
    assert result.edits[-1].old == "box"


def test_no_spaces_between_words(subject):
    text = "今天天气很好，我们去公园散步。"
    with warnings.catch_warnings(action="ignore"):
        results = rewrites(subject, text)
    assert all(
        regex.fullmatch(r"\p{Han}{6}，\p{Han}{7}。", result.text) and len(result.edits) <= 4 for result in results
    )
    english_only = subject.model in set(REAL.values()) - {REAL["multilingual"], REAL["xlm-roberta"]}
    assert any(result.edits for result in results) != english_only


def test_labels(subject):
    text = "Yesterday the young doctor gave Maria Silva warfarin in São Paulo."
    spans = [
        {"start": 32, "end": 43, "label": "PER"},
        {"start": 44, "end": 52, "label": "Drug"},
        {"start": 56, "end": 65, "label": "LOC"},
    ]
    result = subject.rewrite(text, rate=1.0, spans=spans, goal="free")
    assert result.edits
    mentions = [(result.text[span.start : span.end], span.label) for span in result.spans]
    assert mentions == [("Maria Silva", "PER"), ("warfarin", "Drug"), ("São Paulo", "LOC")]


@pytest.mark.parametrize("unit", ["word", "token"])
def test_meaning_bearing_words(subject, unit):
    text = "The patient does not smoke and wasn't given 2.5 mg, or any other dose."
    bearing = r"(?i)\b(?:not?|never|without|nor|\w+n't|one|two|three|hundred|first)\b|[\d.]*\d(?: mg)?"
    for result in rewrites(subject, text, rate=1.0, temperature=2, unit=unit):
        assert result.edits
        assert regex.findall(bearing, result.text) == ["not", "wasn't", "2.5 mg"]


def test_edges(subject):
    for result in rewrites(subject, "Dogs bark", rate=1.0, novelty=1.0):
        first, last = result.text.split(" ")
        assert first.lower() != "dogs"
        assert last.lower() != "bark"


def test_tokenizer_marks(subject):
    text = "Unbelievably, the antidisestablishmentarian reorganised everything."
    for result in rewrites(subject, text, rate=1.0, temperature=3, top_p=1):
        assert regex.fullmatch(r"\p{Lu}\p{Ll}*, \p{Ll}+ \p{Ll}+ \p{Ll}+ \p{Ll}+\.", result.text)
        assert not {"un", "re", "ing", "ly", "antid", "establ", "recru", "horizont"} & {
            e.new.lower() for e in result.edits
        }


@pytest.mark.parametrize("text", ["   ", "", "?!"])
def test_nothing_to_change(subject, text):
    assert subject.rewrite(text, goal="free") == maskwright.Result(text)


def test_long_text(subject):
    text = "The river runs past the old mill. " * 500
    # A real model copies a sentence that it sees repeated, so few masks, all bound to change, test as much.
    result = subject.rewrite(
        text, goal="free", **({"rate": 0.03, "novelty": 1, "radius": 0} if subject.model in REAL.values() else {})
    )
    assert result.edits[-1].start > 0.9 * len(text)
    assert regex.fullmatch(r"(?:(?:\w+ ){6}\w+\. ){500}", result.text)


def test_neighbouring_blanks(subject):
    result = subject.fill("She moved to [MASK] [MASK] last year to work on Wall Street.")
    assert result.passes == 2
    assert regex.fullmatch(r"She moved to \S+ \S+ last year to work on Wall Street\.", result.text)
    if subject.model in REAL.values():
        assert result.edits[0].new.lower() != result.edits[1].new.lower()
    if subject.model in (REAL["roberta"], REAL["xlm-roberta"], REAL["modernbert"]):
        assert "New York" in result.text


def test_blank_at_the_end(subject):
    result = subject.fill("The capital of France is [MASK]")
    assert regex.fullmatch(r"The capital of France is \w+", result.text)
    if subject.model in (REAL["bert"], REAL["uncased"], REAL["roberta"], REAL["xlm-roberta"], REAL["modernbert"]):
        assert result.edits[0].new.lower() == "paris"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["roberta", "bert", "modernbert"])
def test_blank_of_unknown_length(name):
    [edit] = load(REAL[name]).fill("The Statue of Liberty stands in [MASK:1-4] Harbor.").edits
    assert edit.new == "New York" if name == "modernbert" else " " in edit.new


@pytest.mark.slow
@pytest.mark.parametrize("name", ["modernbert", "roberta", "bert", "xlm-roberta"])
def test_options_of_several_tokens(name):
    result = load(REAL[name]).fill("Water is made of [MASK:hydrogen and oxygen|sand|carbon monoxide and tin].")
    assert result.text == "Water is made of hydrogen and oxygen."


def test_no_blank(subject):
    filled, untouched = subject.fill(["A [MASK] day.", "Nothing is missing here."])
    assert filled.edits
    assert untouched == maskwright.Result("Nothing is missing here.")


def test_no_blank_on_the_command_line(refusal):
    assert "[MASK:1-5]" in refusal("fill", "Nothing is missing here.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "not a masked language model"),
        ("FacebookAI/no-such-model", "No model 'FacebookAI/no-such-model' was found"),
    ],
)
def test_no_output_head_and_no_such_model(refusal, model, cause):
    assert cause in refusal("fill", "A [MASK] day.", "--model", model)


@pytest.mark.slow
def test_a_real_tagger_keeps_entities():
    text = "Yesterday Maria Silva flew from Oslo to Lisbon with her brother."
    result = load(REAL["roberta"]).rewrite(text, goal="free", rate=1, novelty=1, keep="entities,punctuation")
    assert {"flew", "with"} <= {edit.old for edit in result.edits}
    assert all(name in result.text for name in ("Maria Silva", "Oslo", "Lisbon"))


@pytest.mark.slow
def test_serial_on_a_real_model_matches_the_reference_loop():
    from tests.tasks.test_fill import reference_loop

    text = "The [MASK] [MASK] left the harbour an hour [MASK], and [MASK] of the passengers [MASK] [MASK] to sleep."
    result = maskwright.load(REAL["roberta"], precision="fp32", speed="exact").fill(text, policy="serial")
    assert [edit.new for edit in result.edits] == reference_loop(REAL["roberta"], text)
