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
_FLUENCY = {"perplexity": "Perplexity", "doubled_per_1000": "Doubled words per 1,000"}
_CONCLUSIONS = {
    "helps": "The synthetic rows help.",
    "harms": "The synthetic rows lower the score.",
    "tie": "There is no clear difference: the interval of the gain includes 0.",
    "none": "No conclusion is possible: trained on the real rows, the learner does not beat the trivial baseline.",
}


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def similarity_scores(figures: dict[str, Any]) -> dict[str, Estimate]:
    return {name: Estimate(figures[key], *figures["intervals"][key]) for key, name in figures["names"].items()}


def sections(figures: dict[str, Any]) -> dict[str, Section]:
    rows, leakage, diversity = figures["rows"], figures["leakage"], figures["diversity"]
    similarity_note, fluency_note = "Words that were never masked raise all of these.", ""
    is_sampled = rows["sampled"] < rows["synthetic"]
    if is_sampled and "bertscore" in figures:
        similarity_note += f" BERTScore is from a sample of {rows['sampled']:,} rows."
    if is_sampled and "perplexity" in figures["fluency"]:
        fluency_note = f"Perplexity is from a sample of {rows['sampled']:,} rows."
    scores = similarity_scores(figures)
    tables = {
        "similarity": Section(
            "Similarity to the original",
            ["Metric", "Score (95% interval)"],
            [[name, score.show(1 if name == "BLEU" else 3)] for name, score in scores.items()],
            similarity_note,
        ),
        "fluency": fluency_section(figures["fluency"], fluency_note),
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
            f"The longest shared run has {leakage['longest_run']:,} words, and the mean over rows is "
            f"{leakage['mean_longest_run']:.1f}. "
            "Low figures do not make a corpus anonymous.",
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
            "Rows that leak the most",
            ["Row", "Source", "Words", "Longest shared run", "Surviving addresses, names and numbers"],
            [
                [*(str(row[key]) for key in ("row", "source_row", "longest_run", "run")), ", ".join(row["surviving"])]
                for row in leakage["worst_rows"]
            ],
            "Rows are numbered from 0.",
        ),
    }
    if "meaning" in figures:
        tables = _meaning(figures["meaning"], rows) | tables
    if "identifiers" in figures:
        tables = _identifiers(figures["identifiers"], leakage["nearest_is_source"], rows) | tables
    if test := figures.get("test"):
        tables["test"] = usefulness_section(test)
    return tables


def fluency_section(fluency: dict[str, Any], note: str = "") -> Section:
    rows = [[_FLUENCY[key], sides["original"].show(1), sides["synthetic"].show(1)] for key, sides in fluency.items()]
    return Section("Fluency", ["Lower is better", "Original", "Synthetic"], rows, note)


def _identifiers(found: dict[str, Any], traced: dict[str, Any], rows: dict[str, int]) -> dict[str, Section]:
    def line(name: str, counts: dict[str, Any]) -> list[str]:
        share = _percent(counts["share"]) if "share" in counts else f"{100 * counts['count'] / counts['of']:.1f}"
        return [name, share, f"{counts['count']:,} of {counts['of']:,}"]

    lines = [line("Identifiers that survive", found), *(line(f"  {k}", v) for k, v in found["labels"].items())]
    lines.append(line("Rows with any", {"count": found["rows_with_any"], "of": found["rows_checked"]}))
    lines.append(line("Rows that someone who has the originals can trace", traced))
    note = "What the detector misses is not counted, so read rows too. A shifted date may equal a real one by chance."
    if found["rows_checked"] < rows["synthetic"]:
        note += f" Identifiers are from {found['rows_checked']:,} rows."
    tables = {"identifiers": Section("Identifiers", ["Measure", "Share, %", "Count"], lines, note)}
    if worst := found["worst_rows"]:
        cells = [
            [*(str(row[key]) for key in ("row", "source_row", "count")), ", ".join(row["surviving"])] for row in worst
        ]
        header = ["Row", "Source", "Count", "Identifiers"]
        tables["worst_identifiers"] = Section("Rows in which the most identifiers survive", header, cells)
    return tables


def _meaning(meaning: dict[str, Any], rows: dict[str, int]) -> dict[str, Section]:
    names = {
        "kept": "Rows that keep their meaning",
        "contradicted": "Rows that contradict their source",
        "changed_sentences_kept": "Changed sentences that keep their meaning",
    }
    note = "An unchanged row counts as kept. The judge is a model, and passes some wrong words: read rows too."
    if rows["sampled"] < rows["synthetic"]:
        note += f" These are from a sample of {rows['sampled']:,} rows."
    shares = [[name, _percent(meaning[key])] for key, name in names.items()]
    tables = {"meaning": Section("Meaning", ["Measure", "Share, %"], shares, note)}
    if worst := meaning["worst_rows"]:
        cells = [[str(row["row"]), f"{row['entailment']:.2f}", row["original"], row["synthetic"]] for row in worst]
        header = ["Row", "Entailment", "Original", "Synthetic"]
        tables["worst_meaning"] = Section("Rows whose meaning changed the most", header, cells)
    return tables


def usefulness_section(test: dict[str, Any], in_place_of_real: bool = False) -> Section:
    names = {"trivial": "Trivial baseline", "real": "Real", "synthetic": "Synthetic", "both": "Both"}
    rows = [[name, test[key].show(1)] for key, name in names.items()]
    rows.append(["Both − real", test["gain"].show(1, signed=True)])
    note = _CONCLUSIONS[test["verdict"]]
    if in_place_of_real and test["verdict"] != "none":
        note = f"Alone, the new rows give {test['share_of_real'].show(1)}% of the real rows' score."
    if shared := test["also_in_original"]:
        note += f" {shared:,} test rows are also in the original, which inflates the real rows' score."
    title = f"Usefulness for {test['task']}, on {test['test_rows']:,} test rows"
    return Section(title, ["Trained on", f"{test['metric']}, %"], rows, note)


def _percent(share: Estimate | None, interval: bool = True) -> str:
    if share is None:
        return "none"
    return share.percent().show(1) if interval else f"{100 * share.value:.0f}"
