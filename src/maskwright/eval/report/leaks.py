"""A report's account of what is left of the originals: in all columns together, and in each."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from maskwright.errors import InputError
from maskwright.eval.metrics.intervals import by_group, estimate, ratio
from maskwright.eval.metrics.leakage import KINDS, Leak, Originals
from maskwright.eval.report.pairs import Pairs
from maskwright.io.offsets import unpack

_SEARCHED, _WORST, _SHOWN_WORDS = 2000, 10, 40
_CLEAR_MATCH = 0.3  # by this much cosine, another original is plainly nearer than the supposed source


def leakage(pairs: Pairs) -> tuple[dict[str, Any], list[Leak]]:
    """The figures, and each row's leak."""
    real, made = pairs.original, pairs.synthetic
    columns = [name for name in dict.fromkeys(n for row in made.rows for n in row.values) if name not in pairs.details]
    theirs = list(dict.fromkeys(name for row in real.rows for name in row.values))
    by_column = {}
    for name in sorted(columns, key=lambda name: name not in made.text_columns):
        # A column that the original lacks, such as the edits, is held against the original's text.
        against = [name] if name in theirs else real.text_columns
        by_column[name] = _figures(pairs, against, [name], check=name in made.text_columns)[0]
    figures, leaks = _figures(pairs, theirs, columns)
    worst = sorted(range(len(leaks)), key=lambda index: (-len(leaks[index].run), -len(leaks[index].survivors)))
    figures["worst_rows"] = [
        {
            "row": made.rows[index].number,
            "source_row": real.rows[pairs.sources[index]].number,
            "longest_run": len(leaks[index].run),
            "run": " ".join(leaks[index].run[:_SHOWN_WORDS]) + " …" * (len(leaks[index].run) > _SHOWN_WORDS),
            "surviving": leaks[index].survivors[:_SHOWN_WORDS],
        }
        for index in worst[:_WORST]
    ]
    return figures | {"columns": by_column}, leaks


def _figures(
    pairs: Pairs, theirs: Sequence[str], ours: Sequence[str], check: bool = False
) -> tuple[dict[str, Any], list[Leak]]:
    old, new = (
        [[" ".join(_strings(row.values.get(name))) for name in names] for row in part.rows]
        for part, names in ((pairs.original, theirs), (pairs.synthetic, ours))
    )
    originals, sources = Originals(old), pairs.sources
    searched = sorted(random.Random(0).sample(range(len(new)), min(len(new), _SEARCHED)))
    other, own = originals.nearest([sources[i] for i in searched], [new[i] for i in searched])
    if check and np.mean(other - own > _CLEAR_MATCH) > 0.5:
        raise InputError(
            f"The files do not pair: matched by {pairs.by}, most rows of {pairs.synthetic.name} are far nearer to "
            f"another row of {pairs.original.name}. Was either file sorted or shuffled?"
        )
    leaks = [originals.leak(source, row) for source, row in zip(sources, new, strict=True)]

    def share(counts: Sequence[Sequence[float]], rows: Sequence[int]) -> Any:
        grouped = by_group(np.array(counts), [sources[row] for row in rows])
        part, whole = grouped.sum(0)
        having = grouped[grouped[:, 1] > 0]  # a draw of only the others would have no share
        return {"share": estimate(ratio, having) if whole else None, "count": int(part), "of": int(whole)}

    everything = range(len(leaks))
    return {
        "longest_run": max(len(leak.run) for leak in leaks),
        "mean_longest_run": float(np.mean([len(leak.run) for leak in leaks])),
        "nearest_is_source": share([(hit, 1) for hit in own > other + 1e-9], searched),
        **{kind: share([leak.counts[kind] for leak in leaks], everything) for kind in KINDS},
    }, leaks


def _strings(value: Any, nested: bool = False) -> Iterator[str]:
    """The text in a cell. Numbers inside a list or object are offsets and the like."""
    if isinstance(value, str) and not nested and value.startswith(("[", "{")):
        with suppress(InputError):
            value = unpack(value)[0]
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner, True)
    elif isinstance(value, str) or (value is not None and not nested):
        yield str(value)
