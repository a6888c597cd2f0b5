"""What commands show a person. Users' text is never read as markup, and cannot send the terminal commands."""

import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from maskwright.errors import MaskwrightWarning
from maskwright.result import Edit, Pass
from maskwright.text.amounts import duration

_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_STAGES = {
    "detecting": "Finding identifiers",
    "checking": "Checking the input",
    "loading": "Loading the model (its first use downloads it)",
    "embedding": "Embedding",
    "predicting": "Predicting",
    "writing": "Writing",
}
_LOG_SECONDS = 30


def visible(text: str) -> str:
    """Returns the text with control characters escaped."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text.replace("\r\n", "\n"))


def say(message: str) -> None:
    print(visible(message), file=sys.stderr)


def show_diff(label: str, text: str, edits: Sequence[Edit]) -> None:
    """Prints old words struck out in red and new ones in green or, without colour, as git's [-old-]{+new+}."""
    console, line, cursor = Console(soft_wrap=True), Text.assemble((visible(label), "dim")), 0
    coloured = console.color_system is not None and not console.no_color
    for edit in edits:
        line.append(visible(text[cursor : edit.start]))
        line.append(visible(f"{edit.old} " if coloured else f"[-{edit.old}-]"), "red strike")
        line.append(visible(edit.new if coloured else f"{{+{edit.new}+}}"), "green bold")
        cursor = edit.end
    console.print(line.append(visible(text[cursor:])))


def show_trace(trace: Sequence[Pass]) -> None:
    """Prints each pass to standard error: new tokens green or as {+new+}, re-masked ones red or as [-[MASK]-]."""
    console = Console(stderr=True, soft_wrap=True)
    coloured = console.color_system is not None and not console.no_color
    for number, step in enumerate(trace, 1):
        line, cursor = Text.assemble((f"{number:>3} ", "dim")), 0
        for span in sorted([*step.committed, *step.remasked], key=lambda span: span.start):
            style, form = ("green bold", "{+%s+}") if span in step.committed else ("red", "[-%s-]")
            line.append(visible(step.text[cursor : span.start]))
            line.append(visible(("%s" if coloured else form) % step.text[span.start : span.end]), style)
            cursor = span.end
        console.print(line.append(visible(step.text[cursor:])))


def show_table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[str]], note: str, stderr: bool = False
) -> None:
    console = Console(stderr=stderr)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(visible(cell)) for cell in row))
    console.print(Text(title, "bold"), table, *([Text(note, "dim")] if note else []), "", sep="\n")


@contextmanager
def show_warnings_once() -> Iterator[None]:
    said = set()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, MaskwrightWarning) and str(message) not in said:
            said.add(str(message))
            say(f"Warning: {message}")

    with warnings.catch_warnings(action="always", category=MaskwrightWarning):
        warnings.showwarning = show
        yield


@contextmanager
def progress(quiet: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a callback that draws a bar or, in a log, prints every half minute. A stage's name ends at any colon."""
    if quiet:
        yield lambda stage, done, total: None
        return
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    start: tuple[float, int] | None = None
    logged, current = time.monotonic(), ""
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)

        def update(stage: str, done: int, total: int) -> None:
            nonlocal start, logged, current
            now, label, name = time.monotonic(), visible(_STAGES.get(stage, stage)), stage.partition(":")[0]
            start, current = start if name == current else None, name
            if total:
                start = start or (now, done)
                if done > start[1]:
                    label += f", {duration((now - start[0]) * (total - done) / (done - start[1]))} left"
                    if not console.is_terminal and now - logged >= _LOG_SECONDS and done < total:
                        say(f"{done / total:.0%} {label}")
                        logged = now
            bar.update(task, description=label, completed=done, total=total or None)

        yield update
