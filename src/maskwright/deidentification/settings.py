"""The options for finding identifiers and for hiding them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import regex

from maskwright.config.checks import choice, model_name, names, path, paths, strings
from maskwright.config.model import DEFAULT_DETECTORS, LanguageSettings
from maskwright.config.option import HIDING, hashed, option, pattern_option
from maskwright.deidentification.labels import (
    ID,
    IDENTIFIER_KINDS,
    LOCATION,
    SECRET,
    STREET_ADDRESS,
    URL,
    USERNAME,
    kind_named,
    kind_of_tag,
    names_label,
)
from maskwright.errors import MaskwrightError, OptionError, quote, require
from maskwright.io.records import read_phrases

SAFE_HARBOR = "safe-harbor"
_INCLUDED_IN = {STREET_ADDRESS: [LOCATION], SECRET: [ID, URL, USERNAME]}  # so that hiding URLs hides their tokens

_hiding = partial(option, panel=HIDING)


def _check_hide(name: str, value: object) -> tuple[str, ...]:
    return tuple(sorted({kind_named(label) or label for label in names()(name, value)}))


@dataclass(frozen=True)
class DetectSettings(LanguageSettings):
    """What counts as an identifier, and which model looks for names."""

    hide: tuple[str, ...] = _hiding(
        (), f"The kinds to hide: {', '.join(IDENTIFIER_KINDS)}.", _check_hide, metavar="LABELS", shown_default="all"
    )
    allow: tuple[str, ...] = _hiding((), "A term that is no identifier. May repeat.", strings, record=hashed)
    allow_file: tuple[str, ...] = _hiding(
        (),
        "A file of such terms, one on each line.",
        paths,
        metavar="FILE",
        keyword_type="str | os.PathLike[str] | Iterable[str | os.PathLike[str]]",
        record=None,
    )
    detector: str = _hiding(
        "auto",
        "The token-classification model that finds names: a name, a folder, auto or none.",
        model_name,
        keyword_type="str | os.PathLike[str]",
    )
    profile: str | None = _hiding(
        None,
        "safe-harbor follows the list in 45 CFR 164.514(b)(2), and certifies nothing. Years, states and ages up to 89 "
        "stay. It writes labels, whatever --surrogates says, since a shifted date still has a day and a month.",
        choice([SAFE_HARBOR]),
        metavar=SAFE_HARBOR,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for module in ("faker", "holidays"):
            require(module, "Finding identifiers", "share")
        if self.profile and self.hide:
            raise OptionError(
                f"The profile {self.profile} hides every kind on its list, and hide would spare some. Leave one out."
            )
        if self.detector == "auto" and self.language not in DEFAULT_DETECTORS:
            raise OptionError(
                f"There is no default detector for language {self.language!r}. "
                "Name a token-classification model with detector (--detector)."
            )
        if self.detector in ("auto", "none"):
            self.check_hidden_labels()
        self._set("allow", (*self.allow, *(term for name in self.allow_file for term in read_phrases(Path(name)))))
        self._set("allow_file", ())

    def check_hidden_labels(self, of_detector: Iterable[str] = ()) -> None:
        """Refuses a label in `hide` that is neither a kind nor the detector's own, since it would hide nothing."""
        known = [*IDENTIFIER_KINDS, *(label for label in of_detector if not kind_named(label))]
        if unknown := [label for label in self.hide if label not in known]:
            raise OptionError(f"hide names {quote(unknown[0])}, which is not a kind. The kinds are {', '.join(known)}.")

    def hides_label(self, label: str) -> bool:
        """Whether findings with this label are hidden. A detector's label of no known kind may be anything, and is."""
        if not self.hide or label in self.hide or (kind := kind_of_tag(label)) is None:
            return True
        return not {kind, *_INCLUDED_IN.get(kind, ())}.isdisjoint(self.hide)


@dataclass(frozen=True)
class RedactSettings(LanguageSettings):
    """What the user marks to be hidden, and what is written in the place of anything hidden."""

    redact: tuple[str, ...] = _hiding((), "Labels of your own spans or tags whose text is hidden.", names())
    redact_regex: tuple["regex.Pattern[str]", ...] = pattern_option(
        "A pattern whose matches are hidden. May repeat.", HIDING
    )
    surrogates: str = _hiding(
        "realistic", "realistic writes a name for a name; label writes [PERSON_1].", choice(["realistic", "label"])
    )
    key_file: str | None = _hiding(
        None,
        "A secret that makes surrogates and date shifts repeatable.",
        path,
        metavar="FILE",
        shown_default="a random key",
        keyword_type="str | os.PathLike[str] | None",
        record=None,
    )
    date_order: str | None = _hiding(
        None,
        "Whether the day or the month comes first in a date such as 03/04/2019.",
        choice(["dmy", "mdy"]),
        metavar="dmy|mdy",
        shown_default="what the corpus shows",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in () if self.hides else ("key_file", "surrogates", "date_order"):
            if getattr(self, name) != getattr(RedactSettings, name):
                raise nothing_hidden(name)
        if self.detection and self.detection.profile:
            self._set("surrogates", "label")
        if self.hides and self.surrogates == "realistic":
            self._require_realistic_surrogates()

    @property
    def detection(self) -> DetectSettings | None:
        """The settings of the detector, or None if only what the user marks is hidden."""
        return None

    @property
    def hides(self) -> bool:
        """Whether any text must be kept out of every output."""
        return bool(self.detection or self.redact or self.redact_regex)

    def redacts(self, label: object) -> bool:
        return any(names_label(name, label) for name in self.redact)

    def _require_realistic_surrogates(self) -> None:
        try:
            for module in ("faker", "holidays", "phonenumbers", "stdnum"):
                require(module, "Writing realistic surrogates", "share")
        except MaskwrightError as error:
            raise MaskwrightError(f"{error}. Or write labels such as [PERSON_1], with --surrogates label.") from None


@dataclass(frozen=True)
class DeidentifySettings(RedactSettings, DetectSettings):
    """The options of `deidentify`, which hides what the detector finds and what the user marks."""

    @property
    def detection(self) -> DetectSettings:
        return self


def nothing_hidden(name: str) -> OptionError:
    """The error for an option about hiding, in a run that hides nothing."""
    return OptionError(f"{name} is only for goal 'share' or redact. Pass --goal share, or leave it out.")
