"""Whole sentences from a generator. Most tests script its samples, so that the right answer is known."""

import json
import re
from itertools import permutations

import pytest
import torch

import maskwright
from maskwright import MaskwrightWarning, ModelError, Span
from maskwright.config.model import DEFAULT_MODELS, PARAPHRASERS, SENTENCE_CHECKERS
from maskwright.jobs import stopped_runs
from maskwright.model.entailment import EntailmentModel
from maskwright.rewrite.paraphrasing.paraphraser import CONTROLS, Paraphraser, Request, Sample, controls
from maskwright.tasks.generate import TargetWriter
from maskwright.writer import resources_of
from tests import tiny
from tests.files import TEXTS, applied, jsonl, labelled_rows

MEETING, WHEN = "what time is my meeting with fred scheduled for", "when is my meeting with fred"


@pytest.fixture(scope="module")
def paraphraser_folder(lenient_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paraphraser")
    (folder / "in.jsonl").write_text(jsonl({"source": f"{t} {n}", "target": t} for n, t in enumerate(TEXTS * 3)))
    options = {"max_steps": 1, "learning_rate": 1e-9, "short_run": False, "device": "cpu"}
    maskwright.train_generator(folder / "in.jsonl", folder / "model", model=lenient_folder, **options)
    return str(folder / "model")


@pytest.fixture(scope="module")
def paraphraser(paraphraser_folder):
    return maskwright.load(paraphraser_folder, device="cpu", precision="fp32", speed="exact")


@pytest.fixture
def script(monkeypatch):
    """Takes the samples of each sentence, the likeliest first. Gives the list of the sentences that were asked for."""
    asked = []

    def install(samples):
        def write(_, requests, *shares):
            asked.extend(sentence for sentence, _ in requests)
            return [[Sample(own, -n, 3) for n, own in enumerate(samples.get(text, ()), 1)] for text, _ in requests]

        monkeypatch.setattr(Paraphraser, "write", write)
        monkeypatch.setattr(Paraphraser, "can_read", lambda *_: True)
        return asked

    return install


@pytest.fixture
def rewrite(paraphraser):
    return lambda *texts, **options: paraphraser.rewrite(*texts, **{"phrases": True, "rate": 1} | options)


def test_the_likeliest_new_sample_is_taken_whole(script, rewrite):
    script({MEETING: [MEETING, "When is my meeting with Fred?", "at what time is my meeting with fred"]})
    result = rewrite(MEETING)
    assert (result.text, result.score) == (WHEN, -2)
    assert applied(MEETING, result.edits) == WHEN


def test_only_a_sentence_that_failed_is_drawn_again_and_it_then_goes_word_for_word(script, rewrite):
    asked = script({"The big shop is closed.": ["The big shop has shut."]})
    first, second = rewrite("The big shop is closed.\n- We bought a big house.").text.split("\n- ")
    assert first == "The big shop has shut."
    assert re.fullmatch(r"We \w+ an? \w+ \w+\.", second)
    assert second != "We bought a big house."
    assert asked == ["The big shop is closed.", *["We bought a big house."] * 3]


@pytest.mark.parametrize(
    ("source", "bad", "good", "options"),
    [
        ("send 40 to mum", "wire 400 to mum", "wire 40 to mum", {}),
        ("on the shop floor", "on the floor of the shop floor", "on the floor of the shop", {}),
        ("it is not open", "it is shut", "it isn't open", {}),
        ("my red card is lost", "i lost my card that is red", "i lost my red card", {"protect": "red card"}),
        ("the shop is shut", "the store is shut", "the shop has closed", {"avoid": "store"}),
        ("the shop is shut", "they have closed it", "the shop is closed", {"rate": 0.3}),
        ("see a.org/b for more", "for more see a.org/c", "for more see a.org/b", {}),
        ("it (the shop) is shut", "the shop is closed", "it (the shop) is closed", {}),
        ("it is cold at -5", "-5 is where it is cold", "it gets cold at -5", {}),
        ("the shop is shut", "a shop is shut", "the store is shut", {"keep": ["stopwords"]}),
    ],
)
def test_a_sample_that_breaks_a_rule_gives_way_to_the_next(script, rewrite, source, bad, good, options):
    script({source: [bad, good]})
    assert rewrite(source, **options).text == good


def test_the_checker_reads_the_whole_sentence_both_ways(script, rewrite, monkeypatch):
    script({MEETING: ["where is my meeting with fred", WHEN]})
    read = []

    def entailed(_, pairs):
        read.extend(pairs)
        return ["where" not in premise for premise, _ in pairs]

    monkeypatch.setattr("maskwright.rewrite.paraphrasing.check.MeaningCheck._entailed", entailed)
    assert rewrite(MEETING).text == WHEN
    assert read[-2:] == [(MEETING, WHEN), (WHEN, MEETING)]


def test_a_checker_of_paraphrases_reads_each_sample_once_and_no_swap(script, rewrite, monkeypatch, tmp_path):
    monkeypatch.setitem(SENTENCE_CHECKERS, "en", tiny.save_entailment(tmp_path, labels=["faulty", "usable"]))
    script({MEETING: ["where is my meeting with fred", WHEN]})
    read = []

    def probabilities(model, pairs):
        read.extend(pairs if model.rates_paraphrases else ())
        return torch.tensor([[float("where" not in new), 0] for _, new in pairs])

    rewrite("")  # loads the checker, which calibrates on pairs of its own
    monkeypatch.setattr(EntailmentModel, "probabilities", probabilities)
    assert [result.text for result in rewrite([MEETING, "the couch"])] == [WHEN, "the sofa"]
    assert read == [(MEETING, "where is my meeting with fred"), (MEETING, WHEN)]


def test_the_default_model_gets_the_paraphraser_that_ships(
    script, monkeypatch, paraphrase_file, lenient_folder, paraphraser_folder, entailment_folder, tmp_path
):
    monkeypatch.setitem(DEFAULT_MODELS, "en", lenient_folder)
    monkeypatch.setitem(PARAPHRASERS, "en", paraphraser_folder)
    script({MEETING: [WHEN]})
    assert paraphrase_file("in.txt", f"{MEETING}\n", phrases=True)[0] == f"{WHEN}\n"
    writer = json.loads((tmp_path / "out-in.txt.meta.json").read_text())["model"]["writer"]
    assert (writer["name"], writer["checker"]["name"]) == (paraphraser_folder, entailment_folder)


def test_another_model_goes_word_for_word_and_says_so(lenient):
    with pytest.warns(MaskwrightWarning, match="No paraphraser ships"):
        assert lenient.rewrite("the couch", phrases=True).text == "the sofa"


def test_a_run_that_was_stopped_with_listed_phrases_has_lost_its_method():
    runs = ({"format_version": 1, "settings": {"phrases": own}, "model": {}} for own in (True, False))
    assert [stopped_runs.method_is_gone(run, run) for run in runs] == [True, False]


def test_a_sample_without_the_words_that_signal_the_class_is_passed_over(script, rewrite, monkeypatch):
    script({"the food was good": ["the food was fine", "it was good food"]})
    monkeypatch.setattr("maskwright.rewrite.paraphrasing.check.excess_loss", lambda *own: "good" not in own[3])
    rows = [{"text": "the food was good", "label": "warm"}, *labelled_rows(40)]
    results = rewrite([row["text"] for row in rows], labels=[row["label"] for row in rows])
    assert results[0].text == "it was good food"


def test_a_sample_that_breaks_a_long_run_comes_first(script, rewrite):
    script({MEETING: ["what time is my meeting with fred", WHEN]})
    assert rewrite(MEETING, max_run=5).text == WHEN


def test_spans_keep_their_text(script, rewrite):
    source = "Fly me from Oslo to Rome."
    script({source: ["Fly me to Rome from Oslo.", "Get me a flight from Oslo over to Rome."]})
    result = rewrite(source, spans=[Span(12, 16, "from"), Span(20, 24, "to")])
    assert result.text == "Get me a flight from Oslo over to Rome."
    assert [(result.text[own.start : own.end], own.label) for own in result.spans] == [("Oslo", "from"), ("Rome", "to")]


def test_tokens_and_tags_follow(script, rewrite):
    script({"Is New York far ?": ["So, is New York far away?"]})
    result = rewrite(tokens=["Is", "New", "York", "far", "?"], tags=["O", "B-LOC", "I-LOC", "O", "O"])
    assert result.tokens == ["So", ",", "is", "New", "York", "far", "away", "?"]
    assert result.tags == ["O", "O", "O", "B-LOC", "I-LOC", "O", "O", "O"]


@pytest.mark.parametrize(("outside", "inside"), [("O", "B-PER"), (0, 1)])
def test_tags_follow_a_sentence_that_grows_or_shrinks(script, rewrite, outside, inside):
    short, long = "we learned why from Ida", "we found out why from Ida"
    script({short: [long], long: [short]})
    for old, new in permutations([short.split(), long.split()]):
        result = rewrite(tokens=old, tags=[outside] * (len(old) - 1) + [inside])
        assert (result.tokens, result.tags) == (new, [outside] * (len(new) - 1) + [inside])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("we O\nfound O\nout O\nwhy O\nIda B-PER\n\n", "we O\nlearned O\nwhy O\nIda B-PER\n\n"),
        ("we\nfound\nout\nwhy\n\n", "we\nlearned\nwhy\n\n"),
        ("we PRP O\nfound VBD O\nout RP O\nwhy WRB O\nIda NNP B-PER\n\n", None),
    ],
)
def test_conll_follows_a_new_sentence_or_keeps_its_length(script, paraphrase_file, paraphraser, old, new):
    script({"we found out why Ida": ["we learned why Ida"], "we found out why": ["we learned why"]})
    assert paraphrase_file("in.conll", old, paraphraser, phrases=True, rate=1, avoid=["worked"])[0] == (new or old)


