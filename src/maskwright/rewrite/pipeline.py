"""The rewriting pipeline: analyse, plan, infill, verify, apply. A goal chooses the parts for these stages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from maskwright.config.decoding import DecodeSettings
from maskwright.config.rewrite import RewriteSettings
from maskwright.decode import loop
from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.step import Policy
from maskwright.decode.task import Backbone, Draft, Task, WrittenToken
from maskwright.deidentification.link.entities import Entities
from maskwright.model.resources import Resources
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.document import Analysis, Document, Region, Verdict
from maskwright.text.seeds import text_key
from maskwright.text.words import Phrases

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

    analyse: Callable[[Document], Analysis] | None = None  # None if `Document.original` tells enough
    plan: Sequence[Callable[[Document], Iterable[Region]]] = ()
    infill: Sequence[Callable[[Sequence[Document], Decoder], None]] = ()  # each adds to `Document.candidates`
    verify: Sequence[Verify] = ()
    is_final: bool = False  # later rounds change nothing in a region that it rewrote, not even the words that it kept


@dataclass(frozen=True)
class Stages:
    """A goal's rounds, and what it asks of the driver that retries."""

    rounds: Sequence[Round]
    attempts: Sequence[Mapping[str, Any]]  # the `Picker` fields for the first attempt, and for each retry
    decoding: DecodeSettings = field(default_factory=DecodeSettings)
    must_change: bool = True  # a variant that equals its source is tried again
    min_difference: float = 0.0  # two variants must differ in this share of the places where either has an edit
    models: Mapping[str, Any] = field(default_factory=dict)  # for the meta file: the other models that it runs
    label_texts: Callable[[Sequence[str]], list[Verdict]] | None = None  # in a goal that has a teacher


@dataclass(frozen=True)
class Context:
    """What a goal builds its parts from."""

    resources: Resources
    settings: RewriteSettings  # the options that all goals have
    index: CorpusIndex
    entities: Entities | None = None  # what is hidden in the corpus
    saved: Saved = unsaved

    @cached_property
    def avoided(self) -> Phrases:
        """The phrases that the model must never write."""
        return Phrases([*self.settings.avoid, *self.index.mentions])


class Pipeline:
    """Takes documents through a goal's stages, once."""

    def __init__(self, context: Context, stages: Stages) -> None:
        self._context, self._stages = context, stages

    def rewrite(self, documents: Sequence[Document], attempt: int = 0) -> None:
        decoder = Decoder.of(self._context.resources.model.backbone, self._stages.decoding)
        decoder = replace(decoder, picker=replace(decoder.picker, **self._stages.attempts[attempt]), run=self._run)
        for round_ in self._stages.rounds:
            for document in documents:
                document.attempt = attempt
                self._analyse_and_plan(round_, document)
            for infill in round_.infill:
                infill(documents, decoder)
            for verify in round_.verify:
                verify(documents)
            for document in documents:
                if round_.is_final:
                    document.finish_regions()
                document.apply(edit for _, edit in document.proposals())

    def plan(self, document: Document) -> list[Region]:
        """The regions that the first round would rewrite."""
        self._analyse_and_plan(self._stages.rounds[0], document)
        return list(document.candidates)

    def _run(self, backbone: Backbone, tasks: Sequence[Task], policy: Policy, picker: Picker) -> list[Draft]:
        """The decode loop, with each batch's result as plain data that can be saved."""

        def decode() -> list[Any]:
            drafts = loop.run(backbone, tasks, policy, picker)
            return [[[(entry.token, entry.log_prob, entry.order) for entry in d.written], d.passes] for d in drafts]

        inputs = [(task.key, task.tokens, [slot.position for slot in task.slots]) for task in tasks]
        return [
            Draft(task, tuple(WrittenToken(*entry) for entry in written), passes)
            for task, (written, passes) in zip(tasks, self._context.saved(inputs, decode), strict=True)
        ]

    def _analyse_and_plan(self, round_: Round, document: Document) -> None:
        # The text already has its surrogates, so the output cannot be used to test a guess at what they hide.
        document.key = text_key(self._context.settings.seed, document.text, document.variant)
        if round_.analyse:
            cache = {} if document.edits else document.original.analyses  # variants of one text share the work
            if round_.analyse not in cache:
                cache[round_.analyse] = round_.analyse(document)
            document.analysis = cache[round_.analyse]
        regions = sorted((region for plan in round_.plan for region in plan(document)), key=lambda region: region.start)
        document.candidates = {region: [] for region in regions}
        document.can_change |= bool(regions)
