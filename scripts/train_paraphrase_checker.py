"""Train the adapter `maskwright:checker`, which tells whether a sentence is a usable paraphrase of another.

It starts from the paraphraser, which already knows which words of two such sentences belong together. It first learns
from sound and corrupted pairs of the groups, and then from the paraphraser's labelled samples. Run it again to resume.
"""

import argparse
import json
import random
import shutil
from pathlib import Path

from corruptions import corrupted, words_by_ending
from paraphrase_text import DOUBTFUL, SLIP, UNUSABLE, draw_habit, is_held_out, read_groups, read_labelled, write_rows

import maskwright
from maskwright.config.model import PARAPHRASERS
from maskwright.config.revisions import source_of
from maskwright.model.entailment import USABLE

CORRUPTED_GROUPS = 3000


def row_of(source, text, is_usable, rng):
    habit = draw_habit(rng)
    return {"source": habit(source), "text": habit(text), "label": USABLE if is_usable else "faulty"}


def corrupted_rows(rng):
    """Yields each row with its source as the group has it."""
    groups = [group for group in read_groups() if not any(line.startswith(SLIP) for line in group)]
    vocabulary = words_by_ending(group[0] for group in groups)
    for source, *others in rng.sample(groups, CORRUPTED_GROUPS):
        sound = rng.choice(others)
        if (faulty := corrupted(sound, rng, vocabulary)) not in (source, *others):
            yield source, row_of(source, sound, True, rng)
            yield source, row_of(source, faulty, False, rng)


def labelled_rows(rng):
    for source, mark, text in read_labelled():
        if mark != DOUBTFUL:
            yield source, row_of(source, text, mark != UNUSABLE, rng)


def without_dropout(adapter, folder):
    """Returns a copy of the adapter that trains without dropout, which on a CPU costs more time than it gains."""
    shutil.copytree(source_of(adapter)[0], folder, dirs_exist_ok=True)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0})
    )
    return folder


def train(rows, start, output, **options):
    if not (output / "training.json").exists():
        sides = {False: [], True: []}
        for source, row in rows:
            sides[is_held_out(source)].append(row)
        maskwright.train_task(
            write_rows(output.with_suffix(".train.jsonl"), sides[False]),
            output,
            validation=write_rows(output.with_suffix(".held-out.jsonl"), sides[True]),
            model=start,
            text_column=["source", "text"],
            adapter=True,
            recipe="plain",
            sequence_length=272,
            learning_rate=4e-4,
            **options,
        )
    return output


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the adapter; its first stage and rows go beside it")
    parser.add_argument("--paraphraser", default=PARAPHRASERS["en"], help="the adapter to start from")
    parser.add_argument("--epochs", type=float, default=1.5, help="over the labelled samples")
    arguments = parser.parse_args()
    output = arguments.output.resolve()
    start = without_dropout(arguments.paraphraser, output.with_name(f"{output.name}-start"))
    first = train(corrupted_rows(random.Random(0)), start, output.with_name(f"{output.name}-corrupted"), epochs=1)
    train(labelled_rows(random.Random(0)), first, output, epochs=arguments.epochs)
