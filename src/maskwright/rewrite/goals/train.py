"""The goal `train`: new mentions and bold new contexts, kept only where a teacher confirms or can set the label."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from maskwright.config.checks import model_name
from maskwright.config.model import ModelSettings
from maskwright.config.option import option
from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import InputError, OptionError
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
    """Bold variants to train a model on, which a teacher labels."""

    name, has_teacher, file_options = "train", True, ("unlabelled",)

    teacher: str = option(
        "auto",
        "The encoder that the teacher is fitted on, or a model from `train task`: a name, a folder or auto.",
        model_name,
        keyword_type="str | os.PathLike[str]",
    )
    relabel: bool = option(True, "Let the teacher give a variant another class. With --per-class it never does.")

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
        from maskwright.rewrite.analysis import Analyser
        from maskwright.rewrite.pipeline import Round, Stages
        from maskwright.rewrite.substitution import substitution_rounds
        from maskwright.rewrite.teaching.bold import RATE_SHARES, BoldFiller, plan_bold
        from maskwright.rewrite.teaching.check import judge, label_texts
        from maskwright.rewrite.teaching.inventing import invent_mentions
        from maskwright.rewrite.teaching.mixing import MentionMixer
        from maskwright.rewrite.teaching.teacher import Teacher
        from maskwright.rewrite.verify import drop_leading_formula, drop_unsafe_edits
        from maskwright.text.words import Phrases

        index, rounds = context.index, []
        assert isinstance(index, TeachingIndex)
        masked_model = context.resources.settings.model
        teacher = Teacher(context.resources, self.teacher, self.language, index.labelled, index.tagged, masked_model)
        teacher.warn_if_weak()
        if teacher.tag and index.swaps:
            forbidden = Phrases(set(self.avoid) - index.known_mentions)  # not even as part of a new mention
            for label, mentions in invent_mentions(context, teacher, forbidden).items():
                index.mentions.extend(label, mentions)
            mixer = MentionMixer(index.mentions, forbidden, self.language, teacher.tagged_rows)
            rounds = substitution_rounds(context, mixer)
        # Function words stay, so that the text keeps its grammar however many of the others change.
        context = replace(context, settings=replace(self, keep=(*self.keep, "stopwords")))
        analyser = Analyser(context)
        rows = teacher.classed_rows or [(text, span_labels(spans)) for text, spans in teacher.tagged_rows]
        new_words = Round(
            analyse=analyser,
            plan=[partial(plan_bold, context)],
            infill=[BoldFiller(context, rows)],
            verify=[drop_leading_formula, partial(drop_unsafe_edits, context, analyser)],
        )
        return Stages(
            [*rounds, new_words, Round(verify=[partial(judge, teacher, self.relabel)])],
            attempts=[_PICKER | {"words": context.resources.replacements.words}] * len(RATE_SHARES),
            models={"teacher": teacher.models, "teacher_scores": teacher.scores},
            label_texts=partial(label_texts, teacher),
        )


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
