"""`generate`, and the exact source cache."""

import copy
import dataclasses
import json
import pickle
import threading

import pytest
import torch
import transformers

import maskwright
from maskwright.jobs import generate as generating
from maskwright.jobs.journal import Journal
from maskwright.model.conditional import StockConditional
from maskwright.model.layout import GeneratorLayout
from maskwright.tasks.any_order import often_repeated
from tests.files import TEXTS, jsonl, read_jsonl, read_table, table

FAMILIES = ["bert", "roberta", "modernbert", "distilbert"]
SOURCES = [{"title": text[:9], "body": " ".join([text] * count)} for count, text in enumerate(TEXTS, 1)]


def altered(writer, **parts):
    clone, loaded = copy.copy(writer), writer._loaded()
    clone._resources._model = dataclasses.replace(loaded, generator=dataclasses.replace(loaded.generator, **parts))
    return clone


def uncached(writer):
    model, own = transformers.AutoModelForMaskedLM.from_pretrained(writer.model), writer._loaded().generator
    return altered(writer, backbone=StockConditional(model, own.frame, own.backbone.mask_id, threading.Lock()))


@pytest.fixture(scope="module")
def generator(generator_of):
    return maskwright.load(generator_of("roberta"), device="cpu", precision="fp32", speed="exact")


@pytest.fixture
def generate(command, generator):
    return lambda *flags: command("generate", *flags, "--model", generator.model, "--speed", "exact")


@pytest.mark.parametrize(
    ("family", "policy"),
    [
        *((family, "path-selection") for family in FAMILIES),
        *(("roberta", policy) for policy in ("mask-predict", "token-beam", "spaced")),
    ],
)
def test_cached_and_uncached_decoding_give_the_same_tokens(generator_of, family, policy):
    cached = maskwright.load(generator_of(family), device="cpu", precision="fp32", speed="exact")
    for ours, plain in zip(*(w.generate(SOURCES, policy=policy) for w in (cached, uncached(cached))), strict=True):
        assert (ours.text, ours.passes, ours.score) == (plain.text, plain.passes, pytest.approx(plain.score, abs=1e-4))


def test_the_source_is_read_once_for_all_passes_beams_and_lengths(generator):
    backbone = copy.copy(generator._loaded().generator.backbone)
    embed, embedded = backbone._encoder.embed, []
    backbone._encoder = dataclasses.replace(backbone._encoder, embed=lambda *x: embedded.append(x[1]) or embed(*x))
    result = altered(generator, backbone=backbone).generate(SOURCES[2], beams=3, length_beam=3)
    assert len(embedded) == 1 + result.passes
    assert min(int(positions.min()) for positions in embedded[1:]) == len(embedded[0])


def test_a_batch_gives_what_each_source_gives_alone(generator):
    results = pickle.loads(pickle.dumps(generator)).generate(iter([*SOURCES, {"title": "", "body": " "}]))
    assert [result.text for result in results] == [*(generator.generate(source).text for source in SOURCES), ""]


@pytest.mark.parametrize("length", [1, 4])
def test_lengths_are_held_to_their_bounds(generator, length):
    result = generator.generate(SOURCES[0], min_length=length, max_length=length, policy="serial", trace=True)
    assert (result.passes, result.trace[0].text.count("[MASK]")) == (length, length - 1)


def test_a_token_may_repeat_if_targets_often_do_or_the_source_does(generator, monkeypatch):
    assert often_repeated([[1, 1, 2, 2], *[[2, 3]] * 200]) == [1]
    (mill,) = generator._loaded().vocabulary.encode(" mill")
    monkeypatch.setattr(
        "maskwright.decode.shortlist._add_penalties",
        lambda log_probs, _: log_probs.add_((torch.arange(log_probs.shape[1]) == mill).log()),
    )
    sources = [{"title": "a", "body": body} for body in ("the mill", "the mill mill")]
    weight, bias = generator._loaded().generator.length_head
    three_tokens = altered(generator, length_head=(weight * 0, 99.0 * (torch.arange(len(bias)) == 2)))
    assert [result.text.count("mill") for result in three_tokens.generate(sources, length_beam=1)] == [1, 3]


def test_top_gives_distinct_texts_best_first(generator):
    result = generator.generate(SOURCES[0], top=5)
    scores = [other.score for other in result.alternatives]
    assert (len({other.text for other in result.alternatives}), scores) == (5, sorted(scores, reverse=True))
    assert result.score >= generator.generate(SOURCES[0]).score


def test_the_longest_columns_lose_their_ends_first(generator):
    parts = [[1] * 9, [2] * 2, [3] * 20]
    assert GeneratorLayout("abc", 12, 5).source(parts, [7], [8]) == ([7, *[1] * 5, 8, 2, 2, 8, *[3] * 5, 8], True)
    assert GeneratorLayout("abc", 31, 5).source(parts, [], []) == ([token for part in parts for token in part], False)
    with pytest.warns(maskwright.MaskwrightWarning, match="lost their ends.*: 2"):
        first, second = generator.generate([{"title": "a", "body": "the mill " * 200 + end} for end in ("old", "runs")])
    assert first.text == second.text


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("text", {}, "a mapping with 'title', 'body'"),
        ([SOURCES[0], {"title": "a", "body": None}], {}, "Text 1"),
        (SOURCES[0], {"min_length": 500}, "writes up to"),
        (SOURCES[0], {"min_length": 5, "max_length": 4}, "max_length"),
        (SOURCES[0], {"policy": "mask-predict", "beams": 2}, "path-selection"),
    ],
)
def test_bad_arguments(generator, source, options, cause):
    with pytest.raises(maskwright.MaskwrightError, match=cause):
        generator.generate(source, **options)


