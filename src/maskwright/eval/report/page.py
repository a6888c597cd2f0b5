"""A report as one HTML page, with embedded plots, no script, and every value escaped."""

import base64
import difflib
import random
from collections.abc import Sequence
from importlib import resources
from typing import Any, NamedTuple

import jinja2
import regex

from maskwright.eval import plots
from maskwright.eval.report.corpora import Corpora
from maskwright.eval.report.measuring import Report
from maskwright.eval.report.new_row_sections import new_row_sections
from maskwright.eval.report.new_rows import NewRowsReport
from maskwright.eval.report.pairs import Pairs
from maskwright.eval.report.sections import Section, sections, similarity_scores
from maskwright.text.words import RUN_WORD

_EXAMPLES, _EXAMPLE_CHARACTERS = 8, 1200
_PIECE = regex.compile(rf"(?s){RUN_WORD.pattern}|.", regex.V1)


class _Segment(NamedTuple):
    text: str
    differs: bool


def of_pairs(report: Report, pairs: Pairs, quotes: bool) -> str:
    figures = report.figures
    leakage = figures["leakage"]
    scores = {name: score for name, score in similarity_scores(figures).items() if name != "BLEU"}
    shares = {key.replace("_", " "): leakage[key]["share"] for key in ("rare_words", "numbers", "addresses", "names")}
    runs = plots.histogram(report.runs, "Longest shared run, words", integers=True)
    images = {
        "similarity": [
            ("Scores", plots.bars(scores, "Score × 100", 100)),
            ("ROUGE-L of each row", plots.histogram(report.rouge_l, "ROUGE-L to the original")),
        ],
        "leakage": [("Longest shared run of each row", runs)],
    }
    if known := {name: share for name, share in shares.items() if share}:
        images["leakage"].append(("Shares that survive", plots.bars(known, "Surviving, %", 100)))
    chosen = sorted(random.Random(0).sample(range(len(pairs.sources)), min(_EXAMPLES, len(pairs.sources))))
    examples = []
    for index in chosen if quotes else ():
        old, new = pairs.original.rows[pairs.sources[index]], pairs.synthetic.rows[index]
        examples.append((new.number, *_side_by_side(old.text, new.text)))
    return _page(figures, pairs, quotes, sections(figures), images, examples)


def of_new_rows(report: NewRowsReport, corpora: Corpora, quotes: bool) -> str:
    distances = {"New rows": report.distances["synthetic"], "Held-out real rows": report.distances["held_out"]}
    images = {"nearest": [("Distances", plots.distributions(distances, "Distance to the nearest real row"))]}
    tables, rows = new_row_sections(report.figures), corpora.synthetic.rows
    if quotes:
        chosen = sorted(random.Random(0).sample(range(len(rows)), min(2 * _EXAMPLES, len(rows))))
        cells = [[str(rows[i].number), ", ".join(rows[i].label), rows[i].text[:_EXAMPLE_CHARACTERS]] for i in chosen]
        tables["examples"] = Section("New rows, drawn at random", ["Row", "Class", "Text"], cells)
    return _page(report.figures, corpora, quotes, tables, images, [])


def _page(
    figures: dict[str, Any],
    corpora: Corpora,
    quotes: bool,
    tables: dict[str, Section],
    images: dict[str, list[tuple[str, bytes]]],
    examples: Sequence[tuple[int, list[_Segment], list[_Segment]]],
) -> str:
    if test := figures.get("test"):
        results = {name: test[name] for name in ("trivial", "real", "synthetic", "both")}
        images = images | {"test": [("Scores on the test rows", plots.bars(results, f"{test['metric']}, %"))]}
    source = (resources.files(__package__) / "page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return template.render(
        quotes=quotes,
        original=corpora.original.name if quotes else "the original",
        synthetic=corpora.synthetic.name,
        figures=figures,
        sections=tables,
        images={key: [(alt, base64.b64encode(png).decode()) for alt, png in group] for key, group in images.items()},
        examples=examples,
    )


def _side_by_side(old: str, new: str) -> tuple[list[_Segment], list[_Segment]]:
    shortened = (f"{text[:_EXAMPLE_CHARACTERS]} …" if len(text) > _EXAMPLE_CHARACTERS else text for text in (old, new))
    first, second = map(_PIECE.findall, shortened)
    changes = difflib.SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    left = [_Segment("".join(first[a:b]), kind != "equal") for kind, a, b, _, _ in changes if b > a]
    return left, [_Segment("".join(second[a:b]), kind != "equal") for kind, _, _, a, b in changes if b > a]
