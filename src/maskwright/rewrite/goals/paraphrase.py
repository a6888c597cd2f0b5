"""The goal `paraphrase`: write sentences anew or replace words by synonyms, and check that the meaning stays."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from maskwright.config.checks import integer, model_name
from maskwright.config.option import option
from maskwright.deidentification.settings import RedactSettings
from maskwright.rewrite.goal import Goal

if TYPE_CHECKING:
    from maskwright.rewrite.pipeline import Context, Round, Stages

_ATTEMPTS = 12  # a retry only draws again, under the same checks
_MIN_DIFFERENCE = 0.4


@dataclass(frozen=True)
class Paraphrase(Goal, RedactSettings):
    """The same meaning in other words."""

    name = "paraphrase"

    phrases: bool = option(False, "Write whole sentences anew, in place of single words.")
    checker: str = option(
        "auto",
        "The model that checks a paraphrase: a name, a folder, auto or none.",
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
        from maskwright.rewrite.paraphrasing.long_runs import count_long_runs
        from maskwright.rewrite.pipeline import Round, Stages
        from maskwright.rewrite.substitution import substitution_rounds

        rounds = substitution_rounds(context)
        own, models = self._paraphrasing_rounds(context) if self.rate else ([], {"checker": "none"})
        last = [Round(verify=[partial(count_long_runs, context.index, self.max_run)])] if self.max_run else []
        return Stages([*rounds, *own, *last], attempts=[{}] * _ATTEMPTS, min_difference=_MIN_DIFFERENCE, models=models)

    def _paraphrasing_rounds(self, context: "Context") -> tuple[list["Round"], dict[str, Any]]:
        """Returns the rounds and their models. A paraphraser goes first, and all that it leaves goes word for word."""
        from maskwright.rewrite.analysis import Analyser
        from maskwright.rewrite.guide import make_guide
        from maskwright.rewrite.paraphrasing import check
        from maskwright.rewrite.paraphrasing.choose import SwapChooser, record_score
        from maskwright.rewrite.paraphrasing.paraphraser import load_paraphraser
        from maskwright.rewrite.paraphrasing.plan import plan_swaps
        from maskwright.rewrite.paraphrasing.sentences import sentence_rounds
        from maskwright.rewrite.pipeline import Round, Verify
        from maskwright.rewrite.verify import drop_unsafe_edits

        analyser, guide = Analyser(context), make_guide(context) if context.index.labelled.rows else None
        language = self.language if self.checker == "auto" else None

        def verify(checks: list[Verify], of_sentences: bool) -> tuple[Verify, dict[str, Any]]:
            checker = check.load_checker(context.resources, self.checker, self.language, of_sentences)
            pair_of = check.whole if of_sentences else check.in_context
            meaning = [check.MeaningCheck(checker, language, context.saved, pair_of)] if checker else []
            described = {"checker": checker.describe() if checker else "none"}
            return partial(check.until_all_pass, [*checks, *meaning]), described

        verify_swaps, models = verify([partial(drop_unsafe_edits, context, analyser), check.drop_repeats], False)
        swap_words = Round(
            analyse=analyser,
            plan=[partial(plan_swaps, context)],
            infill=[SwapChooser(context, guide, self.max_run)],
            verify=[verify_swaps, record_score],
        )
        wants_sentences = self.phrases and not context.index.mentions.same_length
        if not (paraphraser := wants_sentences and load_paraphraser(context.resources, self.language)):
            return [swap_words], models
        checks: list[Verify] = [partial(drop_unsafe_edits, context, None)]
        checks += [partial(check.drop_weaker_labels, context, guide)] if guide else []
        verify_sentences, checker = verify(checks, True)
        rounds = sentence_rounds(context, paraphraser, analyser, verify_sentences, self.max_run)
        return [*rounds, swap_words], models | {"writer": paraphraser.describe() | checker}
