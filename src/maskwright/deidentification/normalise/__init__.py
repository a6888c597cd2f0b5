"""The normalise stage: the plain reading of a text, which the other stages work on, with a map to the original.

Each other file here undoes one way of spelling. `layers.py` has what they share, and `reading.py` applies them.
"""

from maskwright.deidentification.normalise.json_syntax import has_only_words
from maskwright.deidentification.normalise.layers import LABEL
from maskwright.deidentification.normalise.reading import MAX_NESTING, PlainText

__all__ = ["LABEL", "MAX_NESTING", "PlainText", "has_only_words"]
