"""Read a corpus whose rows have no source, such as those of `synth --goal new`."""

import random
from dataclasses import replace
from statistics import fmean

from maskwright.errors import InputError, require
from maskwright.eval.report.corpora import Corpora, CorpusFiles
from maskwright.io.provenance import source_column
from maskwright.io.records import Records
from maskwright.synthesis.limits import FEWEST_ROWS
from maskwright.synthesis.settings import New

_SEARCHED_ROWS = 200
_EDITED = 0.8  # the least cosine of an edited row with its original
_IN_ORDER = 0.2  # if this share of the rows is nearest to the original at its own place, the files are in order


def has_sources(files: CorpusFiles) -> bool:
    """Returns whether the synthetic rows are edits of the originals. Without a meta file, their texts tell."""
    if files.meta.settings:
        return files.meta.settings.get("goal") != New.name
    files.settings = replace(files.settings, spans_column=(), label_column=None)
    real = files.read_original()
    synthetic = files.read_synthetic(real)
    if len(real.rows) < FEWEST_ROWS or source_column(synthetic.rows[0].values.keys() - real.rows[0].values.keys()):
        return True
    rows = random.Random(0).sample(range(len(synthetic.rows)), min(len(synthetic.rows), _SEARCHED_ROWS))
    places = [row * len(real.rows) // len(synthetic.rows) for row in rows]
    for column in real.rows[0].values.keys() - set(real.field_columns):
        cells = [
            (real.rows[p].values.get(column), synthetic.rows[r].values.get(column))
            for r, p in zip(rows, places, strict=True)
        ]
        if len({str(old) for old, _ in cells}) > 1 and all(str(old) == str(new) for old, new in cells):
            return True  # the column was copied row by row
    require("sklearn", "A report", "eval")
    from maskwright.eval.metrics.leakage import Originals

    originals = Originals([[row.text] for row in real.rows])
    other, own = originals.nearest(places, [[synthetic.rows[row].text] for row in rows])
    return fmean((own > 0) & (own >= other)) > _IN_ORDER or fmean(other >= _EDITED) > 0.5


def read_unpaired(files: CorpusFiles) -> Corpora:
    real = files.read_original()
    if not files.settings.label_column and files.take_label_column(real):
        real = files.read_original()
    real, synthetic = _with_text(real), _with_text(files.read_synthetic(real))
    test = files.read_test(real, synthetic, with_labels=any(row.label or row.spans for row in real.rows))
    return Corpora(real, synthetic, [row for row in test if row.text.strip()], files.meta.settings)


def _with_text(part: Records) -> Records:
    if len(rows := [row for row in part.rows if row.text.strip()]) < 2:
        raise InputError(f"{part.name} has fewer than two rows with text: too few to measure as a corpus.")
    return part._replace(rows=rows)
