"""The goal `paraphrase`: replace words by synonyms that fit their place, and check that the meaning stays."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from maskwright.config.checks import integer, model_name
from maskwright.config.option import option
from maskwright.deidentification.settings import RedactSettings
from maskwright.rewrite.goal import Goal

if TYPE_CHECKING:
    from maskwright.rewrite.pipeline import Context, Stages

_ATTEMPTS = 12  # a retry only draws again among the same synonyms, under the same checks
_MIN_DIFFERENCE = 0.4


@dataclass(frozen=True)
class Paraphrase(Goal, RedactSettings):
    """The same meaning in other words."""

    name = "paraphrase"

    phrases: bool = option(False, "Also replace phrases, which may change the number of words.")
    checker: str = option(
        "auto",
        "The entailment model that checks a paraphrase: a name, a folder, auto or none.",
        model_name,
        keyword_type="str | os.PathLike[str]",
    )
    max_run: int | None = option(
        None,
        "Prefer changes that break a run of more than N original words, and count the runs left.",
        integer(2),
        metavar="N",
    )

    @property
    def changes_length(self) -> bool:
        return self.phrases or super().changes_length

    def stages(self, context: "Context") -> "Stages":
        from maskwright.rewrite.analysis import Analyser
        from maskwright.rewrite.guide import make_guide
        from maskwright.rewrite.paraphrasing.check import MeaningCheck, drop_repeats, load_checker, until_all_pass
        from maskwright.rewrite.paraphrasing.choose import SwapChooser, record_score
        from maskwright.rewrite.paraphrasing.long_runs import count_long_runs
        from maskwright.rewrite.paraphrasing.plan import plan_swaps
        from maskwright.rewrite.pipeline import Round, Stages, Verify
        from maskwright.rewrite.substitution import substitution_rounds
        from maskwright.rewrite.verify import drop_unsafe_edits

        rounds, checker = substitution_rounds(context), None
        if self.rate:
            analyser = Analyser(context)
            checks: list[Verify] = [partial(drop_unsafe_edits, context, analyser), drop_repeats]
            if checker := load_checker(context.resources, self.checker, self.language):
                checks.append(MeaningCheck(checker, self.language if self.checker == "auto" else None, context.saved))
            guide = make_guide(context) if context.index.labelled.rows else None
            swap_words = Round(
                analyse=analyser,
                plan=[partial(plan_swaps, context, self.phrases)],
                infill=[SwapChooser(context, guide, self.phrases, self.max_run)],
                verify=[partial(until_all_pass, checks), record_score],
            )
            rounds.append(swap_words)
        if self.max_run:
            rounds.append(Round(verify=[partial(count_long_runs, context.index, self.max_run)]))
        models = {"checker": checker.describe() if checker else "none"}
        return Stages(rounds, attempts=[{}] * _ATTEMPTS, min_difference=_MIN_DIFFERENCE, models=models)
