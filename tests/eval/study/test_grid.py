"""Running and resuming a study."""

import csv

from maskwright.writer import Writer
from tests import tiny
from tests.eval.study.conftest import STUDY, results

MORE_MODELS = """
[[models]]
name = "adapted"
model = '{model}'
train = {{ max_steps = 10, learning_rate = 0.01 }}

[[models]]
name = "t5"
model = '{causal}'
kind = "causal"
train = {{ max_steps = 10, learning_rate = 0.01 }}
"""


def test_a_whole_grid(command, plan, tmp_path):
    causal = tiny.save_causal(tmp_path / "t5", "t5")
    status, _, message = command(*plan(STUDY + MORE_MODELS, 'use = "authorship"', causal=causal))
    assert (status, "9 of 9 cells" in message) == (0, True), message
    found = results(tmp_path)
    bleu = {(cell["model"], cell["mode"]): cell["figures"]["BLEU"]["value"] for cell in found["cells"]}
    assert bleu["real", ""] > bleu["stock", "random-0.25"] > bleu["stock", "random-0.75"]
    assert bleu["adapted", "random-0.75"] != bleu["stock", "random-0.75"]
    assert list(found["gaps"]) == ["adapted − stock", "t5 − stock", "corrupted − stock"]
    assert found["gaps"]["t5 − stock"]["BLEU"]["high"] < 0
    assert found["correlations"]
    with (tmp_path / "out" / "results.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 9 * 6
    assert (tmp_path / "out" / "notes.png").read_bytes().startswith(b"\x89PNG")


def test_a_failed_cell_does_not_stop_the_others_and_only_missing_cells_run_again(command, plan, tmp_path, monkeypatch):
    rewrite, rates, broken = Writer.rewrite, [], {0.25}

    def watched(self, texts, **options):
        rates.append(options["rate"])
        if options["rate"] in broken:
            raise RuntimeError("out of memory")
        return rewrite(self, texts, **options)

    monkeypatch.setattr(Writer, "rewrite", watched)
    status, _, message = command(*plan())
    assert (status, len(results(tmp_path)["cells"])) == (2, 4)
    assert "notes/stock/random-0.25: out of memory" in message
    broken.clear()
    assert command(*plan())[0] == 0
    assert command(*plan(STUDY.replace("0.25, 0.75", "0.25, 0.5, 0.75")))[0] == 0
    assert (rates, len(results(tmp_path)["cells"])) == ([0.25, 0.75, 0.25, 0.5], 7)
