"""A report as tables of plain text, which the terminal and the page both show."""

from typing import Any, NamedTuple

from maskwright.eval.metrics.intervals import Estimate
from maskwright.eval.metrics.leakage import NGRAM

_SHARES = {
    "ngrams": f"Runs of {NGRAM} words",
    "rare_words": "Rare words",
    "numbers": "Numbers",
    "addresses": "Addresses",
    "names": "Names",
    "nearest_is_source": "Rows nearest to their source",
}
_VERDICTS = {
    "helps": "The synthetic rows help.",
    "harms": "The synthetic rows do harm.",
    "tie": "It is a tie: the interval of the gain holds 0.",
    "none": "There is no verdict: on the real rows, the learner does not beat the trivial baseline.",
}


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def likeness_of(figures: dict[str, Any], names: dict[str, str]) -> dict[str, Estimate]:
    return {key: Estimate(figures[key], *figures["intervals"][key]) for key in names}


def sections(figures: dict[str, Any], names: dict[str, str]) -> dict[str, Section]:
    rows, leakage, diversity = figures["rows"], figures["leakage"], figures["diversity"]
    sampled = f"a sample of {rows['sampled']:,} rows." if rows["sampled"] < rows["synthetic"] else ""
    made = {
        "likeness": Section(
            "Likeness to the original",
            ["Metric", "Score (95% interval)"],
            [[names[k], found.show(1 if k == "bleu" else 3)] for k, found in likeness_of(figures, names).items()],
            "Words that were never masked raise all of these." + (sampled and f" BERTScore is from {sampled}"),
        ),
        "fluency": Section(
            "Fluency",
            ["Lower is better", "Original", "Synthetic"],
            [
                [name, *(figures["fluency"][key][side].show(1) for side in ("original", "synthetic"))]
                for key, name in (("perplexity", "Perplexity"), ("doubled_per_1000", "Doubled words per 1,000"))
            ],
            sampled and f"Perplexity is from {sampled}",
        ),
        "diversity": Section(
            "Diversity",
            ["Measure", "Value"],
            [
                ["BLEU between a row's variants", diversity["self_bleu"].show(1) if diversity["self_bleu"] else "none"],
                ["Word pairs that no original has, %", _percent(diversity["new_bigrams"])],
                ["Variants that repeat another", f"{diversity['repeated_variants']:,}"],
                ["Rows equal to their original", f"{diversity['unchanged_rows']:,}"],
            ],
        ),
        "leakage": Section(
            "Leakage, over all columns",
            ["What survives", "Share, %", "Count"],
            [
                [name, _percent(leakage[k]["share"]), f"{leakage[k]['count']:,} of {leakage[k]['of']:,}"]
                for k, name in _SHARES.items()
            ],
            f"The longest shared run has {leakage['longest_run']:,} words; a row's has "
            f"{leakage['mean_longest_run']:.1f} on average. "
            "Low figures do not make a corpus anonymous: rewriting is not de-identification.",
        ),
        "columns": Section(
            "Leakage by column, %",
            ["Column", "Longest run", "Runs", "Rare", "Numbers", "Addresses", "Names", "Nearest"],
            [
                [name, f"{found['longest_run']:,} words", *(_percent(found[key]["share"], False) for key in _SHARES)]
                for name, found in leakage["columns"].items()
            ],
        ),
        "worst": Section(
            "Rows that keep the most",
            ["Row", "Source", "Words", "Longest shared run", "Surviving addresses, names and numbers"],
            [
                [
                    str(row["row"]),
                    str(row["source_row"]),
                    str(row["longest_run"]),
                    row["run"],
                    ", ".join(row["surviving"]),
                ]
                for row in leakage["worst_rows"]
            ],
            "Rows count from 0.",
        ),
    }
    if test := figures.get("test"):
        arms = {"trivial": "Trivial baseline", "real": "Real", "synthetic": "Synthetic", "both": "Both"}
        table = [[name, test[key].show(1)] for key, name in arms.items()] + [
            ["Both − real", test["gain"].show(1, True)]
        ]
        shared = test["also_in_original"]
        made["test"] = Section(
            f"Use for {test['task']}, on {test['test_rows']:,} test rows",
            ["Trained for equal steps on", f"{test['metric']}, %"],
            table,
            _VERDICTS[test["verdict"]]
            + f" {shared:,} test rows are in the original too, which flatters it." * bool(shared),
        )
    return made


def _percent(share: Estimate | None, interval: bool = True) -> str:
    if share is None:
        return "none"
    return Estimate(*(100 * number for number in share)).show(1) if interval else f"{100 * share.value:.0f}"
