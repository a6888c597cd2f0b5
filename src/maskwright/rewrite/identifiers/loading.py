"""The detector that the settings name."""

import warnings

from maskwright.config.rewrite import DEFAULT_DETECTORS, RewriteSettings, check_hidden_labels
from maskwright.errors import MaskwrightWarning, ModelError
from maskwright.model.resources import Resources
from maskwright.rewrite.identifiers.finder import IdentifierFinder


def load_finder(resources: Resources, settings: RewriteSettings) -> IdentifierFinder:
    """A tagger that cannot be loaded is an error, since far fewer names are found without one."""
    if settings.detector == "none":
        return IdentifierFinder(settings, None)
    if settings.detector == "auto" and settings.language != "en":
        warnings.warn(
            f"The default detector was trained on English, and has not been measured on {settings.language!r}. "
            "Name a model for that language with --detector, and review what `detect` finds.",
            MaskwrightWarning,
            stacklevel=2,
        )
    name = DEFAULT_DETECTORS[settings.language] if settings.detector == "auto" else settings.detector
    try:
        tagger = resources.entity_finder(name, exact=False)
    except ModelError as error:
        raise ModelError(f"{error} To use rules and word lists alone, pass --detector none.") from error
    check_hidden_labels(settings.hide, tagger.labels)
    return IdentifierFinder(settings, tagger)