def test_markup_code_and_capitals_stay(script, rewrite):
    asked = script({"it broke.": ["it has failed."], "We left.": ["We went away."]})
    text = "<p>We left.</p>\n\n```\nWe left.\n```\nAgent: IT BROKE. 😀\n"
    assert rewrite(text).text == "<p>We went away.</p>\n\n```\nWe left.\n```\nAgent: IT HAS FAILED. 😀\n"
    assert asked == ["We left.", "it broke."]


def test_variants_differ(monkeypatch, script, paraphrase_file, paraphraser):
    script({})
    texts = [WHEN, "at what time do i meet fred", "what time am i due to see fred"]
    monkeypatch.setattr(
        Paraphraser, "write", lambda _, own, *shares: [[Sample(texts[(key or 0) % 3], -1, 3)] for _, key in own]
    )
    output, _ = paraphrase_file("in.txt", MEETING, paraphraser, phrases=True, rate=1, n=3)
    assert sorted(output.splitlines()) == sorted(texts)


def test_the_model_never_reads_what_is_hidden_and_the_surrogate_stays(monkeypatch, script, rewrite):
    asked = script({})

    def write(_, requests, *shares):
        asked.extend(text for text, _ in requests)
        return [[Sample(text.replace("Write to", "Send a note to"), -1, 3)] for text, _ in requests]

    monkeypatch.setattr(Paraphraser, "write", write)
    result = rewrite("Write to kim.roe@mail.org today.", goal="share")
    assert re.fullmatch(r"Send a note to \S+@\S+ today\.", result.text)
    assert "kim.roe" not in result.text + "".join(asked)


