"""One declaration gives an option its check, its flag, its keyword and its entry in the meta file."""

import dataclasses
import re
import subprocess
import sys
from typing import Any

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from maskwright import OptionError
from maskwright.cli.flags import flags, with_flags
from maskwright.config.checks import integer
from maskwright.config.corpus import CorpusSettings
from maskwright.config.decoding import FillSettings, GenerateSettings, ScoreSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import declared, option
from maskwright.config.rewrite import RewriteSettings
from maskwright.config.training import TrainSettings
from maskwright.deidentification.settings import DeidentifySettings, DetectSettings
from maskwright.rewrite.goals import GOALS, make_goal
from scripts import write_keywords
from tests.cli.commands import commands


@dataclasses.dataclass(frozen=True)
class Extended(RewriteSettings):
    max_gap: int = option(7, "The longest run of words that stays.", integer(1, 50))


def test_a_new_option_has_a_check_a_flag_a_keyword_and_a_meta_entry():
    with pytest.raises(OptionError, match="max_gap must be a whole number from 1 to 50; got 0"):
        Extended(max_gap=0)
    assert Extended().recorded()["max_gap"] == 7
    assert write_keywords.annotations(Extended)["max_gap"] == "int"

    app, calls = typer.Typer(), []

    @app.command()
    @with_flags(flags(Extended))
    def command(**options: Any):
        calls.append(options)

    assert "The longest run" in CliRunner().invoke(app, ["--help"], env={"COLUMNS": "200"}).output
    CliRunner().invoke(app, ["--max-gap", "3", "--rate", "0.3", "--seed", "none", "--avoid", "a", "--no-auto-protect"])
    assert calls == [{"max_gap": 3, "rate": 0.3, "seed": None, "avoid": ["a"], "auto_protect": False}]


def test_the_keywords_file_is_up_to_date():
    assert write_keywords.PATH.read_text(encoding="utf-8") == write_keywords.source(), "Run `make format`."


@pytest.mark.slow
def test_mypy_sees_the_keywords(tmp_path):
    calls = ['rate=0.5, keep=["numbers"], goal="free"', 'rate="high"', "raet=0.5"]
    lines = ["import maskwright", *(f'maskwright.load().rewrite("text", {call})' for call in calls)]
    (tmp_path / "program.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", tmp_path / "program.py"]
    found = subprocess.run(command, cwd=write_keywords.PATH.parents[2], capture_output=True, text=True).stdout
    assert set(re.findall(r"program\.py:(\d): error", found)) == {"3", "4"}, found


@pytest.mark.parametrize(
    ("command", "groups"),
    [
        ("fill", [FillSettings, ModelSettings]),
        ("synth", [*GOALS.values(), CorpusSettings, ModelSettings]),
        ("deidentify", [DeidentifySettings]),
        ("detect", [DetectSettings]),
        ("generate", [GenerateSettings]),
        ("score", [ScoreSettings]),
        ("harness", [ScoreSettings]),
    ],
)
def test_every_option_is_a_flag_of_the_same_name(command, groups):
    there = {flag for parameter in dict(commands())[f"maskwright {command}"].params for flag in parameter.opts}
    assert {f"--{name.replace('_', '-')}" for group in groups for name in declared(group)} <= there


def test_the_help_of_synth_has_a_dozen_common_flags_and_then_each_goal_s_own():
    panels = {}
    for parameter in dict(commands())["maskwright synth"].params:
        if parameter.opts[0].startswith("-"):
            panels.setdefault(parameter.rich_help_panel, []).append(parameter.name)
    common, *others = panels
    assert (common, len(panels[common])) == (None, 12)
    assert panels[others[0]] == ["rows", "max_minutes", "save_model", "epsilon"]
    assert others[1:5] == ["Goal paraphrase and share", "Goal free", "Goal share", "Goal train"]
    assert panels["Goal train"] == ["teacher", "relabel", "unlabelled"]
    assert {"temperature", "novelty", "exemplar"} < set(panels["Goal free"])


def test_numpy_values_are_taken_as_python_s():
    settings = GOALS["free"](rate=np.float32(0.5), seed=np.int64(3), temperature=1, avoid=np.array(["a", "\ud800"]))
    assert [(value, type(value)) for value in (settings.rate, settings.seed, settings.temperature)] == [
        (0.5, float),
        (3, int),
        (1.0, float),
    ]
    assert settings.avoid == ("a", "\ud800")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": "0.5"}, "rate must be a number from 0 to 1; got '0.5'."),
        ({"rate": float("nan")}, "rate must be a number from 0 to 1; got nan."),
        ({"rate": "all"}, "rate must be a number from 0 to 1; got 'all'."),
        ({"seed": True}, "seed must be a whole number of at least 0; got True."),
        ({"refine": 1.0}, "refine must be a whole number from 0 to 100; got 1.0."),
        ({"unit": ["word"]}, "unit must be one of word, token; got ['word']."),
        ({"goal": "pipeline"}, "goal must be one of"),
        ({"avoid": ["a", 3]}, "avoid must be a string or a list of strings; got 3."),
        ({"protect_regex": [b"a"]}, "protect_regex takes patterns; got b'a'."),
    ],
)
def test_a_wrong_value_is_refused_by_name(options, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        make_goal({"goal": "free", **options}, ModelSettings())


@pytest.mark.parametrize("rate", [0, 1e31])
def test_a_refused_learning_rate_is_told_both_bounds(rate):
    with pytest.raises(OptionError, match=re.escape(f"learning_rate must be above 0 and at most 1e+30; got {rate}.")):
        TrainSettings(learning_rate=rate)
