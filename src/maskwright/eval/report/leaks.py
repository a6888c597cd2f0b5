"""A report's leakage figures, for all columns together and for each one."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from maskwright.errors import InputError
from maskwright.eval.metrics.intervals import by_group, estimate, ratio
from maskwright.eval.metrics.leakage import KINDS, Leak, Originals
from maskwright.eval.report.pairs import UNPAIRED_HINT, Pairs
from maskwright.io.cells import parse_cell
from maskwright.io.records import Records

_SEARCHED_ROWS, _WORST_ROWS, _SHOWN_WORDS = 2000, 10, 40
_MISMATCH_MARGIN = 0.3  # a row looks wrongly paired if another original's cosine exceeds its source's by this much


def leakage(pairs: Pairs) -> tuple[dict[str, Any], list[Leak]]:
    """The report's `leakage` figures, and each synthetic row's leak."""
    original, synthetic = pairs.original, pairs.synthetic
    old_columns, new_columns = _columns(original), [name for name in _columns(synthetic) if name not in pairs.details]
    by_column = {}
    for name in sorted(new_columns, key=lambda name: name not in synthetic.text_columns):
        # A column that the original lacks, such as the edits, is compared with the original's text.
        against = [name] if name in old_columns else original.text_columns
        by_column[name] = _figures(pairs, against, [name], check_pairing=name in synthetic.text_columns)[0]
    figures, leaks = _figures(pairs, old_columns, new_columns)
    worst = sorted(range(len(leaks)), key=lambda index: (-len(leaks[index].run), -len(leaks[index].survivors)))
    figures["worst_rows"] = [
        {
            "row": synthetic.rows[index].number,
            "source_row": original.rows[pairs.sources[index]].number,
            "longest_run": len(run := leaks[index].run),
            "run": " ".join([*run[:_SHOWN_WORDS], "…"] if len(run) > _SHOWN_WORDS else run),
            "surviving": leaks[index].survivors[:_SHOWN_WORDS],
        }
        for index in worst[:_WORST_ROWS]
    ]
    return figures | {"columns": by_column}, leaks


def _columns(records: Records) -> list[str]:
    return list(dict.fromkeys(name for row in records.rows for name in row.values))


def _figures(
    pairs: Pairs, old_columns: Sequence[str], new_columns: Sequence[str], check_pairing: bool = False
) -> tuple[dict[str, Any], list[Leak]]:
    old, new = (
        [[" ".join(strings_in(row.values.get(name))) for name in names] for row in records.rows]
        for records, names in ((pairs.original, old_columns), (pairs.synthetic, new_columns))
    )
    originals, sources = Originals(old), pairs.sources
    searched = sorted(random.Random(0).sample(range(len(new)), min(len(new), _SEARCHED_ROWS)))
    other, own = originals.nearest([sources[i] for i in searched], [new[i] for i in searched])
    is_edited = not pairs.had_teacher  # a teacher's rows are new texts, or take mentions from other rows
    if check_pairing and is_edited and np.mean(other - own > _MISMATCH_MARGIN) > 0.5:
        raise InputError(
            f"The files do not pair: matched by {pairs.by}, most rows of {pairs.synthetic.name} are far nearer to "
            f"another row of {pairs.original.name}. Was either file sorted or shuffled? {UNPAIRED_HINT}"
        )
    leaks = [originals.leak(source, row) for source, row in zip(sources, new, strict=True)]

    def share(counts: Sequence[Sequence[float]], rows: Sequence[int]) -> Any:
        grouped = by_group(np.array(counts), [sources[row] for row in rows])
        part, whole = grouped.sum(0)
        countable = grouped[grouped[:, 1] > 0]  # leave out rows with nothing to leak: a draw of only those has no share
        return {"share": estimate(ratio, countable) if whole else None, "count": int(part), "of": int(whole)}

    return {
        "longest_run": max(len(leak.run) for leak in leaks),
        "mean_longest_run": float(np.mean([len(leak.run) for leak in leaks])),
        "nearest_is_source": share([(hit, 1) for hit in own > other + 1e-9], searched),
        **{kind: share([leak.counts[kind] for leak in leaks], range(len(leaks))) for kind in KINDS},
    }, leaks


def strings_in(value: Any, nested: bool = False) -> Iterator[str]:
    """The text in a cell. Numbers inside a list or object are skipped, since they are usually offsets."""
    if isinstance(value, str) and not nested and value.startswith(("[", "{")):
        with suppress(InputError):
            value = parse_cell(value)[0]
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner, True)
    elif isinstance(value, str) or (value is not None and not nested):
        yield str(value)