def test_a_model_that_was_not_trained_for_it_names_the_command(writer, refusal, tmp_path):
    with pytest.raises(maskwright.ModelError, match="train generator"):
        writer.generate("text")
    (tmp_path / "in.jsonl").write_text(jsonl(SOURCES))
    assert "train generator" in refusal("generate", "in.jsonl", "-o", "out.jsonl")


def test_the_command_adds_a_column_and_scores_it(generate, generator, tmp_path):
    texts = [result.text for result in generator.generate(SOURCES)]
    rows = [{"id": "007", **source, "gold": text} for source, text in zip(SOURCES, texts, strict=True)]
    (tmp_path / "in.jsonl").write_text(jsonl([*rows, rows[0] | {"body": "mill " * 300, "gold": ""}]))
    status, out, message = generate("in.jsonl", "-o", "out.jsonl", "--reference-column", "gold")
    assert (status, read_jsonl(tmp_path / "out.jsonl")[:3]) == (0, [row | {"generated": row["gold"]} for row in rows])
    assert all(name in out for name in ("ROUGE-L", "METEOR", "BLEU", "100.0 (100.0 to 100.0)", "3 rows"))
    assert "lost their ends" in message
    assert json.loads((tmp_path / "out.jsonl.meta.json").read_text())["counts"]["cut"] == 1


def test_other_columns_and_formats(generate, generator, tmp_path):
    (tmp_path / "in.csv").write_text(table([["b", "a"], *([s["body"], s["title"]] for s in SOURCES)], delimiter=";"))
    sources = "in.csv", "--source-column", "a", "--source-column", "b"
    assert generate(*sources, "-o", "out.csv", "--top", 2, "--details", "--trace", "--columns", "a")[0] == 0
    header, first, *_ = read_table(tmp_path / "out.csv", delimiter=";")
    assert header == ["a", "generated", "alternatives", "score", "passes", "trace"]
    assert json.loads(first[2]) == [other.text for other in generator.generate(SOURCES[0], top=2).alternatives]
    assert generate(*sources, "-o", "out/", "--columns", "generated")[0] == 0
    assert (tmp_path / "out" / "1.txt").read_text() == generator.generate(SOURCES[1]).text
    assert generate(*sources, "-o", "out.parquet", "--top", 2)[0] == 0


def test_what_the_model_writes_is_never_a_formula(generate, tmp_path, monkeypatch):
    monkeypatch.setattr("maskwright.model.vocabulary.Vocabulary.decode", lambda self, tokens: "=1+1")
    (tmp_path / "in.jsonl").write_text(jsonl(SOURCES[:1]))
    assert generate("in.jsonl", "-o", "out.csv")[0] == 0
    assert read_table(tmp_path / "out.csv")[1][-1] == "'=1+1"


def test_a_stopped_run_resumes_to_the_same_bytes(generate, tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "_CHUNK_CHARACTERS", 1100)
    (tmp_path / "in.jsonl").write_text(jsonl(SOURCES * 2))
    flags, save = ("in.jsonl", "--temperature", 1, "--reference-column", "title"), Journal.save_rows
    whole = generate(*flags, "-o", "whole.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "save_rows", lambda self, rows: save(self, rows) or 1 / 0)
        assert generate(*flags, "-o", "out.jsonl")[0] == 1
    assert "steps was 10" in generate(*flags, "-o", "out.jsonl", "--steps", 3)[2]
    assert "reference_column was 'title'" in generate(*flags[:-1], "body", "-o", "out.jsonl")[2]
    status, out, message = generate(*flags, "-o", "out.jsonl")
    assert (status, out, "earlier run: 2 rows" in message) == (0, whole[1], True)
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("speed", "options", "same_as"),
    [
        ("balanced", {}, {"policy": "spaced", "radius": 2}),
        ("fast", {}, {"policy": "spaced", "radius": 2}),
        ("exact", {}, {"policy": "mask-predict"}),
        ("exact", {"radius": 1}, {"policy": "spaced", "radius": 1}),
        ("balanced", {"steps": 3}, {"policy": "mask-predict", "steps": 3}),
        ("balanced", {"beams": 2}, {"policy": "path-selection", "beams": 2}),
        ("balanced", {"policy": "spaced"}, {"policy": "spaced", "radius": 8}),
    ],
)
def test_the_default_policy_follows_the_speed_and_the_other_options(generator, speed, options, same_as):
    writer = maskwright.load(generator.model, device="cpu", precision="fp32", speed=speed)
    common = {"trace": True, "min_length": 8}
    assert writer.generate(SOURCES[0], **common, **options) == generator.generate(SOURCES[0], **common, **same_as)


@pytest.mark.parametrize(
    ("row", "flags", "cause"),
    [
        ({"title": "a"}, "", "no column 'body'. Its columns are: 'title'. Name one with --source-column"),
        (SOURCES[0], "--source-column body", "once for each"),
        (SOURCES[0], "--reference-column gold", "'gold'"),
        (SOURCES[0] | {"generated": "mine"}, "", "--column-prefix"),
        (SOURCES[0] | {"body": 5}, "", "line 1"),
    ],
)
def test_refusals(refusal, generator, tmp_path, row, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl([row]))
    assert cause in refusal("generate", "in.jsonl", "-o", "out.jsonl", "--model", generator.model, *flags.split())