def test_each_turn_of_a_chat_gets_its_own_ending(script, paraphrase_file, paraphraser):
    script({"call me": ["call me back"], "we can": ["sure we can"]})
    row = {"messages": [{"role": "user", "content": "call me"}, {"role": "assistant", "content": "we can"}]}
    options = {"phrases": True, "rate": 1, "text_column": "messages[].content"}
    output, _ = paraphrase_file("in.jsonl", jsonl([row]), paraphraser, **options)
    assert [turn["content"] for turn in json.loads(output)["messages"]] == ["call me back", "sure we can"]


def test_a_row_with_another_entry_for_each_token_keeps_its_length(script, paraphrase_file, paraphraser):
    asked = script({})
    row = {"tokens": ["we", "bought", "it"], "ner_tags": ["O"] * 3, "pos": ["PRON", "VERB", "PRON"]}
    output, _ = paraphrase_file("in.jsonl", jsonl([row]), paraphraser, phrases=True)
    assert (len(json.loads(output)["tokens"]), asked) == (3, [])


def test_without_phrases_the_generator_writes_nothing(script, rewrite):
    asked = script({MEETING: [WHEN]})
    assert len(rewrite(MEETING, phrases=False).text.split()) == len(MEETING.split())
    assert not asked


def test_a_sentence_that_the_model_cannot_read_whole_is_not_given_to_it(paraphraser):
    model = Paraphraser(resources_of(paraphraser))
    assert [model.can_read(text) for text in ("an apple", "apple " * 600, "an ☃")] == [True, False, False]


def test_a_sample_that_never_ends_is_dropped(paraphraser):
    assert Paraphraser(resources_of(paraphraser)).write([Request("an apple", 0)], 0.4, 0.2) == [[]]


def test_samples_depend_on_their_sentence_and_key_alone(fluent_folder):
    writer = maskwright.load(fluent_folder, device="cpu", precision="fp32", speed="exact")
    model = Paraphraser(resources_of(writer))

    def texts(keys):
        written = model.write([Request("warm", key) for key in keys], 0.4, 0.2)
        return [tuple(own.text for own in samples) for samples in written]

    assert len(set(texts(range(6)))) > 3
    assert texts(range(6))[3:] == texts(range(3, 6))
    assert texts([3, None, 4]) == [*texts([3]), *texts([None]), *texts([4])]


def test_a_model_with_the_controls_is_asked_for_more_change_at_a_higher_rate(folder_of, tmp_path, monkeypatch):
    rows = ({"source": f"{t} {n}", **controls(0.3, 0.1), "target": t} for n, t in enumerate(TEXTS * 3))
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    options = {"source_column": ["source", *CONTROLS], "max_steps": 1, "short_run": False, "device": "cpu"}
    maskwright.train_generator(tmp_path / "in.jsonl", tmp_path / "model", model=folder_of("roberta"), **options)
    writer, asked, prepare = maskwright.load(tmp_path / "model", device="cpu"), [], TargetWriter.prepare
    monkeypatch.setattr(TargetWriter, "prepare", lambda *own: asked.append(own[1]) or prepare(*own))
    monkeypatch.setattr(Paraphraser, "can_read", lambda *_: True)
    for rate, (change, new_words) in ((0.24, "21"), (0.96, "83")):
        asked.clear()
        writer.rewrite("It broke.", phrases=True, rate=rate)
        assert asked[0] == {"source": "It broke.", "change": change, "new_words": new_words}


@pytest.mark.parametrize("order", ["any", "left-to-right"])
def test_a_generator_of_another_kind_is_refused(generator_of, order):
    with pytest.raises(ModelError, match="one source column"):
        maskwright.load(generator_of("roberta", order), device="cpu").rewrite("It broke.", phrases=True)
