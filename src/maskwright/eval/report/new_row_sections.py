"""A report on wholly new rows, as tables of plain text."""

from collections.abc import Callable, Mapping
from typing import Any

from maskwright.eval.report.sections import Section, fluency_section, usefulness_section

_COPIES = {"exact": "The same words", "near": "Nearly the same words", "rare_run": "A long or rare run of its words"}
_VARIETY = {
    "words": "Different words",
    "word_pairs": "Different pairs of words",
    "repeated_rows": "Rows that repeat another",
}
_SIDES = ("original", "synthetic")
_LISTED_LABELS = 20
_NEEDS_TEST = "Pass --test with real rows that the writer has not seen."


def new_row_sections(figures: dict[str, Any]) -> dict[str, Section]:
    tables = {"copies": _copies(figures["copies"], figures["identifiers"])}
    if worst := figures["identifiers"]["worst_rows"]:
        cells = [[str(row["row"]), str(row["count"]), ", ".join(row["surviving"])] for row in worst]
        tables["worst_identifiers"] = Section("Rows with the most identifiers", ["Row", "Count", "Identifiers"], cells)
    tables |= _nearest(figures["nearest"])
    tables["membership"] = _membership(figures["membership"])
    tables["variety"] = _variety(figures["variety"])
    tables["fluency"] = fluency_section(figures["fluency"])
    tables |= {key: _mix(key, figures[key]) for key in ("classes", "spans") if figures[key]}
    lengths = {side.title(): figures["lengths"][side] for side in _SIDES}
    tables["lengths"] = _percentiles("Words in a row", lengths, "{:,.0f}".format)
    for key in ("test", "test_on_spans"):
        if key in figures:
            tables[key] = usefulness_section(figures[key], in_place_of_real=True)
    return tables


def _copies(copies: dict[str, Any], identifiers: dict[str, Any]) -> Section:
    sides = [side for side in copies.values() if side]
    rows = [
        [name, *(f"{side[key]['count']:,} of {side[key]['of']:,}" for side in sides)] for key, name in _COPIES.items()
    ]
    found = f"{identifiers['rows_with_any']:,} of {identifiers['rows_checked']:,}"
    rows.append(["An identifier that the detector found", found, ""][: 1 + len(sides)])
    header = ["Shared with a real row", "New rows", "Test rows"][: 1 + len(sides)]
    return Section("Copies", header, rows, "Low figures do not make a corpus anonymous.")


def _nearest(nearest: dict[str, Any]) -> dict[str, Section]:
    note = "0 is the same words, and 1 is none in common. New rows should be no nearer than held-out real ones."
    if nearest["held_out_from"] == "original":
        note += " Without --test, each real row is held out in turn."
    sides = {"New rows": nearest["synthetic"], "Held-out real rows": nearest["held_out"]}
    cells = [
        [str(row["row"]), f"{row['distance']:.2f}", row["synthetic"], row["original"]] for row in nearest["worst_rows"]
    ]
    header = ["Row", "Distance", "New row", "Real row"]
    return {
        "nearest": _percentiles("Distance to the nearest real row", sides, "{:.2f}".format, note),
        "worst": Section("New rows that are nearest to a real one", header, cells, "Rows are numbered from 0."),
    }


def _membership(test: dict[str, Any] | None) -> Section:
    title, header = "Membership test", ["Measure", "Value (95% interval)"]
    if not test:
        return Section(title, header, [["AUC", "none"]], _NEEDS_TEST)
    note = (
        f"It tries to tell {test['members']:,} real rows from {test['others']:,} test rows by their distance to the "
        "nearest new row. 0.5 is chance. It holds only if both kinds of row were collected alike."
    )
    return Section(title, header, [["AUC", test["auc"].show(3)]], note)


def _variety(variety: dict[str, Any]) -> Section:
    rows = [[name, *(f"{variety[key][side]:,}" for side in _SIDES)] for key, name in _VARIETY.items()]
    rows.append(["Median distance to the nearest other row", *(f"{variety['neighbour'][side]:.2f}" for side in _SIDES)])
    note = f"From {variety['rows']:,} rows of each corpus, and the same number of words."
    return Section("Variety", ["Measure", "Original", "Synthetic"], rows, note)


def _mix(kind: str, shares: dict[str, dict[str, float]]) -> Section:
    names = sorted(shares, key=lambda name: -abs(shares[name]["original"] - shares[name]["synthetic"]))[:_LISTED_LABELS]
    rows = [[name, *(f"{100 * shares[name][side]:.1f}" for side in _SIDES)] for name in shares if name in names]
    note = f"These {len(names)} of {len(shares):,} differ the most." * (len(names) < len(shares))
    return Section(f"Mix of {kind}, % of rows", ["Label", "Original", "Synthetic"], rows, note)


def _percentiles(
    title: str, sides: Mapping[str, Mapping[str, float]], show: Callable[[float], str], note: str = ""
) -> Section:
    header = ["Percentile", *next(iter(sides.values()))]
    return Section(title, header, [[name, *map(show, own.values())] for name, own in sides.items()], note)
