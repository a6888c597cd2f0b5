"""The goal `train` with a writer of new rows. In `labelled_rows`, "winter" or "summer" tells the class."""

import json
import sys
from types import SimpleNamespace

import pytest

from maskwright.config.model import DEFAULT_MODELS
from maskwright.jobs import stopped_runs
from maskwright.synthesis import learning, sampling, variants
from maskwright.writer import resources_of
from tests.files import applied, jsonl, labelled_rows

ROWS = labelled_rows(60)
TEXTS, LABELS = ([row[name] for row in ROWS] for name in ("text", "label"))


@pytest.fixture
def default_writer(monkeypatch, writer, fluent_folder):
    """A tiny masked model stands for the default one, and a tiny generator for the shipped adapter."""
    monkeypatch.setitem(DEFAULT_MODELS, "en", resources_of(writer).settings.model)
    for module in (learning, variants):
        monkeypatch.setattr(module, "ENGLISH_WRITER", fluent_folder)
    return writer


@pytest.fixture
def teach(default_writer, teacher_folder):
    def run(texts=TEXTS, **options):
        options = {"labels": LABELS[: len(texts)], "teacher": teacher_folder, **options}
        return default_writer.rewrite(texts, goal="train", **options)

    return run


@pytest.fixture
def scripted(monkeypatch):
    """Has the writer give the texts in a list, in place of its own."""
    texts = []
    monkeypatch.setattr(sampling.PassageWriter, "write", lambda _, starts: [texts] * len(starts))
    return texts


def test_a_variant_is_a_whole_new_text_of_its_class(teach):
    results = teach(relabel=False)
    new = [(text, result) for text, result in zip(TEXTS, results, strict=True) if result.edits]
    assert len(new) > 25
    assert all(applied(text, result.edits) == result.text not in TEXTS for text, result in new)
    assert sum(("winter", "summer")[r.label == "warm"] in r.text for _, r in new) > 0.9 * len(new)
    # Word for word, "the" and "with" would stay where they are.
    assert (
        sum(text.split().index("the") != f"{r.text} the".split().index("the") for text, r in new if "the " in text) > 5
    )
    assert teach(relabel=False) == results


def test_it_needs_no_share_extra(teach, monkeypatch):
    for module in ("detect_secrets", "faker", "holidays", "phonenumbers", "stdnum"):
        monkeypatch.setitem(sys.modules, module, None)
    assert any(result.edits for result in teach())


def test_only_a_sound_text_is_offered(teach, scripted):
    good = "the old friend walked late winter in Forest."
    scripted += [TEXTS[0].lower(), "winter winter in Forest.", "the winter table in Forest!", f"often {good}", good]
    assert {result.text for result in teach(avoid=["often the"]) if result.edits} == {good}


def test_a_text_that_is_long_or_has_a_part_that_must_stay_gets_other_words(teach, scripted):
    scripted.append("the old friend walked late winter in Forest.")
    texts = [f"{TEXTS[0]} " * 9, TEXTS[1], f"{TEXTS[2]} See https://example.com/a", TEXTS[3], f"Zed: {TEXTS[4]}"]
    results = teach([*texts, *TEXTS[5:]], protect=["Zed"])
    assert [result.text == scripted[0] for result in results[:5]] == [False, True, False, True, False]
    assert "https://example.com/a" in results[2].text
    assert results[4].text.startswith("Zed: ")


@pytest.mark.parametrize(
    "options",
    [
        {"phrases": False},
        {"rate": 0.3},
        {"keep": "none"},
        {"texts": TEXTS[:20]},
        {"spans": [r["entities"] for r in ROWS]},
    ],
)
def test_no_writer_is_trained_where_words_must_stay_or_rows_are_too_few(teach, monkeypatch, options):
    monkeypatch.delattr(variants, "VariantWriter")
    assert any(result.edits for result in teach(**options))


def test_the_command_records_the_writer_unless_phrases_are_off(default_writer, command, teacher_folder, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl({"text": row["text"], "label": row["label"]} for row in ROWS))
    flags = "in.jsonl", "-o", "out.jsonl", "--goal", "train", "--teacher", teacher_folder, "--force"
    for more, has_writer in (((), True), (("--no-phrases",), False)):
        assert command("synth", *flags, *more)[0] == 0
        assert ("writer" in json.loads((tmp_path / "out.jsonl.meta.json").read_text())["model"]) == has_writer


def test_a_class_gets_the_words_that_the_teacher_ties_to_it(writer):
    teacher = SimpleNamespace(
        classed_rows=[("", ("long",)), ("", ("long", "unknown")), ("", ("short",))],
        classify=lambda words: [{"long": len(word), "short": -len(word)} for word in words],
    )
    words = variants.words_of_classes(resources_of(writer), teacher)
    assert {name: len(own) for name, own in words.items()} == {"long": 12, "short": 10}
    assert min(map(len, words["long"])) > max(map(len, words["short"]))


def test_a_run_that_was_stopped_word_for_word_goes_on_with_the_writer():
    before = {"format_version": 1, "settings": {"goal": "train"}, "model": {"name": "base"}}
    now = {"settings": {"goal": "train"}, "model": {"name": "base", "writer": {"name": "rows"}}}
    assert stopped_runs.upgraded(before, now)["model"] == now["model"]
    assert stopped_runs.method_is_gone(before, now)
    assert not stopped_runs.method_is_gone(before, before)
