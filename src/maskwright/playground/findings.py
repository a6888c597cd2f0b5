"""A review as HTML: a count by label, the corrections, and a page of rows with their findings and hidden texts."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from maskwright import markup
from maskwright.jobs.corrections import Added, Correction
from maskwright.jobs.review import FoundText, HiddenText
from maskwright.result import Finding
from maskwright.text.splice import apply_edits, new_ranges

_PAGE_ROWS, _PAGE_CHARACTERS = 20, 20_000


def paginate(texts: Sequence[FoundText]) -> list[list[int]]:
    """Returns the indices of the texts on each page. A row is never split."""
    pages, rows, size = [list[int]()], 0, 0
    for _, group in groupby(range(len(texts)), key=lambda index: texts[index].row):
        if rows == _PAGE_ROWS or size >= _PAGE_CHARACTERS:
            pages.append([])
            rows = size = 0
        indices = list(group)
        pages[-1] += indices
        rows, size = rows + 1, size + sum(len(texts[index].text) for index in indices)
    return pages


def counts_html(texts: Sequence[FoundText]) -> str:
    counts = Counter(str(finding.label) for own in texts for finding in own.findings)
    items = "".join(f"<li>{markup.escaped(label)} {count:,}</li>" for label, count in counts.most_common())
    return f'<ul class="counts" aria-label="Findings by label">{items or "<li>No findings</li>"}</ul>'


def corrections_html(corrections: Sequence[Correction], texts: Sequence[FoundText]) -> str:
    marked = {own.text[f.start : f.end].casefold() for own in texts for f in own.findings}
    items = []
    for index, own in enumerate(corrections):
        term, buttons = markup.escaped(own.term), ""
        if isinstance(own, Added):
            what = f"is hidden as {markup.escaped(own.label)}"
        elif own.place:
            what = f"stays in one place of row {own.place.row + 1:,}" if len(texts) > 1 else "stays in one place"
            if own.term.casefold() in marked:
                what += ", and is hidden elsewhere"
                buttons = _button("Keep everywhere", f"Keep everywhere: {own.term}", action="everywhere", term=own.term)
        else:
            what = "stays everywhere"
        buttons += _button("Undo", f"Undo: {own.term}", action="undo", index=index, term=own.term)
        items.append(f"<li>“{term}” {what}{buttons}</li>")
    return f'<ul class="corrections" aria-label="Your corrections">{"".join(items)}</ul>' if items else ""


def rows_html(texts: Sequence[FoundText], hidden: Sequence[HiddenText] | None, page: Sequence[int]) -> str:
    """Returns the texts of a page, each beside what is written for it. `hidden` is None until the file is written."""
    sections = []
    for row, indices in groupby(page, key=lambda index: texts[index].row):
        pairs = []
        for index in indices:
            own, result = texts[index], hidden[index] if hidden else None
            place = f'<small class="place">Row {row + 1:,}, {markup.escaped(own.column)}</small>' * (len(texts) > 1)
            sides = f'<div class="original">{_marked(index, own)}</div><div class="hidden-text">'
            pairs.append(f'<div class="pair">{place}{sides}{_written(own.text, result)}</div></div>')
        sections.append(f"<section>{''.join(pairs)}</section>")
    heads = '<div class="pair heads"><strong>Your text</strong><strong>What is written</strong></div>'
    return f'<div class="rows" role="region" aria-label="Findings" tabindex="0">{heads}{"".join(sections)}</div>'


def _marked(index: int, own: FoundText) -> str:
    pieces, at = [], 0
    for finding in own.findings:
        pieces += [markup.escaped(own.text[at : finding.start]), _mark(index, own.text, finding)]
        at = finding.end
    return markup.block("".join(pieces) + markup.escaped(own.text[at:]))


def _mark(index: int, text: str, finding: Finding) -> str:
    mention = text[finding.start : finding.end]
    name = f"Do not hide {mention} ({finding.label})"
    button = _button("", name, action="remove", index=index, start=finding.start, label=finding.label)
    return f"<mark>{markup.escaped(mention)}{button}</mark>"


def _written(text: str, result: HiddenText | None) -> str:
    if result is None:
        return "<em>Not written yet.</em>"
    if result.edits is None:
        return '<em class="withheld">Withheld: this row is not in the download.</em>'
    return markup.highlighted(apply_edits(text, result.edits), [(*pair, "") for pair in new_ranges(result.edits)])


def _button(content: str, name: str, **data: object) -> str:
    """Returns a button whose `data` the page's script sends back."""
    attributes = {"aria-label": name, "title": name} | {f"data-{key}": str(value) for key, value in data.items()}
    written = " ".join(f'{key}="{markup.escaped(value)}"' for key, value in attributes.items())
    return f"<button {written}>{content}</button>"
