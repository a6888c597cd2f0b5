"""The goal `free`: mask a share of the words, and fill the masks without seeing the old words."""

from functools import partial
from typing import Any

from maskwright.rewrite import exemplars, masking, substitution
from maskwright.rewrite.detect import Detector
from maskwright.rewrite.exemplar_writer import ExemplarWriter
from maskwright.rewrite.guide import make_guide
from maskwright.rewrite.infill import MaskFiller, restore_words
from maskwright.rewrite.pipeline import Context, Goal, Round
from maskwright.rewrite.verify import drop_leading_formula, drop_unsafe_edits

# A variant that repeats another is drawn again with new masks, no old word allowed, and a rising temperature.
_RETRY_TEMPERATURES = (0.7, 0.7, 1.0, 1.0, 1.5, 2.0, 4.0, 10.0)
_GUIDED_RETRIES = 3  # these come first and only change the masks, so that a word with no synonym may stay


def build(context: Context) -> Goal:
    settings, detector = context.settings, Detector(context)
    picker: dict[str, Any] = {"novelty": settings.novelty, "words": context.resources.replacements.words}
    if settings.exemplar and (generator := context.resources.model.generator) and generator.layout.exemplar:
        writer = ExemplarWriter(context, generator)
        rounds = [Round(plan=[exemplars.plan_whole_text], infill=[writer], verify=[drop_leading_formula])]
    elif settings.exemplar:
        picker["steer"] = exemplars.favour_source_words
        rounds = [Round(detect=detector, plan=[exemplars.plan_whole_text], infill=[exemplars.ExemplarFiller(context)])]
    else:
        guide = make_guide(context) if settings.guide else None
        picker["steer"] = guide.steer if guide else None
        rewrite_words = Round(
            detect=detector,
            plan=[partial(masking.plan_masks, context, guide)],
            infill=[partial(restore_words, context), MaskFiller(context, guide)],
            verify=[drop_leading_formula, partial(drop_unsafe_edits, context, detector)],
        )
        rounds = (
            [substitution.substitution_round(context), rewrite_words] if context.index.substitutes else [rewrite_words]
        )
    retries = [picker] * (_GUIDED_RETRIES if settings.guide else 0)
    for temperature in _RETRY_TEMPERATURES:
        retries.append(picker | {"temperature": max(temperature, settings.temperature), "top_p": 1, "novelty": 1})
    return Goal(rounds, [picker, *retries])
