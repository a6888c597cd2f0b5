"""`report`."""

import json
import random
from functools import partial
from html.parser import HTMLParser

import pytest
import sacrebleu

from maskwright.eval.learners import Learner
from tests import tiny
from tests.files import jsonl, labelled_rows, read_jsonl, table

ROWS = labelled_rows(40)
PLAIN = [{"text": row["text"]} for row in ROWS]


@pytest.fixture
def report(command, causal_folder, tmp_path):
    """Writes the files that are given as rows, and gives the JSON."""

    def run(original, synthetic, *flags):
        names = []
        for name, rows in (("in.jsonl", original), ("out.jsonl", synthetic)):
            names.append(rows if isinstance(rows, str) else name)
            if not isinstance(rows, str):
                (tmp_path / name).write_text(jsonl(rows))
        status, out, message = command("report", *names, "--json", "--fluency-model", causal_folder, *flags)
        assert status == 0, message
        return json.loads(out, parse_constant=pytest.fail)

    return run


def test_a_copy_scores_full_marks_and_leaks_all(report):
    found = report(PLAIN, PLAIN)
    assert [found[name] for name in ("bleu", "rouge_l", "meteor", "bertscore")] == pytest.approx([100, 1, 1, 1], 1e-3)
    assert found["intervals"]["bleu"] == pytest.approx([100, 100])
    assert (found["leakage"]["longest_run"], found["leakage"]["ngrams"]["share"]["value"]) == (9, 1)
    assert found["diversity"]["unchanged_rows"] == 40
    assert found["fluency"]["perplexity"]["original"] == found["fluency"]["perplexity"]["synthetic"]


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


def test_leakage_counts_copied_columns_and_lists_the_worst_row_first(report):
    old = [row | {"note": "none"} for row in PLAIN]
    old[7]["note"] = "please write to ann@example.org or call Okonkwo on 555-123-4567 before the end of the week"
    leakage = report(old, [row | {"text": "a b c"} for row in old])["leakage"]
    assert leakage["worst_rows"][0]["row"] == 7
    assert {"ann@example.org", "555-123-4567", "Okonkwo"} <= set(leakage["worst_rows"][0]["surviving"])
    assert leakage["addresses"]["share"] == {"value": 1, "low": 1, "high": 1}
    assert [leakage["columns"][name]["addresses"]["count"] for name in ("text", "note")] == [0, 2]


def test_users_text_stays_text_in_the_page_and_in_the_terminal(command, causal_folder, tmp_path):
    attack = '<script>alert(1)</script> <img src=x onerror="a()"> [bold]{{ 7*7 }} $\\frac$ \x1b[2J'
    rows = [{"text": f"{attack} {row['text']}", "<script>": "<b>"} for row in ROWS[:5]]
    (tmp_path / "<i>.jsonl").write_text(jsonl(rows))
    status, out, _ = command("report", "<i>.jsonl", "<i>.jsonl", "-o", "page.html", "--fluency-model", causal_folder)
    assert status == 0
    assert all(part in out for part in ("BLEU", "Perplexity", "Leakage", "<script>"))
    assert "\x1b" not in out
    parser, tags, texts = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not {name for name, _ in tags} & {"script", "b", "i", "link", "a"}
    sources = [value for _, pairs in tags for key, value in pairs if key == "src"]
    assert len(sources) >= 3
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert rows[0]["text"] in texts


@pytest.mark.parametrize("task", ["classification", "tagging"])
def test_a_learner_shows_that_wrong_labels_are_worthless(report, tmp_path, task, monkeypatch):
    monkeypatch.setattr("maskwright.eval.report.usefulness.Learner", partial(Learner, learning_rate=0.01))
    test = labelled_rows(30, seed=1)
    (tmp_path / "test.jsonl").write_text(jsonl(test))
    wrong = [
        row | {"label": {"cold": "warm", "warm": "cold"}[row["label"]], "entities": [[0, 3, "LOC"]]} for row in ROWS
    ]
    flags = ["--spans-column", "entities"] * (task == "tagging")
    learner = "--learner", tiny.save(tmp_path / "learner", "distilbert", spread=0.05)
    found = report(ROWS, wrong, "--test", "test.jsonl", "--max-steps", 60, "--seeds", 1, *learner, *flags)["test"]
    assert found["task"] == task
    assert found["real"]["value"] > 90 > 10 > found["synthetic"]["value"]
    # Looking the five places up is as good as the tagger, whose verdict then means nothing.
    assert found["verdict"] == ("none" if task == "tagging" else "harms")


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
def test_refusals(refusal, tmp_path, synthetic, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    (tmp_path / "out.jsonl").write_text(jsonl(synthetic))
    assert cause in refusal("report", "in.jsonl", "out.jsonl", *flags.split())
