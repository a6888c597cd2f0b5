"""The goal `share`: surrogates for the identifiers, a paraphrase of the rest, and no long run of the original."""

from dataclasses import replace

from maskwright.rewrite.goals import paraphrase
from maskwright.rewrite.paraphrasing.runs import run_breaking_round
from maskwright.rewrite.pipeline import Context, Goal


def build(context: Context) -> Goal:
    goal = paraphrase.build(context)
    return replace(goal, rounds=[*goal.rounds, run_breaking_round(context)])
