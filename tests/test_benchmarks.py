"""The benchmarks use the package's internals, so a rename can break them. These tests time nothing."""

import importlib
import re
from pathlib import Path
from unittest import mock

import pytest
import transformers

import maskwright
from benchmarks.common import data
from benchmarks.generation import any_order_speed
from benchmarks.speed import synth_against_checkout, synth_profile
from tests.files import TEXTS

FOLDER = Path(__file__).parents[1] / "benchmarks"
# The peers' scripts run in environments of their own.
FILES = [file for file in sorted(FOLDER.glob("*/[!_]*.py")) if not file.stem.endswith("_script")]
COMMANDS = re.findall(r"^\| `(\w+\.\w+)", (FOLDER / "README.md").read_text(encoding="utf-8"), re.MULTILINE)


@pytest.mark.parametrize("name", [f"{file.parent.name}.{file.stem}" for file in FILES])
def test_each_module_imports_and_the_readme_lists_the_commands(name):
    module = importlib.import_module(f"benchmarks.{name}")
    is_command = hasattr(module, "main") and module.main.__module__ == module.__name__
    assert is_command == (name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_prints_its_help(name, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name, "--help"])
    with pytest.raises(SystemExit, match=r"^0$"):
        importlib.import_module(f"benchmarks.{name}").main()
    assert "usage:" in capsys.readouterr().out


def test_synth_calls_every_function_that_the_profile_patches(writer):
    totals = synth_profile.profile(writer, TEXTS)
    parts = "layers", "attention", "head", "picking", "computed tokens", "input tokens"
    assert [part for part in parts if not totals[part]] == []


def test_only_the_copy_without_a_cache_encodes_its_sources_again(generator_of):
    writer, source = (
        maskwright.load(generator_of("roberta"), precision="fp32", speed="exact"),
        {"title": "Dogs", "body": TEXTS[0]},
    )
    uncached, backbone = any_order_speed.without_cache(writer), any_order_speed.UncachedConditional
    with mock.patch.object(backbone, "logits", autospec=True, side_effect=backbone.logits) as logits:
        expected = writer.generate(source).text
        assert not logits.called
        assert uncached.generate(source).text == expected
        assert logits.called


def test_the_ratio_of_two_checkouts_is_a_geometric_mean_with_a_t_interval():
    # The logs to base 2 are 0, 1 and 2, so the margin is 4.303 / sqrt(3).
    assert synth_against_checkout.format_ratio([3, 10, 4], [3, 5, 1]) == "2.000 (0.357 to 11.190)"


def test_only_whole_words_of_one_token_are_blanked_in_news(folder_of):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of("roberta"))
    text = "the old zqzqzq, 12 well-known letter and the winter table's story " * 9
    [sample] = data.masked_samples([text], tokenizer, 40, 1, whole_words=True)
    pairs = zip(sample.original.split(), sample.masked.split(), strict=True)
    changed = {old: new for old, new in pairs if old != new}
    assert set(changed.values()) == {"[MASK]"}
    assert set(changed) <= {"the", "old", "letter", "and", "winter", "story"}
