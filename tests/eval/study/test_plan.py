"""Reading a study file."""

from pathlib import Path

import pytest

from maskwright.eval.study.plan import read_plan
from tests.eval.study.conftest import STUDY


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rates", "ratse", "Unknown key 'ratse' in the study. Did you mean 'rates'?"),
        ("train =", "trian =", "Unknown key 'trian' in [[corpora]]"),
        ('name = "stock"', 'name = "stock"\ntrain = {{ steps = 3 }}', "Unknown key 'steps' in train"),
        ("[[models]]", "[rewrite]\nnoveltee = 1\n[[models]]", "'noveltee'"),
        ("[[models]]", "[models]", "two brackets"),
        ("0.75", "7.5", "7.5"),
        ("texts = 12", "texts = 500", "too few rows"),
        ("texts = 12", "texts = ", "cannot be read as TOML"),
        ("texts = 12", "format_version = 2", "newer"),
        ("train.jsonl", "missing.jsonl", "missing.jsonl"),
        ('"notes"', '"../notes"', "'../notes'"),
        ("{use}", 'use = "multi-label"\nlabel_column = "tags"', "'tags'"),
        ("{use}", 'use = "tagging"', "'teacher'"),
    ],
)
def test_a_bad_study_file_is_refused(refusal, plan, old, new, cause):
    assert cause in refusal(*plan(STUDY.replace(old, new)))


def test_the_example_studies_are_valid():
    plans = [read_plan(path) for path in (Path(__file__).parents[3] / "studies").glob("*.toml")]
    assert [(len(plan.corpora), len(plan.modes)) for plan in plans] == [(3, 5)]
