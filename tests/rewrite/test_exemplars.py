"""`rewrite(exemplar=)`."""

import pytest
import regex

import maskwright
from tests.files import TEXTS, applied, jsonl, labelled_rows, read_jsonl

EXEMPLAR = 'Music, with the "stone" of 12 friends, was not carried.'
SHAPE = r'\p{Lu}\w*, with the "\w+" of \w+ \w+, was (\w+) \w+\.'


def test_the_shape_is_the_exemplar_s_and_a_negation_stays_only_if_the_source_has_one(any_writer):
    texts = [*TEXTS, "The doctor never gave a dose."]
    results = any_writer.rewrite(texts, goal="free", exemplar=EXEMPLAR)
    assert [regex.fullmatch(SHAPE, result.text)[1] == "not" for result in results] == [False, False, False, True]
    assert [applied(text, result.edits) for text, result in zip(texts, results, strict=True)] == [
        r.text for r in results
    ]


def test_a_source_word_of_several_tokens_is_written_whole_unless_avoided(any_writer, monkeypatch):
    monkeypatch.setattr("maskwright.rewrite.exemplars.SOURCE_BONUS", 1000)
    monkeypatch.setattr("maskwright.decode.picker.SHORTLIST", 10_000)
    assert (
        any_writer.rewrite("It is antidestablism.", goal="free", exemplar="Was it music?").text
        == "Was it antidestablism?"
    )
    for phrase in ("river", "antidestablism", "old antidestablism"):
        text = any_writer.rewrite(f"It is {phrase}.", goal="free", exemplar="Was it quiet music?", avoid=phrase).text
        assert text.startswith("Was it ")
        assert phrase not in text


def test_each_text_may_have_its_own_and_the_batch_does_not_matter(writer):
    exemplars = ["Was it music?", EXEMPLAR, "To the old mill!"]
    alone = [
        writer.rewrite(text, goal="free", exemplar=exemplar).text
        for text, exemplar in zip(TEXTS, exemplars, strict=True)
    ]
    assert [result.text for result in writer.rewrite(TEXTS, goal="free", exemplar=iter(exemplars))] == alone


@pytest.mark.parametrize(("text", "exemplar"), [("", EXEMPLAR), ("It was.", EXEMPLAR), (TEXTS[0], "It was.")])
def test_with_nothing_to_say_or_nowhere_to_say_it_the_text_stays(writer, text, exemplar):
    assert writer.rewrite(text, goal="free", exemplar=exemplar) == maskwright.Result(text)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"spans": [(0, 3, "A")]}, "spans and tags cannot stay"),
        ({"text": "word " * 300}, "single sentences"),
        ({"protect": "mill"}, "protect cannot"),
        ({"redact_regex": "mill"}, "redact_regex cannot"),
        ({"exemplar": "..."}, "'...'"),
        ({"exemplar": [EXEMPLAR, EXEMPLAR]}, "each of the 1 texts"),
        ({"exemplar": [None]}, "None"),
    ],
)
def test_refusals(writer, options, cause):
    with pytest.raises(maskwright.MaskwrightError, match=cause):
        writer.rewrite(goal="free", **{"text": TEXTS[0], "exemplar": EXEMPLAR, **options})


def test_in_synth(command, refusal, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(labelled_rows(3)))
    flags = "synth", "in.jsonl", "-o", "out.jsonl", "--goal", "free", "--exemplar", EXEMPLAR
    assert "line 1: An exemplar" in refusal(*flags, "--spans-column", "entities")
    assert command(*flags, "--columns", "text,label", "-n", 2)[0] == 0
    assert len({regex.fullmatch(SHAPE, row["text"])[0] for row in read_jsonl(tmp_path / "out.jsonl")}) == 6
    assert "stone" not in (tmp_path / "out.jsonl.meta.json").read_text()


@pytest.mark.slow
def test_a_real_model_carries_the_source_into_the_shape():
    result = maskwright.load().rewrite(
        "A man is playing a guitar.", goal="free", exemplar="The cake is eaten by a child.", temperature=0
    )
    assert regex.fullmatch(r"The guitar is \w+ by a man\.", result.text)
