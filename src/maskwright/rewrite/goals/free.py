"""The goal `free`: mask a share of the words, and fill the masks without seeing the old words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from maskwright.config.checks import choice, number
from maskwright.config.decoding import DecodeSettings
from maskwright.config.limits import MAX_SENTENCE_CHARACTERS
from maskwright.config.model import ModelSettings
from maskwright.config.option import hashed, option
from maskwright.deidentification.settings import RedactSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.goal import Goal
from maskwright.text.classes import Label, Passages

if TYPE_CHECKING:
    from maskwright.rewrite.pipeline import Context, Round, Stages

NOVELTY, GUIDED_NOVELTY = 0.9, 0.97
# A variant that repeats another is drawn again with new masks, no old word allowed, and a rising temperature.
_RETRY_TEMPERATURES = (0.7, 0.7, 1.0, 1.0, 1.5, 2.0, 4.0, 10.0)
_GUIDED_RETRIES = 3  # these come first and only change the masks, so that a word with no synonym may stay
_PARTIAL_EDITS = (
    "guide",
    "protect",
    "protect_regex",
    "protect_list",
    "replace",
    "redact",
    "redact_regex",
    "entity_model",
)


def check_exemplar(name: str, value: object) -> str:
    if not isinstance(value, str) or not any(map(str.isalnum, value)) or len(value) > MAX_SENTENCE_CHARACTERS:
        raise OptionError(
            f"{name} must be a sentence of up to {MAX_SENTENCE_CHARACTERS:,} characters; got {quote(value)}."
        )
    return value


@dataclass(frozen=True)
class Free(Goal, DecodeSettings, RedactSettings):
    """The published method, which fills masks without seeing the old words. The meaning often goes."""

    name = "free"

    rate: float = 0.3
    temperature: float = 0.5
    top_p: float = 0.9
    novelty: float | None = option(
        None,
        "0 lets the model write the old word again; 1 forbids it.",
        number(0, 1),
        shown_default=f"{NOVELTY}; with --guide, {GUIDED_NOVELTY}",
    )
    guide: bool = option(False, "Prefer new words that mean what the old ones did. Labels turn it on.")
    unit: str = option("word", "What one mask covers: a word or a token.", choice(["word", "token"]))
    exemplar: str | None = option(
        None,
        "Rewrite each sentence with the syntax of this one.",
        check_exemplar,
        keyword_type="str | Iterable[str] | None",
        record=hashed,
    )

    @classmethod
    def complete(
        cls, options: Mapping[str, Any], model: ModelSettings, labelled: bool, balanced: bool
    ) -> dict[str, Any]:
        return model.with_radius(options) | ({"guide": True} if labelled else {})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.novelty is None:
            self._set("novelty", GUIDED_NOVELTY if self.guide else NOVELTY)
        if self.exemplar and (given := [name for name in _PARTIAL_EDITS if getattr(self, name)]):
            raise OptionError(f"An exemplar replaces the whole text, so {given[0]} cannot go with it.")

    def corpus_index(self, has_tokens: bool = False) -> CorpusIndex:
        if self.exemplar and has_tokens:
            raise OptionError("An exemplar replaces the whole text, so tokens cannot go with it.")
        return _SentenceIndex(self, has_tokens) if self.exemplar else super().corpus_index(has_tokens)

    def stages(self, context: "Context") -> "Stages":
        from maskwright.rewrite.pipeline import Stages

        rounds, steer = self._after_exemplar(context, self.exemplar) if self.exemplar else self._word_by_word(context)
        picker = {"novelty": self.novelty, "words": context.resources.replacements.words, "steer": steer}
        attempts = [picker] * (1 + (_GUIDED_RETRIES if self.guide else 0))
        for temperature in _RETRY_TEMPERATURES:
            attempts.append(picker | {"temperature": max(temperature, self.temperature), "top_p": 1, "novelty": 1})
        # At novelty 0, as in the paper, a text whose old words all come back is a result like any other.
        return Stages(rounds, attempts=attempts, decoding=self, must_change=bool(self.novelty))

    def _word_by_word(self, context: "Context") -> tuple[list["Round"], Any]:
        """The rounds, and the function that steers the choice of words."""
        from maskwright.rewrite.analysis import Analyser
        from maskwright.rewrite.guide import make_guide
        from maskwright.rewrite.infill import MaskFiller, restore_words
        from maskwright.rewrite.masking import plan_masks
        from maskwright.rewrite.pipeline import Round
        from maskwright.rewrite.substitution import substitution_rounds
        from maskwright.rewrite.verify import drop_leading_formula, drop_unsafe_edits

        analyser, guide = Analyser(context), make_guide(context) if self.guide else None
        rewrite_words = Round(
            analyse=analyser,
            plan=[partial(plan_masks, context, guide, self.unit)],
            infill=[partial(restore_words, context), MaskFiller(context, guide)],
            verify=[drop_leading_formula, partial(drop_unsafe_edits, context, analyser)],
        )
        return [*substitution_rounds(context), rewrite_words], guide.steer if guide else None

    def _after_exemplar(self, context: "Context", exemplar: str) -> tuple[list["Round"], Any]:
        """The one round, whose region is the whole text, and the function that steers the choice of words."""
        from maskwright.rewrite.analysis import Analyser
        from maskwright.rewrite.exemplar_writer import ExemplarWriter
        from maskwright.rewrite.exemplars import ExemplarFiller, favour_source_words, plan_whole_text
        from maskwright.rewrite.pipeline import Round
        from maskwright.rewrite.verify import drop_leading_formula

        if (generator := context.resources.model.generator) and generator.layout.exemplar:
            writer = ExemplarWriter(context, generator, self, exemplar)
            return [Round(plan=[plan_whole_text], infill=[writer], verify=[drop_leading_formula])], None
        filler = ExemplarFiller(context, exemplar)
        return [Round(analyse=Analyser(context), plan=[plan_whole_text], infill=[filler])], favour_source_words


class _SentenceIndex(CorpusIndex):
    """Refuses the texts that cannot follow an exemplar."""

    def add(self, passages: Passages, label: Label = ()) -> None:
        for text, spans in passages:
            if spans:
                raise InputError(
                    "An exemplar replaces the whole text, so spans and tags cannot stay. Do without one of them."
                )
            if len(text) > MAX_SENTENCE_CHARACTERS:
                raise InputError(
                    f"An exemplar is for single sentences, and {quote(text)} is past "
                    f"{MAX_SENTENCE_CHARACTERS:,} characters."
                )
        super().add(passages, label)
