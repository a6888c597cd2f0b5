"""Compute the figures of a report on wholly new rows. Each stands beside the same figure for real rows."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from maskwright._version import __version__
from maskwright.config.evaluation import ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.eval.metrics import intervals, nearest
from maskwright.eval.metrics.fluency import CausalScorer, doubled_words, perplexity
from maskwright.eval.metrics.intervals import Estimate, estimate, ratio
from maskwright.eval.metrics.nearest import Distances, membership_auc
from maskwright.eval.report.corpora import Corpora
from maskwright.eval.report.measuring import (
    FORMAT_VERSION,
    QUICK_SAMPLE_WORDS,
    load_models,
    remove_quotes,
    sample_of,
)
from maskwright.eval.report.usefulness import usefulness
from maskwright.io.records import Record
from maskwright.jobs.resumable import Progress
from maskwright.synthesis.overlap import LONG_RUN, NEAR_COPY, RealTexts
from maskwright.synthesis.real_rows import wording_of
from maskwright.text.languages import get_language
from maskwright.text.words import words_of

PERCENTILES = (5, 25, 50, 75, 95)
_SEARCHED_ROWS, _WORST_ROWS, _SHOWN_CHARACTERS = 5000, 10, 300
_COPIES = f"near:{NEAR_COPY:.0%} of the words in order|run:{LONG_RUN} words, or fewer rare ones"


@dataclass(frozen=True)
class NewRowsReport:
    figures: dict[str, Any]  # what `--json` prints
    distances: dict[str, np.ndarray]  # to the nearest real row, of the "synthetic" and of the "held_out" rows


def measure(corpora: Corpora, model: ModelSettings, settings: ReportSettings, progress: Progress) -> NewRowsReport:
    progress("loading", 0, 0)
    _, _, causal, learner, check = load_models(corpora, model, settings)
    progress("Measuring leakage", 0, 0)
    parts = {"original": corpora.original.rows, "synthetic": corpora.synthetic.rows}
    real = list({wording_of(row.text): row.text for row in corpora.original.rows}.values())
    known = RealTexts(((text, number) for number, text in enumerate(real)), get_language(model.language))
    new, held_out = _searched(corpora.synthetic.rows), [row.text for row in _searched(corpora.test)]
    texts = {name: [row.text for row in rows] for name, rows in parts.items()}
    space = Distances(chain(real, texts["synthetic"], held_out))
    distances = {"synthetic": space.to_nearest([row.text for row in new], real)}
    places = _searched(range(len(real)))
    members = [real[place] for place in places]
    distances["held_out"] = space.to_nearest(held_out, real) if held_out else space.to_nearest(members, real, places)
    figures: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "rows": {name: len(rows) for name, rows in parts.items()},
        "paired_by": None,
        "copies": {"synthetic": _copies(known, texts["synthetic"]), "held_out": _copies(known, held_out)},
        "nearest": {name: _percentiles(own) for name, own in distances.items()},
        "membership": None,
        "variety": _variety(space, texts),
        "classes": _mix(parts, lambda row: row.label),
        "spans": _mix(parts, lambda row: [str(span.label) for span in row.spans]),
        "lengths": {name: _percentiles([len(words_of(text)) for text in own]) for name, own in texts.items()},
        "fluency": {"doubled_per_1000": {name: _doubled(own) for name, own in texts.items()}},
        "signatures": {"copies": _COPIES, "nearest": nearest.SIGNATURE, "intervals": intervals.SIGNATURE},
    }
    figures["nearest"]["held_out_from"] = "test" if held_out else "original"
    figures["nearest"]["worst_rows"] = _nearest_rows(space, new, distances["synthetic"], real)
    if others := [text for text in held_out if not known.has_copy(text)]:
        auc = membership_auc(*(space.to_nearest(own, texts["synthetic"]) for own in (members, others)))
        figures["membership"] = {"auc": auc, "members": len(members), "others": len(others)}
    if causal:
        scores = {name: _perplexity(causal, own, settings.sample, progress) for name, own in texts.items()}
        figures["fluency"]["perplexity"], figures["signatures"]["perplexity"] = scores, causal.signature
    figures["identifiers"] = check.in_new_rows(corpora, progress)
    figures["signatures"]["identifiers"] = check.signature
    if any(row.label or row.spans for row in corpora.test):
        figures["test"] = usefulness(learner, corpora, settings, progress)
        figures["signatures"]["test"] = figures["test"].pop("signature")
    if not corpora.tagging and figures["spans"] and any(row.spans for row in corpora.test):
        spans_only = replace(corpora, test=[row._replace(label=()) for row in corpora.test])
        figures["test_on_spans"] = usefulness(learner, spans_only, settings, progress)
        del figures["test_on_spans"]["signature"]
    if not settings.quotes:
        remove_quotes(figures)
    return NewRowsReport(figures, distances)


def _searched(rows: Sequence[Any], most: int = _SEARCHED_ROWS) -> list[Any]:
    """Returns up to this many of the rows, in a fixed random order."""
    return random.Random(0).sample(rows, min(len(rows), most))


def _copies(known: RealTexts, texts: Sequence[str]) -> dict[str, Any] | None:
    """Counts exact copies among all the texts, and the other kinds in a sample."""
    sample = _searched(texts)
    kinds = {"exact": (known.has_copy, texts), "near": (known.has_near_copy, sample)}
    kinds["rare_run"] = known.has_rare_run, sample
    return (
        {name: {"count": sum(map(has, own)), "of": len(own)} for name, (has, own) in kinds.items()} if texts else None
    )


def _percentiles(values: Iterable[float]) -> dict[str, float]:
    return dict(zip(map(str, PERCENTILES), np.percentile(list(values), PERCENTILES).tolist(), strict=True))


def _nearest_rows(space: Distances, new: Sequence[Record], distances: np.ndarray, real: Sequence[str]) -> list[Any]:
    order = distances.argsort(kind="stable")[:_WORST_ROWS]
    places = space.places_of_nearest([new[index].text for index in order], real)
    return [
        {
            "row": new[index].number,
            "distance": float(distances[index]),
            "synthetic": new[index].text[:_SHOWN_CHARACTERS],
            "original": real[place][:_SHOWN_CHARACTERS],
        }
        for index, place in zip(order, places, strict=True)
    ]


def _variety(space: Distances, texts: dict[str, list[str]]) -> dict[str, Any]:
    """Compares equal numbers of rows and of words, since every measure of variety falls as a corpus grows."""
    rows = min(_SEARCHED_ROWS, *map(len, texts.values()))
    samples = {name: _searched(own, rows) for name, own in texts.items()}
    split = {name: list(map(words_of, own)) for name, own in samples.items()}

    def different(units: Callable[[list[str]], Iterable[object]]) -> dict[str, int]:
        found = {name: [unit for row in own for unit in units(row)] for name, own in split.items()}
        return {name: len(set(islice(own, min(map(len, found.values()))))) for name, own in found.items()}

    return {
        "rows": rows,
        "words": different(iter),
        "word_pairs": different(pairwise),
        "repeated_rows": {name: rows - len(set(map(wording_of, own))) for name, own in samples.items()},
        "neighbour": {name: float(np.median(space.to_nearest(own, own, range(rows)))) for name, own in samples.items()},
    }


def _mix(parts: dict[str, list[Record]], names_of: Callable[[Record], Iterable[str]]) -> dict[str, dict[str, float]]:
    """Returns, for each label, the share of each corpus's rows that have it. The commonest real one is first."""
    counts = {part: Counter(name for row in rows for name in set(names_of(row))) for part, rows in parts.items()}
    names = sorted(set().union(*counts.values()), key=lambda name: (-counts["original"][name], name))
    return {name: {part: counts[part][name] / len(rows) for part, rows in parts.items()} for name in names}


def _perplexity(causal: CausalScorer, texts: Sequence[str], size: int | None, progress: Progress) -> Estimate:
    sample, counts = sample_of(texts, size, QUICK_SAMPLE_WORDS), list[tuple[float, int]]()
    for index in sample:
        progress("Running the models", len(counts), len(sample))
        counts.append(causal.counts(texts[index]))
    return estimate(perplexity, np.array(counts))


def _doubled(texts: Sequence[str]) -> Estimate:
    return estimate(lambda rows: 1000 * ratio(rows), np.array(list(map(doubled_words, _searched(texts)))))
