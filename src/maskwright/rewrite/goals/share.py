"""The goal `share`: de-identification, and then a paraphrase."""

from dataclasses import dataclass

from maskwright.deidentification.settings import DeidentifySettings
from maskwright.rewrite.goals.paraphrase import Paraphrase


@dataclass(frozen=True)
class Share(Paraphrase, DeidentifySettings):
    """Surrogates for the identifiers, as deidentify writes them, and then a paraphrase."""

    name = "share"

    max_run: int | None = 7
