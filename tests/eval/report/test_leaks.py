"""A report's leakage figures."""

from tests.eval.report.conftest import PLAIN


def test_leakage_counts_copied_columns_and_lists_the_worst_row_first(report):
    old = [row | {"note": "none"} for row in PLAIN]
    old[7]["note"] = "please write to ann@example.org or call Okonkwo on 555-123-4567 before the end of the week"
    leakage = report(old, [row | {"text": "a b c"} for row in old])["leakage"]
    assert leakage["worst_rows"][0]["row"] == 7
    assert {"ann@example.org", "555-123-4567", "Okonkwo"} <= set(leakage["worst_rows"][0]["surviving"])
    assert leakage["addresses"]["share"] == {"value": 1, "low": 1, "high": 1}
    assert [leakage["columns"][name]["addresses"]["count"] for name in ("text", "note")] == [0, 2]
