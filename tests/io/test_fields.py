"""Labels stay correct in text pairs, tagged tokens and inline slots."""

import re

import pytest

from tests import tiny
from tests.files import jsonl, read_jsonl
from tests.io.samples import CHANGE_ALL, TEXT


def test_both_texts_of_a_pair_change_and_answers_follow_the_context(synth):
    row = {
        "question": "Who was given the dose?",
        "context": TEXT,
        "answers": {"text": ["Maria Silva"], "answer_start": [32]},
    }
    [new] = read_jsonl(
        synth(
            "in.jsonl",
            jsonl([row]),
            text_column=["question", "context"],
            spans_column="answers",
            edits=True,
            **CHANGE_ALL,
        )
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
    [new] = read_jsonl(synth("in.jsonl", jsonl([row]), **CHANGE_ALL, **options))
    assert [a == b for a, b in zip(row["tokens"], new["tokens"], strict=True)] == [False, True, False]
    assert (new["ner_tags"], new["text"]) == (tags, " ".join(new["tokens"]))


def test_inline_slots_are_kept(synth):
    for line in (
        synth("in.txt", "fly to [Oslo](city) on [the first day](date)\n", n=3, **CHANGE_ALL).read_text().splitlines()
    ):
        assert re.fullmatch(r"(?!fly)\w+ \w+ \[Oslo\]\(city\) \w+ \[the first day\]\(date\)", line)


@pytest.mark.parametrize("form", ["spans", "tags", "slots"])
def test_a_mention_labelled_elsewhere_in_the_corpus_is_never_written(synth, form):
    mentions = tiny.WORDS[60:150]
    rows = {
        "spans": lambda word: {"text": f"the {word} was to be in it", "s": [[4, 4 + len(word), "X"]]},
        "tags": lambda word: {"tokens": ["the", word, "was", "to", "be"], "ner_tags": ["O", "B-X", "O", "O", "O"]},
        "slots": lambda word: {"text": f"the [{word}](x) was to be in it"},
    }[form]
    options = {"spans_column": "s"} if form == "spans" else {}
    output = read_jsonl(
        synth("in.jsonl", jsonl(map(rows, mentions)), edits=True, temperature=5, **CHANGE_ALL, **options)
    )
    written = {edit["new"].lower() for row in output for edit in row["edits"]}
    assert len(written) > 20
    assert not written & set(mentions)
