"""Reading and pairing a report's files."""

import random

import pytest
import sacrebleu

from tests.eval.report.conftest import PLAIN, ROWS
from tests.files import jsonl, read_jsonl, table


def test_rows_pair_by_source_row_in_any_order_and_else_by_order(report, synth):
    rows = read_jsonl(synth("real.jsonl", jsonl(PLAIN), n=2, details=True))
    expected = sacrebleu.corpus_bleu([r["text"] for r in rows], [[PLAIN[r["source_row"]]["text"] for r in rows]]).score
    ordered = report(PLAIN, [{"text": row["text"]} for row in rows])
    random.Random(0).shuffle(rows)
    numbered = report(PLAIN, rows)
    assert (ordered["paired_by"], numbered["paired_by"]) == ("order", "source_row")
    assert [ordered["bleu"], numbered["bleu"]] == pytest.approx([expected] * 2)
    assert numbered["intervals"]["bleu"][0] < expected < numbered["intervals"]["bleu"][1]
    assert 0 < numbered["diversity"]["self_bleu"]["value"] < expected


@pytest.mark.parametrize("options", [{}, {"details": True, "column_prefix": "s_"}])
def test_the_meta_file_says_how_synth_read_and_wrote(report, synth, options):
    content = table([["body"], *([row["text"]] for row in ROWS)], delimiter=";")
    synth("in.csv", content, "out.jsonl", text_column="body", limit=12, n=2, include_original=True, **options)
    found = report("in.csv", "out.jsonl")
    assert (found["rows"]["synthetic"], found["diversity"]["unchanged_rows"]) == (24, 0)


@pytest.mark.parametrize(
    ("synthetic", "flags", "cause"),
    [
        (PLAIN[:7], "", "do not pair: in.jsonl has 40 rows, and out.jsonl has 7"),
        ([{"text": "a", "source_row": 40}], "", "do not pair"),
        (PLAIN[::-1], "", "sorted or shuffled"),
        ([{"body": "a"}] * 40, "", "'text'"),
        (PLAIN, "-o in.jsonl", ".html"),
        (ROWS, "--test missing.jsonl", "missing.jsonl"),
        (ROWS, "--test in.jsonl --label-column class", "'class'"),
        ([row | {"source_row": 0} for row in ROWS[:4]], "--test in.jsonl", "too few"),
    ],
)
def test_bad_input_is_refused(refusal, tmp_path, synthetic, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    (tmp_path / "out.jsonl").write_text(jsonl(synthetic))
    assert cause in refusal("report", "in.jsonl", "out.jsonl", *flags.split())
