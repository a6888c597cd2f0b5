"""The goal `paraphrase`: write sentences anew or replace words by synonyms, and check that the meaning stays."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from maskwright.config.checks import integer, model_name
from maskwright.config.option import option
from maskwright.deidentification.settings import RedactSettings
from maskwright.rewrite.goal import Goal

if TYPE_CHECKING:
    from maskwright.model.entailment import EntailmentModel
    from maskwright.rewrite.pipeline import Context, Round, Stages

_ATTEMPTS = 12  # a retry only draws again, under the same checks
_MIN_DIFFERENCE = 0.4


@dataclass(frozen=True)
class Paraphrase(Goal, RedactSettings):
    """The same meaning in other words."""

    name = "paraphrase"

    phrases: bool = option(False, "Also replace phrases or, if the model is a generator, write whole sentences.")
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
        from maskwright.rewrite.paraphrasing.check import load_checker
        from maskwright.rewrite.paraphrasing.long_runs import count_long_runs
        from maskwright.rewrite.pipeline import Round, Stages
        from maskwright.rewrite.substitution import substitution_rounds

        rounds, checker = substitution_rounds(context), None
        if self.rate:
            checker = load_checker(context.resources, self.checker, self.language)
            rounds += self._paraphrasing_rounds(context, checker)
        if self.max_run:
            rounds.append(Round(verify=[partial(count_long_runs, context.index, self.max_run)]))
        models = {"checker": checker.describe() if checker else "none"}
        return Stages(rounds, attempts=[{}] * _ATTEMPTS, min_difference=_MIN_DIFFERENCE, models=models)

    def _paraphrasing_rounds(self, context: "Context", checker: "EntailmentModel | None") -> list["Round"]:
        """A generator writes whole sentences first. All that it leaves goes word for word."""
        from maskwright.rewrite.analysis import Analyser
        from maskwright.rewrite.guide import make_guide
        from maskwright.rewrite.paraphrasing import check
        from maskwright.rewrite.paraphrasing.choose import SwapChooser, record_score
        from maskwright.rewrite.paraphrasing.plan import plan_swaps
        from maskwright.rewrite.paraphrasing.sentences import sentence_rounds
        from maskwright.rewrite.pipeline import Round, Verify
        from maskwright.rewrite.verify import drop_unsafe_edits

        analyser, guide = Analyser(context), make_guide(context) if context.index.labelled.rows else None
        language = self.language if self.checker == "auto" else None

        def verify(checks: list[Verify], pair_of: check.PairOf) -> Verify:
            meaning = [check.MeaningCheck(checker, language, context.saved, pair_of)] if checker else []
            return partial(check.until_all_pass, [*checks, *meaning])

        rounds = []
        if self.phrases and context.resources.model.generator and not context.index.mentions.same_length:
            checks: list[Verify] = [partial(drop_unsafe_edits, context, None)]
            checks += [partial(check.drop_weaker_labels, context, guide)] if guide else []
            rounds = sentence_rounds(context, analyser, verify(checks, check.whole), self.max_run)
        checks = [partial(drop_unsafe_edits, context, analyser), check.drop_repeats]
        swap_words = Round(
            analyse=analyser,
            plan=[partial(plan_swaps, context, self.phrases)],
            infill=[SwapChooser(context, guide, self.phrases, self.max_run)],
            verify=[verify(checks, check.in_context), record_score],
        )
        return [*rounds, swap_words]
