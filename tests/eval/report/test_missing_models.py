"""A report stops if one of its models cannot be loaded, and the way out that it names works."""

import re

import pytest

from maskwright.config.evaluation import DEFAULT_JUDGES
from tests.eval.report.conftest import ROWS
from tests.files import jsonl


@pytest.mark.parametrize(
    ("flags", "way_out", "left_out"),
    [
        ([], "--judge none", "meaning"),
        (["--model", "./absent"], "--model none", "bertscore"),
        (["--fluency-model", "./absent"], "--fluency-model none", "perplexity"),
        (["--test", "in.jsonl", "--learner", "./absent"], "--learner linear", None),
    ],
)
def test_the_error_names_the_way_out(report, refusal, causal_folder, monkeypatch, tmp_path, flags, way_out, left_out):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    if not flags:
        monkeypatch.setitem(DEFAULT_JUDGES, "en", ("./absent",))
    message = refusal("report", "in.jsonl", "in.jsonl", "--fluency-model", causal_folder, *flags)
    assert re.search(f"absent.*pass {way_out}", message)
    signatures = report("in.jsonl", "in.jsonl", *flags, *way_out.split())["signatures"]
    assert {"meaning", "bertscore", "perplexity"} - set(signatures) == {left_out} - {None}


def test_without_models_the_tables_and_the_page_have_the_other_figures(command, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    flags = [part for name in ("--model", "--fluency-model", "--judge", "--detector") for part in (name, "none")]
    status, out, _ = command("report", "in.jsonl", "in.jsonl", "-o", "page.html", "--sample", 5, *flags)
    assert status == 0
    for text in (out, (tmp_path / "page.html").read_text()):
        assert set(re.findall("ROUGE-L|Doubled words|BERTScore|Perplexity", text)) == {"ROUGE-L", "Doubled words"}
