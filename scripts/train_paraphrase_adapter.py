"""Train an adapter that paraphrases a sentence, on the groups in training_text/paraphrases.

Its source has three columns: the sentence, the edit distance that is wanted, and the share of new words, both in
tenths. A sentence whose clauses only change places has a large distance and few new words. Run it again to resume.
"""

import argparse
import json
import random
from itertools import permutations
from pathlib import Path

import maskwright
from maskwright.rewrite.paraphrasing.facts import changed_fact, share_changed, share_new
from maskwright.rewrite.paraphrasing.paraphraser import CONTROLS, controls
from maskwright.text.habits import tokenised

GROUPS = Path(__file__).parents[1] / "training_text" / "paraphrases"
SLIP = "~ "
MOST_NEW_WORDS = 0.45  # a small model makes mistakes when it learns from freer pairs
MOST_CHANGED_AMONG_LATER_LINES = 0.65  # or most pairs would be those that change the most
HELD_OUT_GROUPS = 60


def read_groups():
    texts = (path.read_text(encoding="utf-8") for path in sorted(GROUPS.glob("*.txt")))
    return [block.splitlines() for text in texts for block in text.strip().split("\n\n")]


def in_lower_case(text):
    return text.lower().rstrip(".?!")


def as_tokens(text):
    return tokenised(text.lower())


def pairs_of(group, rng):
    """Yields ordered pairs of the group's lines that pass the plain checks, some in another habit of writing."""
    for source, target in permutations(group, 2):
        most_changed = 1 if group[0] in (source, target) else MOST_CHANGED_AMONG_LATER_LINES
        source = source.removeprefix(SLIP)
        changed, new = share_changed(source, target), share_new(source, target)
        is_wanted = 0 < changed <= most_changed and new <= MOST_NEW_WORDS
        if is_wanted and not target.startswith(SLIP) and not changed_fact(source, target):
            habit = rng.choices([str, in_lower_case, as_tokens], [87, 8, 5])[0]
            yield {"source": habit(source), **controls(changed, new), "target": habit(target)}


def write_pairs(path, groups, rng):
    lines = (json.dumps(pair) + "\n" for group in groups for pair in pairs_of(group, rng))
    path.write_text("".join(lines), encoding="utf-8")
    return path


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
