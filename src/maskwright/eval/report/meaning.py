"""Whether each synthetic row says what its source says, by an entailment model that took no part in writing it."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import regex

from maskwright.config.evaluation import DEFAULT_JUDGES
from maskwright.config.model import ModelSettings
from maskwright.errors import MaskwrightWarning, OptionError
from maskwright.eval.metrics.intervals import by_group, estimate, ratio
from maskwright.eval.report.pairs import Pairs
from maskwright.jobs.resumable import Progress
from maskwright.model.entailment import EntailmentModel, Pair
from maskwright.text.batches import batched

_SENTENCE_END = regex.compile(r"(?<=\w{3}[.!?][\"”')]?)[\s,]+|(?<=[。！？])|\n+")
_WORST_ROWS, _SHOWN_CHARACTERS, _BATCH_CHARACTERS = 10, 300, 8000


def load_judge(judge: str, checker: str | None, model: ModelSettings) -> EntailmentModel | None:
    """Loads the model that the option `judge` names. It is never the one that checked the rows."""
    if judge == checker:
        raise OptionError(f"{judge!r} checked these rows as they were written, so it cannot judge them. Name another.")
    if judge == "none":
        return None
    if judge != "auto":
        if (named := EntailmentModel(judge, model.device, "fp32", model.trust_remote_code)).rates_paraphrases:
            raise OptionError(f"{judge!r} is a checker of paraphrases, so it cannot judge. Name an entailment model.")
        return named
    if names := DEFAULT_JUDGES.get(model.language):
        return EntailmentModel(next(name for name in names if name != checker), model.device)
    reason = f"There is no default judge for language {model.language!r}."
    warnings.warn(f"{reason} Meaning is not measured. Name an entailment model with --judge.", MaskwrightWarning, 2)
    return None


def meaning(
    judge: EntailmentModel,
    pairs: Pairs,
    rows: Sequence[int],
    progress: Progress,
    prepare: Callable[[Sequence[str]], list[str]] = list,
) -> dict[str, Any]:
    """Returns the figures for these synthetic rows. A row keeps its meaning if each of its sentences does."""
    sources = [pairs.sources[row] for row in rows]
    sides = [pairs.original.rows[source].text for source in sources], [pairs.synthetic.rows[row].text for row in rows]
    texts = list(zip(*map(prepare, sides), strict=True))
    changed = [[pair for pair in aligned_sentences(*both) if pair[0] != pair[1]] for both in texts]
    verdicts: dict[Pair, list[float]] = {}  # the least entailment and the most contradiction of the two directions
    unique = list(dict.fromkeys(pair for sentences in changed for pair in sentences))
    for batch in batched(unique, lambda pair: len(pair[0]), _BATCH_CHARACTERS):
        progress("Comparing meanings", len(verdicts), len(unique))
        both = judge.probabilities([*batch, *((new, old) for old, new in batch)]).view(2, -1, 2)
        verdicts |= {pair: [float(both[:, i, 0].min()), float(both[:, i, 1].max())] for i, pair in enumerate(batch)}
    kept = [[verdicts[pair][0] > 0.5 for pair in sentences] for sentences in changed]
    counts = {
        "kept": [[all(each), 1] for each in kept],
        "contradicted": [[any(verdicts[pair][1] > 0.5 for pair in sentences), 1] for sentences in changed],
        "changed_sentences_kept": [[sum(each), len(each)] for each in kept],
    }
    shares = {name: estimate(ratio, by_group(np.array(table), sources)) for name, table in counts.items()}
    worst = []
    for row, source, sentences, each in zip(rows, sources, changed, kept, strict=True):
        if not all(each):
            old, new = min(sentences, key=lambda pair: verdicts[pair][0])
            numbers = {"row": pairs.synthetic.rows[row].number, "source_row": pairs.original.rows[source].number}
            shown = {"original": old[:_SHOWN_CHARACTERS], "synthetic": new[:_SHOWN_CHARACTERS]}
            worst.append((verdicts[old, new][0], numbers | {"entailment": round(verdicts[old, new][0], 4)} | shown))
    return {
        **shares,
        **({} if unique else {"changed_sentences_kept": None}),
        "worst_rows": [entry for _, entry in sorted(worst, key=lambda pair: pair[0])[:_WORST_ROWS]],
    }


def aligned_sentences(old: str, new: str) -> list[Pair]:
    """Returns the two texts sentence by sentence, or whole if they have different numbers of sentences."""
    first, second = ([part.strip() for part in _SENTENCE_END.split(text) if part.strip()] for text in (old, new))
    return list(zip(first, second, strict=True)) if len(first) == len(second) else [(old, new)]
