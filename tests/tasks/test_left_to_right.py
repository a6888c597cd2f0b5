"""`generate` with a model that writes left to right, and its exact cache."""

import dataclasses
import json
import threading
from functools import partial

import numpy as np
import pytest
import torch
import transformers
from torch.nn.functional import pad

import maskwright
from maskwright.config.model import ModelSettings
from maskwright.jobs import generate as generating
from maskwright.jobs.journal import Journal
from maskwright.model import hardware, lanes
from maskwright.model.next_token import SourceTokens, StockNextToken, next_token_logits
from maskwright.train.left_to_right import LeftToRight
from maskwright.train.pairs import TokenPair
from tests.files import jsonl, read_jsonl
from tests.model.reference import needs_int8
from tests.tasks.test_generate import SOURCES, altered

FAMILIES = ["bert", "roberta", "xlm-roberta", "modernbert", "distilbert"]
SHORT = {"max_length": 10}


@pytest.fixture(scope="module")
def load(generator_of):
    return lambda family="roberta", precision="fp32", **options: maskwright.load(
        generator_of(family, "left-to-right"), device="cpu", precision=precision, **options
    )


@pytest.fixture(scope="module")
def generator(load):
    return load()


def uncached(writer):
    model, own = transformers.AutoModelForMaskedLM.from_pretrained(writer.model), writer._loaded().generator
    return altered(writer, new_backbone=partial(StockNextToken, model, *own.new_backbone.args[1:], threading.Lock()))


@torch.inference_mode()
def logits_along(writer, source, target):
    """Returns the logits that decoding gives before each token of the target, and after the last."""
    backbone, memory = writer._loaded().generator.new_backbone(), {"source": SourceTokens(source)}
    places = torch.arange(len(target) + 1).split(1)
    return torch.cat([next(backbone.logits([torch.tensor(target)], [place], [memory])) for place in places]).float()


@pytest.mark.parametrize("family", FAMILIES)
def test_the_cache_gives_the_uncached_passes_results_while_rows_come_and_go(load, monkeypatch, family):
    monkeypatch.setattr(lanes, "_CPU_POSITIONS", 200)
    monkeypatch.setattr(lanes, "_GROWTH", 1)
    sources, cached = [*SOURCES, *({"title": "a", "body": word} for word in ("mill", "old river"))], load(family)
    plain = uncached(load(family))
    for options in ({"top": 3, "beams": 3}, {"temperature": 1, "top": 2, "require": "mill"}):
        for results in zip(*(writer.generate(sources, **SHORT, **options) for writer in (cached, plain)), strict=True):
            ours, expected = ([(one.text, one.score) for one in result.alternatives] for result in results)
            assert ours == [(text, pytest.approx(score, abs=1e-4)) for text, score in expected]


def test_one_long_source_does_not_size_the_cache_of_the_short_ones_after_it(load, monkeypatch):
    monkeypatch.setattr(lanes, "_CPU_POSITIONS", 200)
    monkeypatch.setattr(lanes, "_GROWTH", 1)
    tables = []
    monkeypatch.setattr(lanes, "pad", lambda *given: tables.append(table := pad(*given)) or table)
    sources = [{"title": "a", "body": body} for body in ("the old mill " * 25, *["mill"] * 40)]
    load("roberta").generate(sources, beams=1, max_length=4)
    shapes = [table.shape[:2] for table in tables]
    assert max(count for count, _ in shapes) * max(places for _, places in shapes) > 600
    assert shapes[-1].numel() < 300


@pytest.mark.parametrize("family", FAMILIES)
def test_one_training_pass_gives_the_logits_of_decoding_each_token(load, family):
    writer = load(family)
    objective = LeftToRight(ModelSettings(writer.model))
    items = [TokenPair(np.arange(10, 10 + size), np.arange(50, 75 - size)) for size in (20, 5)]
    batch = objective.collate([objective.example(item, None) for item in items])
    assert objective.model.target_marker.weight.abs().max() > 0.01
    trained = next_token_logits(objective.model, objective.model.target_marker.weight[0], batch)
    decoded = torch.cat([logits_along(writer, item.source.tolist(), item.target.tolist()) for item in items])
    torch.testing.assert_close(decoded, trained, atol=1e-3, rtol=1e-4)


@pytest.mark.filterwarnings("ignore:In .* diverges")
@pytest.mark.parametrize("precision", ["bf16", pytest.param("int8", marks=needs_int8)])
def test_lower_precisions_stay_close(load, generator, monkeypatch, precision):
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: True)
    rounded, tokens = load(precision=precision), (list(range(10, 30)), list(range(50, 60)))
    ours, exact = (logits_along(writer, *tokens) for writer in (rounded, generator))
    assert 0 < (ours - exact).abs().mean() < 0.1 * exact.std()
    assert rounded.generate(SOURCES, **SHORT)[0].text


def tokens_of_each_pass(writer, **options):
    encoder, *rest = writer._loaded().generator.new_backbone.args
    embedded = []

    def embed(tokens, *others, **named):
        embedded.append(tokens.tolist())
        return encoder.embed(tokens, *others, **named)

    embed.words = encoder.embed.words
    spied = partial(lanes.CachedNextToken, dataclasses.replace(encoder, embed=embed), *rest)
    altered(writer, new_backbone=spied).generate(SOURCES[2], **SHORT, **options)
    return embedded


