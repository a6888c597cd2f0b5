"""A report's figures."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from maskwright._version import __version__
from maskwright.config.evaluation import ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.eval.metrics import intervals, leakage
from maskwright.eval.metrics.bertscore import BertScore
from maskwright.eval.metrics.fluency import Surprise, doubled_words, perplexity
from maskwright.eval.metrics.intervals import Estimate, Statistic, by_group, estimate, ratio
from maskwright.eval.metrics.likeness import STATISTICS, Likeness
from maskwright.eval.metrics.overlap import Bleu, bleu
from maskwright.eval.metrics.words import ngrams, words
from maskwright.eval.report import leaks
from maskwright.eval.report.pairs import Pairs
from maskwright.eval.report.usefulness import usefulness
from maskwright.jobs.resumable import Progress
from maskwright.model.encoder import Encoder
from maskwright.text.batches import batched

FORMAT_VERSION = 1
_SAMPLE_WORDS, _SAMPLE_ROWS = 15_000, (20, 500)
_BATCH_CHARACTERS = 8000


@dataclass(frozen=True)
class Report:
    figures: dict[str, Any]  # what `--json` prints
    names: dict[str, str]  # of the likeness metrics
    rouge_l: list[float]  # of each row that has text
    runs: list[int]  # each row's longest shared run


def measure(pairs: Pairs, model: ModelSettings, settings: ReportSettings, progress: Progress) -> Report:
    progress("Looking for what is left of the originals", 0, 0)
    left, row_leaks = leaks.leakage(pairs)
    progress("loading", 0, 0)
    machine = model.device, model.trust_remote_code
    encoder, surprise = Encoder(model.model, *machine), Surprise(settings.fluency_model, *machine)
    learner = Encoder(settings.learner, *machine) if pairs.test else None

    paired = zip(pairs.sources, pairs.synthetic.rows, strict=True)
    kept = [(source, row.text) for source, row in paired if pairs.original.rows[source].text.strip()]
    sources, new = [source for source, _ in kept], [text for _, text in kept]
    old = [pairs.original.rows[source].text for source in sources]
    progress("Comparing words", 0, 0)
    likeness = Likeness(old, BertScore(encoder))
    tables = likeness.by_words(old, new)
    found = {name: estimate(STATISTICS[name], by_group(table, sources)) for name, table in tables.items()}

    sample, scores, surprises = _sample(sources, new, settings.sample), list[float](), dict[str, tuple[float, int]]()
    for batch in batched(sample, lambda index: len(new[index]), _BATCH_CHARACTERS):
        progress("Running the models", len(scores), len(sample))
        scores += likeness.by_model([old[i] for i in batch], [new[i] for i in batch])["bertscore"].tolist()
        unseen = {texts[i] for texts in (old, new) for i in batch} - set(surprises)
        surprises |= {text: surprise.counts(text) for text in unseen}
    sampled = [sources[index] for index in sample]
    found["bertscore"] = estimate(ratio, by_group(np.array(scores), sampled))
    both = [[*surprises[old[index]], *surprises[new[index]]] for index in sample]
    doubled = [[*doubled_words(a), *doubled_words(b)] for a, b in zip(old, new, strict=True)]

    figures: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "rows": {"original": len(pairs.original.rows), "synthetic": len(pairs.sources), "sampled": len(sample)},
        "paired_by": pairs.by,
        **{name: figure.value for name, figure in found.items()},
        "intervals": {name: [figure.low, figure.high] for name, figure in found.items()},
        "fluency": {
            "perplexity": _before_and_after(perplexity, both, sampled),
            "doubled_per_1000": _before_and_after(lambda rows: 1000 * ratio(rows), doubled, sources),
        },
        "diversity": _diversity(sources, old, new),
        "leakage": left,
        "signatures": likeness.signatures
        | {"perplexity": surprise.signature, "leakage": leakage.SIGNATURE, "intervals": intervals.SIGNATURE},
    }
    if learner:
        rows = pairs.original.rows, pairs.synthetic.rows, pairs.test
        figures["test"] = usefulness(learner, pairs.tagging, rows, settings.max_steps, settings.seeds, progress)
        figures["signatures"]["test"] = figures["test"].pop("signature")
        seen = {row.text for row in pairs.original.rows}
        figures["test"]["also_in_original"] = sum(row.text in seen for row in pairs.test)
    return Report(figures, likeness.names, tables["rouge_l"][:, 0].tolist(), [len(leak.run) for leak in row_leaks])


def _sample(sources: Sequence[int], texts: Sequence[str], size: int | None) -> list[int]:
    """The rows that the models read. By default, as many as a CPU reads in about two minutes."""
    order = random.Random(0).sample(range(len(texts)), len(texts))
    if size is None:
        lengths = accumulate(len(words(texts[index])) for index in order[: _SAMPLE_ROWS[1]])
        size = max(_SAMPLE_ROWS[0], sum(length <= _SAMPLE_WORDS for length in lengths))
    return sorted(order[:size], key=sources.__getitem__)


def _before_and_after(
    statistic: Statistic, counts: Sequence[Sequence[float]], sources: Sequence[int]
) -> dict[str, Estimate]:
    grouped = by_group(np.array(counts), sources)
    return {"original": estimate(statistic, grouped[:, :2]), "synthetic": estimate(statistic, grouped[:, 2:])}


def _diversity(sources: Sequence[int], old: Sequence[str], new: Sequence[str]) -> dict[str, Any]:
    """Self-BLEU holds each variant against the next of its source; lower is more varied."""
    variants = defaultdict(list)
    for source, text in zip(sources, new, strict=True):
        variants[source].append(text)
    several = {source: texts for source, texts in variants.items() if len(texts) > 1}
    ring = [(s, texts[index - 1], text) for s, texts in several.items() for index, text in enumerate(texts)]
    self_bleu = None
    if ring:
        groups, references, texts = zip(*ring, strict=True)
        self_bleu = estimate(bleu, by_group(Bleu(references).counts(references, texts), groups))
    known = {gram for text in set(old) for gram in ngrams(words(text), 2)}
    fresh = (Counter(gram not in known for gram in ngrams(words(text), 2)) for text in new)
    return {
        "self_bleu": self_bleu,
        "new_bigrams": estimate(ratio, by_group(np.array([[found[True], found.total()] for found in fresh]), sources)),
        "repeated_variants": sum(len(texts) - len(set(texts)) for texts in variants.values()),
        "unchanged_rows": sum(a == b for a, b in zip(old, new, strict=True)),
    }
