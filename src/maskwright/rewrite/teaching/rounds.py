"""The rounds that change a text in the goal `train`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from maskwright.decode.decoder import Decoder
from maskwright.rewrite.analysis import Analyser
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.infill import MaskFiller
from maskwright.rewrite.pipeline import Context, Round
from maskwright.rewrite.substitution import substitution_rounds
from maskwright.rewrite.teaching.contexts import plan_words
from maskwright.rewrite.teaching.inventing import invent_mentions
from maskwright.rewrite.teaching.mixing import MentionMixer
from maskwright.rewrite.teaching.teacher import Teacher
from maskwright.rewrite.verify import drop_leading_formula, drop_unsafe_edits
from maskwright.text.words import Phrases


class TextWriter(Protocol):
    def plan(self, document: Document) -> list[Region]:
        """Returns the whole text if it can write one in its place, and otherwise nothing."""

    def __call__(self, documents: Sequence[Document], decoder: Decoder) -> None:
        """Offers a new text for each one that was planned."""


def mention_rounds(context: Context, teacher: Teacher, known: Collection[str]) -> list[Round]:
    """Returns the round that swaps mentions, for known ones or for new ones that the teacher confirms."""
    mentions, settings = context.index.mentions, context.settings
    forbidden = Phrases(set(settings.avoid).difference(known))  # not even as part of a new mention
    for label, invented in invent_mentions(context, teacher, forbidden).items():
        mentions.extend(label, invented)
    return substitution_rounds(context, MentionMixer(mentions, forbidden, settings.language, teacher.tagged_rows))


def text_rounds(context: Context, writer: TextWriter | None) -> list[Round]:
    """Returns the rounds in which a text is written anew or, if the writer does not take it, gets other words."""
    # Function words stay, so that the text keeps its grammar however many of the others change.
    context = replace(context, settings=replace(context.settings, keep=(*context.settings.keep, "stopwords")))
    analyser = Analyser(context)
    new_words = Round(
        analyse=analyser,
        plan=[lambda document: [] if writer and writer.plan(document) else plan_words(context, document)],
        infill=[MaskFiller(context, None)],
        verify=[drop_leading_formula, partial(drop_unsafe_edits, context, analyser)],
    )
    if not writer:
        return [new_words]
    return [new_words, Round(analyse=analyser, plan=[writer.plan], infill=[writer], verify=[drop_leading_formula])]