@pytest.mark.parametrize("options", [{"beams": 3}, {"temperature": 1, "top": 3}])
def test_a_source_is_read_once_and_a_pass_computes_a_token_and_a_mask_for_each_row(generator, options):
    source, first, *later = tokens_of_each_pass(generator, **options)
    mask = generator._loaded().vocabulary.mask_id
    assert (mask in source, first) == (False, [mask])
    assert all(2 * tokens.count(mask) == len(tokens) <= 6 for tokens in later)
    assert max(map(len, later)) == 6


def test_samples_that_begin_alike_are_computed_once(generator):
    _, _, *later = tokens_of_each_pass(generator, temperature=1, top_p=1e-6, top=3, min_length=5)
    assert set(map(len, later)) == {2}


@pytest.mark.parametrize("options", [{}, {"temperature": 1}])
def test_a_batch_gives_what_each_source_gives_alone(generator, options):
    results = generator.generate([*SOURCES, {"title": "", "body": " "}], **SHORT, **options)
    alone = [generator.generate(source, **SHORT, **options).text for source in SOURCES]
    assert [result.text for result in results] == [*alone, ""]


def test_samples_differ_by_seed_and_variant(generator):
    sample = partial(generator.generate, SOURCES[0], temperature=2, **SHORT)
    assert len({sample().text, sample().text, sample(seed=1).text, sample(variant=1).text}) == 3


def test_top_gives_distinct_texts_best_first_and_the_trace_grows(generator):
    result = generator.generate(SOURCES[0], top=6, trace=True, require="mill", **SHORT)
    scores = [other.score for other in result.alternatives]
    assert len({other.text for other in result.alternatives}) == 6
    assert scores == sorted(scores, reverse=True)
    assert len(result.trace) == result.passes
    assert all(result.trace[-1].text.startswith(step.text) for step in result.trace)


def test_the_parts_of_a_compound_count_as_words_and_those_of_a_number_do_not(generator):
    vocabulary = generator._loaded().vocabulary
    tokens = vocabulary.encode_whole('the well-known "mill" 2.5 U.S.')
    starts = [vocabulary.spellings[tokens[index]] for index in vocabulary.word_starts(tokens)]
    assert starts == ["the", "well", "known", "mill", "2", "U"]


def test_the_speed_fast_is_greedy(load, generator):
    assert load(speed="fast").generate(SOURCES, **SHORT) == generator.generate(SOURCES, beams=1, **SHORT)


@pytest.mark.parametrize("family", ["roberta", "distilbert", "xlm-roberta"])
def test_required_phrases_appear_as_they_were_typed(load, family):
    sources = [source | {"dose": dose} for source, dose in zip(SOURCES, ["2.5 mg", "", "a+b"], strict=True)]
    results = load(family).generate(sources, require="Old Mill", require_column="dose", max_length=14)
    assert all("Old Mill" in r.text and s["dose"] in r.text for r, s in zip(results, sources, strict=True))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"policy": "mask-predict"}, "policy is for a model from `train generator --order any`"),
        ({"length_beam": 2}, "length_beam is for"),
        ({"no_repeats": 2}, "no_repeat"),
        ({"no_repeats": None}, "no_repeat"),
        ({"require": "the old mill", "max_length": 2}, "take 3 tokens"),
        ({"require": "€"}, "no tokens for a character"),
        ({"require_column": "dose"}, "needs a mapping with 'dose'"),
    ],
)
def test_bad_arguments(load, options, cause):
    with pytest.raises(maskwright.MaskwrightError, match=cause):
        load("bert").generate(SOURCES[0], **options)


def test_a_model_of_the_other_order_refuses_these_options(generator_of):
    with pytest.raises(maskwright.OptionError, match=r"require is for .* --order left-to-right"):
        maskwright.load(generator_of("bert")).generate(SOURCES[0], require="mill")


def test_the_command_takes_phrases_from_a_column_and_resumes(command, generator, tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "_CHUNK_CHARACTERS", 90)
    rows = [source | {"name": name} for name in ("river", "Anna") for source in SOURCES]
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    flags = "in.jsonl", "--model", generator.model, "--require-column", "name", "--require", "secret"
    flags, save = (*flags, "--reference-column", "title", "--max-length", 16, "--beams", 1), Journal.save_rows
    assert command("generate", *flags, "-o", "whole.jsonl")[0] == 0
    assert all(row["name"] in row["generated"] for row in read_jsonl(tmp_path / "whole.jsonl"))
    assert json.loads((tmp_path / "whole.jsonl.meta.json").read_text())["settings"]["require"].startswith("sha256:")
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "save_rows", lambda self, rows: save(self, rows) or 1 / 0)
        assert command("generate", *flags, "-o", "out.jsonl")[0] == 1
    assert "earlier run: 2 rows" in command("generate", *flags, "-o", "out.jsonl")[2]
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_a_phrase_that_cannot_be_written_is_named_by_its_row_before_any_is_written(
    command, generator, tmp_path, monkeypatch
):
    monkeypatch.setattr(generating, "_CHUNK_CHARACTERS", 10)
    (tmp_path / "in.jsonl").write_text(jsonl([SOURCES[0] | {"name": name} for name in ("mill", "mill", "mill " * 9)]))
    flags = "--model", generator.model, "--require-column", "name", "--max-length", 8
    code, _, error = command("generate", "in.jsonl", "-o", "out.jsonl", *flags)
    assert code == 2
    assert "in.jsonl, line 3: The required phrases take" in error
    assert not list(tmp_path.glob("*out.jsonl*"))
