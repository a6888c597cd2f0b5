"""Reads the groups and the labelled samples in training_text, for the scripts that train on them."""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

from maskwright.text.habits import tokenised

TRAINING_TEXT = Path(__file__).parents[1] / "training_text"
SLIP = "~ "
HELD_OUT_ONE_IN = 20
USABLE, DOUBTFUL, UNUSABLE, REPAIR = "+?-="  # the marks of the lines under a source


class Labelled(NamedTuple):
    source: str
    mark: str
    text: str


def read_groups(folder="paraphrases"):
    texts = (path.read_text(encoding="utf-8") for path in sorted((TRAINING_TEXT / folder).glob("*.txt")))
    return [block.splitlines() for text in texts for block in text.strip().split("\n\n")]


def read_labelled():
    return [Labelled(source, line[0], line[2:]) for source, *lines in read_groups("samples") for line in lines]


def is_held_out(source):
    """Chooses by the text, so that every stage holds out the same sources."""
    return zlib.crc32(source.encode()) % HELD_OUT_ONE_IN == 0


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def draw_habit(rng):
    """Returns a function that writes a text as it is or, now and then, as chats and tokenised data sets have it."""
    return rng.choices([str, _in_lower_case, _as_tokens], [87, 8, 5])[0]


def _in_lower_case(text):
    return text.lower().rstrip(".?!")


def _as_tokens(text):
    return tokenised(text.lower())
