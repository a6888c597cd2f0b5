"""Every command of the command line, with its full name."""

import typer.main

from maskwright.cli import _app


def commands(group=None, name="maskwright"):
    group = group or typer.main.get_command(_app)
    yield name, group
    for word, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{name} {word}")
