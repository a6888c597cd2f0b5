"""The goal `train`: whole new texts or new mentions, kept only where a teacher confirms or can set the label."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from maskwright.config.checks import model_name
from maskwright.config.model import DEFAULT_MODELS, ModelSettings
from maskwright.config.option import option
from maskwright.config.rewrite import RewriteSettings
from maskwright.config.training import WRITER_MODULES
from maskwright.errors import InputError, OptionError, require
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.goal import Goal
from maskwright.rewrite.mentions import Mentions
from maskwright.text.classes import MAX_CLASSES, Label, LabelledSample, LabelScheme, Passages
from maskwright.text.tagging import span_labels

if TYPE_CHECKING:
    from maskwright.rewrite.pipeline import Context, Stages

_PICKER = {"temperature": 1.0, "top_p": 0.9, "novelty": 0.97}
_MIN_ROWS = 4


@dataclass(frozen=True)
class Train(Goal):
    """New rows to train a model on, which a teacher labels."""

    name, has_teacher, file_options = "train", True, ("unlabelled",)

    teacher: str = option(
        "auto",
        "The encoder that the teacher is fitted on, or a model from `train task`: a name, a folder or auto.",
        model_name,
        keyword_type="str | os.PathLike[str]",
    )
    relabel: bool = option(True, "Let the teacher give a variant another class. With --per-class it never does.")
    phrases: bool = option(True, "Write whole new texts, where the rows allow it.")

    @classmethod
    def complete(
        cls, options: Mapping[str, Any], model: ModelSettings, labelled: bool, balanced: bool
    ) -> dict[str, Any]:
        if balanced and options.get("relabel"):
            raise OptionError("per_class sets the number of rows in each class, so relabel cannot go with it.")
        return {**options, "relabel": False} if balanced else dict(options)

    @property
    def changes_length(self) -> bool:
        return True

    def corpus_index(self, has_tokens: bool = False) -> "TeachingIndex":
        return TeachingIndex(self, has_tokens)

    def stages(self, context: "Context") -> "Stages":
        from maskwright.rewrite.pipeline import Round, Stages
        from maskwright.rewrite.teaching.check import judge, label_texts
        from maskwright.rewrite.teaching.contexts import RATE_SHARES
        from maskwright.rewrite.teaching.rounds import mention_rounds, text_rounds
        from maskwright.rewrite.teaching.teacher import Teacher

        index, masked_model = context.index, context.resources.settings.model
        assert isinstance(index, TeachingIndex)
        writes_texts = self._writes_texts(index, masked_model)
        for module in WRITER_MODULES if writes_texts else ():
            require(module, "The goal 'train', without --no-phrases,", "train")
        teacher = Teacher(context.resources, self.teacher, self.language, index.labelled, index.tagged, masked_model)
        teacher.warn_if_weak()
        models, writer = {"teacher": teacher.models, "teacher_scores": teacher.scores}, None
        if writes_texts:
            from maskwright.synthesis.variants import variant_writer

            writer = variant_writer(context, teacher)
        mentions = mention_rounds(context, teacher, index.known_mentions) if teacher.tag and index.swaps else []
        return Stages(
            [*mentions, *text_rounds(context, writer), Round(verify=[partial(judge, teacher, self.relabel)])],
            attempts=[_PICKER | {"words": context.resources.replacements.words}] * len(RATE_SHARES),
            models=models | ({"writer": writer.describe()} if writer else {}),
            label_texts=partial(label_texts, teacher),
        )

    def _writes_texts(self, index: "TeachingIndex", masked_model: str) -> bool:
        """Whether to train a writer. From few rows, it learns only classes, and only from the shipped adapter."""
        keeps_words = (self.rate, self.keep) != (Train.rate, Train.keep)
        has_only_classes = not (index.known_mentions or index.has_tokens)
        return self.phrases and not keeps_words and has_only_classes and masked_model == DEFAULT_MODELS["en"]


class TeachingIndex(CorpusIndex):
    """Also keeps the rows with spans for the teacher, and swaps the mentions of every label unless some are named."""

    def __init__(self, settings: RewriteSettings, has_tokens: bool) -> None:
        super().__init__(settings, has_tokens)
        self.mentions = Mentions(settings.replace, settings.mentions, of_any_label=not settings.replace)
        self.tagged, self.known_mentions = LabelledSample(), set[str]()
        self._has_numbered_labels = False

    @property
    def swaps(self) -> bool:
        """Whether mentions are swapped. Numbered tags do not tell how to tag a mention of another length."""
        return super().swaps or not (self.has_tokens and self._has_numbered_labels)

    def add(self, passages: Passages, label: Label = ()) -> None:
        labelled = [(text, span) for text, spans in passages for span in spans if span.label is not None]
        kinds = span_labels(span for _, span in labelled)
        self.tagged.add(passages, kinds or ("",))
        self.known_mentions.update(text[span.start : span.end] for text, span in labelled)
        self._has_numbered_labels |= any(map(str.isdecimal, kinds))
        super().add(passages, label)

    def check(self, where: str) -> None:
        labels = [label for _, label in self.labelled.rows]
        if not labels and not self.known_mentions:
            raise InputError(f"The goal 'train' needs classes or labelled spans to learn from, and {where} has none.")
        if LabelScheme(labels).quantity:
            raise InputError(
                f"The goal 'train' teaches classes and spans, not the quantity in {where}. Use the goal 'paraphrase'."
            )
        if len(classes := {name for label in labels for name in label}) > MAX_CLASSES:
            raise InputError(
                f"The goal 'train' teaches up to {MAX_CLASSES} classes, and {where} has {len(classes):,} or more."
            )
        texts = {passages[0][0] for passages, _ in (self.labelled if labels else self.tagged).rows}
        if len(texts) < _MIN_ROWS:
            raise InputError(
                f"The goal 'train' needs at least {_MIN_ROWS} different labelled texts; {where} has {len(texts)}."
            )
