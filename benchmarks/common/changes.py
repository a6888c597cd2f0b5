"""How many of a text's words a method changes, and the rate at which it changes a given share."""

import re
from difflib import SequenceMatcher

import numpy as np

from maskwright.eval.metrics.intervals import ratio


def count_changed(old, new):
    """A row of [words removed, all words] for each text. Case, spacing and punctuation are ignored."""
    counts = []
    for pair in zip(old, new, strict=True):
        first, second = (re.findall(r"\w+", text.lower()) for text in pair)
        kept = sum(block.size for block in SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks())
        counts.append([len(first) - kept, len(first)])
    return np.array(counts)


def rewrite_to_share(rewrite, rows, calibration, share):
    """Find a rate that changes this share of the words of the calibration rows. Return the rewrites and that rate."""
    rate = 0.3 * share / ratio(count_changed([row["text"] for row in calibration], rewrite(calibration, 0.3)))
    return rewrite(rows, round(rate, 2)), round(rate, 2)


def percent(counts):
    return 100 * ratio(counts)
