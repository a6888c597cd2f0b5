"""The rewriting pipeline: detect, plan, infill, verify, apply. A goal chooses the parts for these stages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any

from maskwright.config.rewrite import RewriteSettings
from maskwright.decode import loop
from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.step import Policy
from maskwright.decode.task import Backbone, Draft, Task, WrittenToken
from maskwright.model.resources import Resources
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.document import Detection, Document, Region, Verdict
from maskwright.text.seeds import text_key
from maskwright.text.words import Phrases

TRIES_AFTER_A_LEAK = 3  # after that, the text is withheld

Verify = Callable[[Sequence[Document]], None]  # calls `Document.reject`
# Takes a batch's inputs and a function that runs a model on them, and gives its result, which is plain data.
# A resumable job saves that result, so that even one long text resumes part-way.
Saved = Callable[[object, Callable[[], Any]], Any]


def unsaved(inputs: object, compute: Callable[[], Any]) -> Any:
    return compute()


@dataclass(frozen=True, kw_only=True)
class Round:
    """The parts for one trip through the stages. A later round sees only the text that the earlier ones left.

    Infill and verify get a whole batch, so that their models can work on many texts at once.
    """

    detect: Callable[[Document], Detection] | None = None  # None if `Document.original` tells enough
    plan: Sequence[Callable[[Document], Iterable[Region]]]
    infill: Sequence[Callable[[Sequence[Document], Decoder], None]]  # each adds to `Document.candidates`
    verify: Sequence[Verify] = ()


@dataclass(frozen=True)
class Goal:
    rounds: Sequence[Round]
    # The `Picker` fields for the first attempt, and for each retry of a variant that repeats another.
    attempts: Sequence[Mapping[str, Any]]
    # Two variants of a row must differ in this share of the places where either has an edit.
    min_difference: float = 0.0
    models: Mapping[str, Any] = field(default_factory=dict)  # for the meta file: the other models that it runs
    label_texts: Callable[[Sequence[str]], list[Verdict]] | None = None  # in a goal that has a teacher


@dataclass(frozen=True)
class Context:
    """What a goal builds its parts from."""

    resources: Resources
    settings: RewriteSettings
    index: CorpusIndex
    saved: Saved = unsaved

    @cached_property
    def avoided(self) -> Phrases:
        """The phrases that the model must never write."""
        return Phrases([*self.settings.avoid, *self.index.mentions])

    @cached_property
    def forbidden(self) -> Phrases:
        """Those of `avoided` that may not be part of a new mention either."""
        return Phrases(set(self.settings.avoid) - self.index.known_mentions)


class Pipeline:
    """`Writer.rewrite`, `synth`, `study` and the playground all rewrite with this."""

    def __init__(
        self, resources: Resources, settings: RewriteSettings, index: CorpusIndex, saved: Saved = unsaved
    ) -> None:
        self._resources, self._settings, self.index, self._saved = resources, settings, index, saved
        goal = import_module(f"maskwright.rewrite.goals.{settings.goal}")
        self._goal: Goal = goal.build(Context(resources, settings, index, saved))
        self.attempts, self.min_difference = len(self._goal.attempts), self._goal.min_difference
        self.label_texts = self._goal.label_texts

    def describe(self) -> dict[str, Any]:
        """The models' entry in a meta file."""
        return {**self._resources.describe(), **self._goal.models}

    def rewrite(self, documents: Sequence[Document], attempt: int = 0) -> None:
        """Take the documents through every round, and then search each for what is hidden."""
        decoder = Decoder.of(self._resources.model.backbone, self._settings)
        decoder = replace(decoder, picker=replace(decoder.picker, **self._goal.attempts[attempt]), run=self._run)
        for round_ in self._goal.rounds:
            for document in documents:
                document.attempt = attempt
                self._detect_and_plan(round_, document)
            for infill in round_.infill:
                infill(documents, decoder)
            for verify in round_.verify:
                verify(documents)
            for document in documents:
                document.apply()
        for document in documents if self.index.hider else ():
            document.leaks = bool(document.original.row.leaks(document.text))

    def plan(self, document: Document) -> list[Region]:
        """The regions that the first round would rewrite."""
        self._detect_and_plan(self._goal.rounds[0], document)
        return list(document.candidates)

    def _run(self, backbone: Backbone, tasks: Sequence[Task], policy: Policy, picker: Picker) -> list[Draft]:
        """The decode loop, with each batch's result as plain data that can be saved."""

        def decode() -> list[Any]:
            drafts = loop.run(backbone, tasks, policy, picker)
            return [[[(entry.token, entry.log_prob, entry.order) for entry in d.written], d.passes] for d in drafts]

        inputs = [(task.key, task.tokens, [slot.position for slot in task.slots]) for task in tasks]
        return [
            Draft(task, tuple(WrittenToken(*entry) for entry in written), passes)
            for task, (written, passes) in zip(tasks, self._saved(inputs, decode), strict=True)
        ]

    def _detect_and_plan(self, round_: Round, document: Document) -> None:
        # Leave hidden text out of the seed, or the output could be used to test a guess at it.
        seed_text = document.text if document.edits else document.original.row.visible_text(document.original.place)
        document.key = text_key(self._settings.seed, seed_text, document.variant)
        if round_.detect:
            cache = {} if document.edits else document.original.detections  # variants of one text share the work
            if round_.detect not in cache:
                cache[round_.detect] = round_.detect(document)
            document.detection = cache[round_.detect]
        regions = sorted((region for plan in round_.plan for region in plan(document)), key=lambda region: region.start)
        document.candidates = {region: [] for region in regions}
        document.can_change |= bool(regions)
