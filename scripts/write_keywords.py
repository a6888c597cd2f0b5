"""Write src/maskwright/keywords.py from the declared options. `make format` runs this."""

import inspect
from dataclasses import fields
from pathlib import Path

from maskwright.config import decoding, rewrite
from maskwright.config.option import Settings, declared

PATH = Path(__file__).parents[1] / "src" / "maskwright" / "keywords.py"
GROUPS = (
    decoding.OrderSettings,
    decoding.ScoreSettings,
    decoding.DecodeSettings,
    decoding.FillSettings,
    decoding.GenerateSettings,
    rewrite.RewriteSettings,
)
HEADER = '''\
"""The keywords of the writer's methods, for editors and type checkers. `make format` writes this from `config/`."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict
'''


def typed_dict(group):
    base = group.__base__
    name, parent = (kind.__name__.replace("Settings", "Options") for kind in (group, base))
    own = declared(group).keys() - declared(base).keys()
    return class_source(name, "TypedDict" if base is Settings else parent, group, own)


def class_source(name, parent, group, options):
    lines = [f"class {name}({parent}, total=False):"]
    for field in (field for field in fields(group) if not field.kw_only):
        if field.name in options:
            usual = "str | Iterable[str]" if field.type == tuple[str, ...] else inspect.formatannotation(field.type)
            lines.append(f"    {field.name}: {declared(group)[field.name].keyword_type or usual}")
    return "\n".join(lines) + "\n"


def source():
    detect = class_source("DetectOptions", "TypedDict", rewrite.RewriteSettings, ["language", *rewrite.DETECT_OPTIONS])
    return "\n\n".join([HEADER, *map(typed_dict, GROUPS), detect])


if __name__ == "__main__":
    PATH.write_text(source(), encoding="utf-8")
