"""The goal `train`: new mentions and bold new contexts, kept only where a teacher confirms or can set the label."""

from dataclasses import replace
from functools import partial

from maskwright.rewrite.detect import Detector
from maskwright.rewrite.pipeline import Context, Goal, Round
from maskwright.rewrite.substitution import plan_mentions, swap_mentions
from maskwright.rewrite.teaching.bold import RATE_SHARES, BoldFiller, plan_bold
from maskwright.rewrite.teaching.check import judge, label_texts
from maskwright.rewrite.teaching.inventing import invent_mentions
from maskwright.rewrite.teaching.mixing import MentionMixer
from maskwright.rewrite.teaching.teacher import Teacher
from maskwright.rewrite.verify import drop_leading_formula, drop_unsafe_edits
from maskwright.text.tagging import span_labels

_PICKER = {"temperature": 1.0, "top_p": 0.9, "novelty": 0.97}


def build(context: Context) -> Goal:
    teacher, rounds = Teacher(context), []
    if teacher.tag and context.index.swaps:
        for label, mentions in invent_mentions(context, teacher).items():
            context.index.mentions.extend(label, mentions)
        mixer = MentionMixer(context, teacher.tagged_rows)
        rounds.append(Round(plan=[plan_mentions], infill=[partial(swap_mentions, context, mixer)]))
    # Function words stay, so that the text keeps its grammar however many of the others change.
    context = replace(context, settings=replace(context.settings, keep=(*context.settings.keep, "stopwords")))
    detector = Detector(context)
    rows = teacher.classed_rows or [(text, span_labels(spans)) for text, spans in teacher.tagged_rows]
    picker = _PICKER | {"words": context.resources.replacements.words}
    new_words = Round(
        detect=detector,
        plan=[partial(plan_bold, context)],
        infill=[BoldFiller(context, rows)],
        verify=[drop_leading_formula, partial(drop_unsafe_edits, context, detector)],
    )
    check = Round(plan=[], infill=[], verify=[partial(judge, teacher, bool(context.settings.relabel))])
    return Goal(
        [*rounds, new_words, check],
        [picker] * len(RATE_SHARES),
        models={"teacher": teacher.models, "teacher_scores": teacher.scores},
        label_texts=partial(label_texts, teacher),
    )
