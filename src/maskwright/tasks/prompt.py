"""A source, as a generator reads it."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from maskwright.tasks.exemplar import ExemplarHints


class Prompt(NamedTuple):
    tokens: list[int]  # empty for an empty source
    cut: bool  # whether the source was truncated
    key: int
    hints: ExemplarHints | None = None
    phrases: Mapping[str, tuple[int, ...]] = MappingProxyType({})  # which must appear, each with its tokens
    opening: Sequence[int] = ()  # the tokens with which a text that is written left to right must begin
