"""Write src/maskwright/keywords.py from the declared options. `make format` runs this."""

import inspect
from dataclasses import fields
from pathlib import Path

from maskwright.config import decoding, model
from maskwright.config.option import declared
from maskwright.deidentification.settings import DeidentifySettings, DetectSettings
from maskwright.rewrite.goals import GOALS

PATH = Path(__file__).parents[1] / "src" / "maskwright" / "keywords.py"
HEADER = '''\
"""The keywords of the functions and methods, for editors and type checkers. `make format` writes this file."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict
'''


def annotations(group, names=None):
    """The type that a caller may pass for each option of a group, or for those that are named."""
    found = {}
    for field in fields(group):
        if field.name in (names or declared(group)):
            usual = "str | Iterable[str]" if field.type == tuple[str, ...] else inspect.formatannotation(field.type)
            found[field.name] = declared(group)[field.name].keyword_type or usual
    return found


def source():
    machine = annotations(model.ModelSettings, model.MACHINE_OPTIONS)
    goals = {name: kind for goal in GOALS.values() for name, kind in annotations(goal).items()}
    groups = {  # each with its parent
        "Order": (annotations(decoding.OrderSettings), None),
        "Score": (annotations(decoding.ScoreSettings), "Order"),
        "Decode": (annotations(decoding.DecodeSettings), "Order"),
        "Fill": (annotations(decoding.FillSettings), "Decode"),
        "Generate": (annotations(decoding.GenerateSettings) | annotations(decoding.LeftToRightSettings), "Fill"),
        "Rewrite": ({"goal": "str", **goals}, "Decode"),
        "Detect": (annotations(DetectSettings) | machine, None),
        "Deidentify": (annotations(DeidentifySettings), "Detect"),
    }
    classes = []
    for name, (options, parent) in groups.items():
        own = [f"    {key}: {kind}\n" for key, kind in options.items() if not parent or key not in groups[parent][0]]
        classes.append(
            f"class {name}Options({f'{parent}Options' if parent else 'TypedDict'}, total=False):\n{''.join(own)}"
        )
    return "\n\n".join([HEADER, *classes])


if __name__ == "__main__":
    PATH.write_text(source(), encoding="utf-8")
