"""Compute the figures of a report on rows that each have an original."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from maskwright._version import __version__
from maskwright.config.evaluation import LINEAR, ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import ModelError
from maskwright.eval.metrics import intervals, leakage
from maskwright.eval.metrics.bertscore import BertScore
from maskwright.eval.metrics.fluency import CausalScorer, doubled_words, perplexity
from maskwright.eval.metrics.intervals import Estimate, Statistic, by_group, estimate, ratio
from maskwright.eval.metrics.overlap import Bleu, bleu
from maskwright.eval.metrics.references import STATISTICS, Similarity
from maskwright.eval.report import leaks
from maskwright.eval.report.corpora import Corpora
from maskwright.eval.report.identifiers import IdentifierCheck, load_check
from maskwright.eval.report.meaning import load_judge, meaning
from maskwright.eval.report.pairs import Pairs
from maskwright.eval.report.usefulness import usefulness
from maskwright.jobs.resumable import Progress
from maskwright.model.encoder import Encoder
from maskwright.model.entailment import EntailmentModel
from maskwright.text.batches import batched
from maskwright.text.words import words_of

FORMAT_VERSION = 1
_SAMPLE_WORDS, _MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS = 15_000, 20, 500
QUICK_SAMPLE_WORDS = 2000  # with a linear learner, so that the verdict does not wait for the other figures
_BATCH_CHARACTERS = 8000


@dataclass(frozen=True)
class Report:
    figures: dict[str, Any]  # what `--json` prints
    rouge_l: list[float]  # the score of each row that has text
    runs: list[int]  # each row's longest shared run


class _Models(NamedTuple):
    """The models of a report. One that it does without is None."""

    judge: EntailmentModel | None
    bertscore: BertScore | None
    causal: CausalScorer | None
    learner: Encoder | None
    check: IdentifierCheck


def load_models(corpora: Corpora, model: ModelSettings, settings: ReportSettings) -> _Models:
    loading, judge, bertscore = (model.device, model.trust_remote_code), None, None
    if isinstance(corpora, Pairs):
        is_judged = not corpora.had_teacher or settings.judge != "auto"
        with _way_out("To leave out meaning, pass --judge none."):
            judge = load_judge(settings.judge, corpora.checker, model) if is_judged else None
        with _way_out("To leave out BERTScore, pass --model none."):
            bertscore = None if model.model == "none" else BertScore(Encoder(model.model, *loading))
    with _way_out("To leave out perplexity, pass --fluency-model none."):
        causal = None if settings.fluency_model == "none" else CausalScorer(settings.fluency_model, *loading)
    with _way_out("To test without a model, pass --learner linear, and neither --seeds nor --max-steps."):
        learner = Encoder(settings.learner, *loading) if corpora.test and settings.learner != LINEAR else None
    return _Models(judge, bertscore, causal, learner, load_check(settings, corpora.recorded, model))


@contextmanager
def _way_out(advice: str) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{error} {advice}") from error


def measure(pairs: Pairs, model: ModelSettings, settings: ReportSettings, progress: Progress) -> Report:
    progress("loading", 0, 0)
    judge, bertscore, causal, learner, check = load_models(pairs, model, settings)
    progress("Measuring leakage", 0, 0)
    leakage_figures, row_leaks = leaks.leakage(pairs)

    with_text = [row for row, source in enumerate(pairs.sources) if pairs.original.rows[source].text.strip()]
    sources, new = [pairs.sources[row] for row in with_text], [pairs.synthetic.rows[row].text for row in with_text]
    old = [pairs.original.rows[source].text for source in sources]
    progress("Comparing words", 0, 0)
    similarity = Similarity(old, bertscore)
    tables = similarity.word_tables(old, new)
    estimates = {name: estimate(STATISTICS[name], by_group(table, sources)) for name, table in tables.items()}

    is_quick = bool(pairs.test) and not learner
    sample = sample_of(new, settings.sample, QUICK_SAMPLE_WORDS if is_quick else _SAMPLE_WORDS)
    sample.sort(key=sources.__getitem__)
    scores, losses, done = list[float](), dict[str, tuple[float, int]](), 0
    for batch in batched(sample, lambda index: len(new[index]), _BATCH_CHARACTERS):
        progress("Running the models", done, len(sample))
        done += len(batch)
        scores += similarity.bertscore_table([old[i] for i in batch], [new[i] for i in batch]).tolist()
        if causal:
            unseen = {texts[i] for texts in (old, new) for i in batch} - set(losses)
            losses |= {text: causal.counts(text) for text in unseen}
    sampled, fluency, signatures = [sources[index] for index in sample], {}, similarity.signatures
    if bertscore:
        estimates["bertscore"] = estimate(ratio, by_group(np.array(scores), sampled))
    if causal:
        paired_losses = [[*losses[old[index]], *losses[new[index]]] for index in sample]
        fluency["perplexity"] = _original_and_synthetic(perplexity, paired_losses, sampled)
        signatures["perplexity"] = causal.signature
    doubled = [[*doubled_words(a), *doubled_words(b)] for a, b in zip(old, new, strict=True)]
    fluency["doubled_per_1000"] = _original_and_synthetic(lambda rows: 1000 * ratio(rows), doubled, sources)

    figures: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "rows": {"original": len(pairs.original.rows), "synthetic": len(pairs.sources), "sampled": len(sample)},
        "paired_by": pairs.by,
        **{name: figure.value for name, figure in estimates.items()},
        "names": similarity.names,
        "intervals": {name: [figure.low, figure.high] for name, figure in estimates.items()},
        "fluency": fluency,
        "diversity": _diversity(sources, old, new),
        "leakage": leakage_figures,
        "signatures": signatures | {"leakage": leakage.SIGNATURE, "intervals": intervals.SIGNATURE},
    }
    sampled_rows = [with_text[index] for index in sample]
    is_sample_enough = pairs.recorded and not pairs.hides  # to show that a run hid nothing
    figures["identifiers"] = check.figures(pairs, sampled_rows if is_sample_enough else with_text, progress)
    figures["signatures"]["identifiers"] = check.signature
    if judge:
        prepare = check.without_identifiers if pairs.hides else list
        figures["meaning"] = meaning(judge, pairs, sampled_rows, progress, prepare)
        figures["signatures"]["meaning"] = f"model:{judge.name}|by sentence|entailment above 0.5 both ways"
    if pairs.test:
        figures["test"] = usefulness(learner, pairs, settings, progress)
        figures["signatures"]["test"] = figures["test"].pop("signature")
    if not settings.quotes:
        remove_quotes(figures)
    return Report(figures, tables["rouge_l"][:, 0].tolist(), [len(leak.run) for leak in row_leaks])


def remove_quotes(figures: dict[str, Any]) -> None:
    """Blanks the texts of the worst rows, which keep their numbers and figures."""
    blank = {"surviving": [], "run": "", "original": "", "synthetic": ""}
    for part in ("identifiers", "leakage", "meaning", "nearest"):
        for row in figures.get(part, {}).get("worst_rows", ()):
            row.update({key: blank[key] for key in blank.keys() & row.keys()})


def sample_of(texts: Sequence[str], size: int | None, most_words: int) -> list[int]:
    """Returns the rows for the figures that need a model. Without a `size`, they have about `most_words`."""
    order = random.Random(0).sample(range(len(texts)), len(texts))
    if size is None:
        lengths = accumulate(len(words_of(texts[index])) for index in order[:_MAX_SAMPLE_ROWS])
        size = max(_MIN_SAMPLE_ROWS, sum(length <= most_words for length in lengths))
    return order[:size]


def _original_and_synthetic(
    statistic: Statistic, counts: Sequence[Sequence[float]], sources: Sequence[int]
) -> dict[str, Estimate]:
    grouped = by_group(np.array(counts), sources)
    return {"original": estimate(statistic, grouped[:, :2]), "synthetic": estimate(statistic, grouped[:, 2:])}


def _diversity(sources: Sequence[int], old: Sequence[str], new: Sequence[str]) -> dict[str, Any]:
    """Returns the figures for diversity. Self-BLEU compares each variant with the previous one of its source."""
    variants = defaultdict(list)
    for source, text in zip(sources, new, strict=True):
        variants[source].append(text)
    several = {source: texts for source, texts in variants.items() if len(texts) > 1}
    neighbours = [(source, texts[i - 1], text) for source, texts in several.items() for i, text in enumerate(texts)]
    self_bleu = None
    if neighbours:
        groups, references, texts = zip(*neighbours, strict=True)
        self_bleu = estimate(bleu, by_group(Bleu(references).counts(references, texts), groups))
    known = {gram for text in set(old) for gram in pairwise(words_of(text))}
    is_new = (Counter(gram not in known for gram in pairwise(words_of(text))) for text in new)
    return {
        "self_bleu": self_bleu,
        "new_bigrams": estimate(ratio, by_group(np.array([[row[True], row.total()] for row in is_new]), sources)),
        "repeated_variants": sum(len(texts) - len(set(texts)) for texts in variants.values()),
        "unchanged_rows": sum(a == b for a, b in zip(old, new, strict=True)),
    }
