"""A text without its masked words: the baseline of a study, and the input of its causal models."""

from dataclasses import replace

from maskwright.config.model import ModelSettings
from maskwright.eval.study.plan import Mode, Plan
from maskwright.model.resources import Resources
from maskwright.result import Edit
from maskwright.rewrite.document import Document, Original
from maskwright.rewrite.pipeline import Context, Pipeline
from maskwright.text.splice import apply_edits


class Corruption:
    """Removes the words that `rewrite` masks with the study's first masked model. It loads only the tokenizer."""

    def __init__(self, plan: Plan, model: ModelSettings) -> None:
        resources = Resources(model, tokenizer_only=True)
        self.token_ranges, self._pipelines = resources.vocabulary.token_ranges, {}
        for mode in plan.modes:
            goal = replace(plan.settings(mode), guide=False, exemplar=None)  # these need the model's weights
            context = Context(resources, goal, goal.corpus_index())
            self._pipelines[mode] = Pipeline(context, goal.stages(context))

    def corrupt(self, text: str, mode: Mode, variant: int = 0) -> str:
        """The text without what is masked, and with no sign of where that stood."""
        regions = self._pipelines[mode].plan(Document(Original(text), variant))
        return " ".join(apply_edits(text, [Edit(region.start, region.end, "", "") for region in regions]).split())
