"""What stands for a redacted word until the model writes a surrogate, or if it cannot. No torch."""

import random
import re
import string
from collections.abc import Collection

from maskwright.result import Edit
from maskwright.rewrite.document import Original
from maskwright.text.characters import fold
from maskwright.text.words import recase


def placeholder_edits(original: Original, key: int = 0) -> list[Edit]:
    """Edits that hold nothing of the redacted text. A word becomes "xxx", and a number or code is scrambled."""
    draw, codes, edits = random.Random(key), dict[str, str](), []
    for start, end, folded, shape in original.hidden:
        if not shape:
            new = codes[folded] = codes.get(folded) or _scramble(original.text[start:end], original.secrets.words, draw)
        elif shape.script == "CJK" and folded != "某":
            new = "某"
        else:
            new = recase("zzz" if folded == "xxx" else "xxx", shape.case)
        edits.append(Edit(start, end, "", new))
    return edits


def _scramble(code: str, secrets: Collection[str], draw: random.Random) -> str:
    """Random digits for digits and letters for letters. It repeats no number of the code, and is rarely a secret."""
    if not any(map(str.isalnum, code)):
        return "#" if "*" in code else "*"
    alphabets = [
        string.digits if c.isnumeric() else string.ascii_uppercase if c.isupper() else string.ascii_lowercase
        for c in code
    ]
    attempts = 0
    while True:
        new, attempts = "".join(alphabet[int(draw.random() * len(alphabet))] for alphabet in alphabets), attempts + 1
        repeats = fold(new) == fold(code) or any(new[m.start() : m.end()] == m[0] for m in re.finditer(r"\d{2,}", code))
        if not repeats and (attempts > 50 or fold(new) not in secrets):
            return new
