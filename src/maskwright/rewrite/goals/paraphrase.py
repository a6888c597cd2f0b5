"""The goal `paraphrase`: replace words by synonyms that fit their place, and check that the meaning stays."""

from functools import partial

from maskwright.rewrite.detect import Detector
from maskwright.rewrite.guide import make_guide
from maskwright.rewrite.paraphrasing.check import MeaningCheck, drop_repeats, load_checker, until_all_pass
from maskwright.rewrite.paraphrasing.choose import SwapChooser, record_score
from maskwright.rewrite.paraphrasing.plan import plan_swaps
from maskwright.rewrite.pipeline import Context, Goal, Round, Verify
from maskwright.rewrite.substitution import substitution_round
from maskwright.rewrite.verify import drop_unsafe_edits

_ATTEMPTS = 12  # a retry only draws again among the same synonyms, under the same checks
_MIN_DIFFERENCE = 0.4


def build(context: Context) -> Goal:
    settings, detector = context.settings, Detector(context)
    rounds = [substitution_round(context)] if context.index.substitutes else []
    checker = load_checker(context) if settings.rate else None
    if settings.rate:
        checks: list[Verify] = [partial(drop_unsafe_edits, context, detector), drop_repeats]
        if checker:
            checks.append(
                MeaningCheck(checker, settings.language if settings.checker == "auto" else None, context.saved)
            )
        chooser = SwapChooser(context, make_guide(context) if context.index.labelled.rows else None)
        verify: list[Verify] = [partial(until_all_pass, checks), record_score]
        rounds.append(Round(detect=detector, plan=[partial(plan_swaps, context)], infill=[chooser], verify=verify))
    return Goal(rounds, [{}] * _ATTEMPTS, _MIN_DIFFERENCE, {"checker": checker.describe() if checker else "none"})
