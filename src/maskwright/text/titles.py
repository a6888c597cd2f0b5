"""The titles that stand before a person's name, such as "Dr" and "Judge"."""

from typing import NamedTuple

import regex


class Title(NamedTuple):
    is_sure: bool = False  # it is never an ordinary word, so any word after it is a name
    # The first names that a surrogate after it is drawn from: "male", "female" or "first" for any. A name that stands
    # alone after such a title is a surname. Changing these changes the surrogates that a stored key gives.
    first_names: str = ""


_ALSO_WORDS = """
sir dame lady lord madam madame monsieur professor sr senor senora dott rev reverend fr rabbi imam judge justice sgt
sergeant lt lieutenant capt captain col officer constable detective nurse doctor
"""
TITLES = {
    **dict.fromkeys(["mr", "herr"], Title(True, "male")),
    **dict.fromkeys(["mrs", "frau"], Title(True, "female")),
    **dict.fromkeys(["ms", "miss"], Title(False, "female")),
    **dict.fromkeys(["dr", "prof"], Title(True, "first")),
    **dict.fromkeys(["mx", "drs", "mme", "mlle", "sra", "srta"], Title(True)),
    **dict.fromkeys(_ALSO_WORDS.split(), Title()),
}
SURE_TITLES = frozenset(word for word, title in TITLES.items() if title.is_sure)

# A pattern for the titles that are nearly always followed by a name, with a capital.
USUAL_TITLE = "|".join(word.capitalize() for word, title in TITLES.items() if title.is_sure or title.first_names)
# These two are matched backwards, from the start of a word. The full stop of an abbreviation ends no sentence.
TITLE_BEFORE = regex.compile(rf"(?ir)\b({USUAL_TITLE})\.? ")
ABBREVIATION_BEFORE = regex.compile(rf"(?r)\b(?:{USUAL_TITLE}|St|Mt|\p{{Lu}})\. *")
