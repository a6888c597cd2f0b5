"""The cache of answers."""

import sqlite3

import pytest

pytestmark = pytest.mark.slow


def test_a_stopped_run_resumes(harness, monkeypatch):
    from maskwright.integrations.lm_eval import MaskwrightLM

    monkeypatch.setattr("maskwright.eval.harness.cache._CHUNK_CHARACTERS", 1)
    whole, asked, answer = harness("--tasks", "piqa", "--cache", "other"), [], MaskwrightLM.loglikelihood

    def failing_once(self, requests, **options):
        asked.append(requests)
        return answer(self, requests) if len(asked) != 6 else 1 / 0

    monkeypatch.setattr(MaskwrightLM, "loglikelihood", failing_once)
    assert harness("--tasks", "piqa")[0] == 1
    status, out, message = harness("--tasks", "piqa")
    assert (status, out, len(asked), "earlier run: 5" in message) == (0, whole[1], 13, True)
    assert "earlier run" not in harness("--tasks", "piqa", "--method", "pll")[2]


def test_a_newer_or_damaged_cache_is_left_alone(harness, tmp_path):
    path = tmp_path / "cache" / "answers.sqlite"
    path.parent.mkdir()
    sqlite3.connect(path).execute("PRAGMA user_version = 2").connection.close()
    assert "newer maskwright" in harness("--tasks", "sciq")[2]
    path.write_text("mine " * 99)
    assert (harness("--tasks", "sciq")[0], path.read_text()) == (2, "mine " * 99)
