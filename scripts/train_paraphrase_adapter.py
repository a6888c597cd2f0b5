"""Train an adapter that paraphrases a sentence, on the groups in training_text/paraphrases.

Its source has three columns: the sentence, the edit distance that is wanted, and the share of new words, both in
tenths. A sentence whose clauses only change places has a large distance and few new words. Run it again to resume.
"""

import argparse
import random
from itertools import islice, permutations
from pathlib import Path

from paraphrase_text import SLIP, draw_habit, read_groups, write_rows

import maskwright
from maskwright.rewrite.paraphrasing.facts import changed_fact, share_changed, share_new
from maskwright.rewrite.paraphrasing.paraphraser import CONTROLS, controls

MOST_NEW_WORDS = 0.45  # a small model makes mistakes when it learns from freer pairs
PAIRS_OF_A_GROUP = 4
HELD_OUT_GROUPS = 60


def is_wanted(source, target):
    is_mild = share_changed(source, target) and share_new(source, target) <= MOST_NEW_WORDS
    return is_mild and not target.startswith(SLIP) and not changed_fact(source, target)


def pairs_of(group, rng):
    """Yields ordered pairs of the group's lines. Those with its first line come first, as that is the most natural."""
    pairs = [(source.removeprefix(SLIP), target) for source, target in permutations(group, 2)]
    pairs.sort(key=lambda pair: (group[0] not in pair, rng.random()))
    for source, target in islice((pair for pair in pairs if is_wanted(*pair)), PAIRS_OF_A_GROUP):
        habit, wanted = draw_habit(rng), controls(share_changed(source, target), share_new(source, target))
        yield {"source": habit(source), **wanted, "target": habit(target)}


def write_pairs(path, groups, rng):
    return write_rows(path, (pair for group in groups for pair in pairs_of(group, rng)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the adapter; its pairs are written beside it")
    parser.add_argument("--max-minutes", type=float, help="for a trial; one epoch is trained without it")
    arguments = parser.parse_args()
    output, rng, groups = arguments.output, random.Random(0), read_groups()
    rng.shuffle(groups)
    maskwright.train_generator(
        write_pairs(output.with_suffix(".train.jsonl"), groups[HELD_OUT_GROUPS:], rng),
        output,
        validation=write_pairs(output.with_suffix(".held-out.jsonl"), groups[:HELD_OUT_GROUPS], rng),
        model="maskwright:rows",
        source_column=["source", *CONTROLS],
        adapter=True,
        short_run=True,
        epochs=1,
        max_minutes=arguments.max_minutes,
        batch_size=16,
        learning_rate=1.2e-3,
        max_length=128,
    )
