"""The options that each training command and `report` take. Both the flags and the Python keywords come from here."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from maskwright.config.checks import suggest
from maskwright.config.corpus import READING, CorpusSettings
from maskwright.config.evaluation import ReportFiles, ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import Settings, declared
from maskwright.config.training import (
    AdaptSettings,
    GeneratorSettings,
    PairColumns,
    RunSettings,
    TaskColumns,
    TaskSettings,
)
from maskwright.errors import OptionError, quote


class Selection(NamedTuple):
    """Some options of one `Settings` class, with the help texts that a command changes."""

    kind: type[Settings]
    names: list[str]
    helps: Mapping[str, str]


def select(kind: type[Settings], *names: str, **helps: str) -> Selection:
    """Selects the named options, or all. A keyword names an option too, and gives it another help text."""
    return Selection(kind, [*names, *helps] or list(declared(kind)), helps)


def refuse_unknown(options: Iterable[str], selections: Iterable[Selection]) -> None:
    known = list(dict.fromkeys(name for selection in selections for name in selection.names))
    if unknown := [name for name in options if name not in known]:
        hint = suggest(unknown[0], known) or f"The options are {', '.join(known)}."
        raise OptionError(f"Unknown option {quote(unknown[0])}. {hint}")


PLAIN_TEXT = select(CorpusSettings, "tokens_column", text_column="The column to train on. May repeat.")
EVERY_RUN = [
    select(RunSettings),
    select(CorpusSettings, *READING),
    select(ModelSettings, precision="auto, fp32 or bf16."),
    select(ModelSettings, "model", "revision", "language", "device", "trust_remote_code"),
]
ADAPT = [select(AdaptSettings), PLAIN_TEXT, *EVERY_RUN]
GENERATOR = [
    select(PairColumns),
    select(GeneratorSettings, sequence_length="Tokens of source and target together. By default, all that fit."),
    select(GeneratorSettings),
    *EVERY_RUN,
]
TASK = [
    select(TaskColumns),
    select(CorpusSettings, "tokens_column", "tags_column", "outside_tag"),
    select(ModelSettings, model="The encoder to start from. The default depends on the kind and on --language."),
    select(TaskSettings, sequence_length="Tokens in a sequence: 128, or 384 for span and 512 for choice."),
    select(TaskSettings),
    *EVERY_RUN,
]
REPORT = [
    select(ReportFiles),
    select(ReportSettings),
    select(
        CorpusSettings,
        "tokens_column",
        "tags_column",
        "outside_tag",
        text_column="The rewritten column, if the meta file does not name it.",
        label_column="The classes to learn with --test, and to count in new rows (label).",
        spans_column="The spans to learn with --test, and to count in new rows.",
    ),
    select(CorpusSettings, *READING),
    select(ModelSettings, "language", "device", "trust_remote_code", model="The encoder for BERTScore, or none."),
]
