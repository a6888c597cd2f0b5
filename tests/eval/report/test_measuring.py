"""A report's figures."""

import pytest

from tests.eval.report.conftest import PLAIN


def test_a_copy_gets_top_scores_and_leaks_everything(report):
    found = report(PLAIN, PLAIN)
    assert [found[name] for name in ("bleu", "rouge_l", "meteor", "bertscore")] == pytest.approx([100, 1, 1, 1], 1e-3)
    assert found["intervals"]["bleu"] == pytest.approx([100, 100])
    assert (found["leakage"]["longest_run"], found["leakage"]["ngrams"]["share"]["value"]) == (9, 1)
    assert found["diversity"]["unchanged_rows"] == 40
    assert found["fluency"]["perplexity"]["original"] == found["fluency"]["perplexity"]["synthetic"]
