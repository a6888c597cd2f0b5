"""`maskwright play`."""

import webbrowser
from typing import Annotated, Any

from maskwright.checks import check_integer
from maskwright.cli import display, groups
from maskwright.cli.options import MODEL, Speed, flag, settings_of
from maskwright.errors import require
from maskwright.settings import DEFAULT_FLUENCY_MODEL, ModelSettings


@groups.taking(groups.loading)
def play(
    port: Annotated[int, flag(None, "The port on this machine; 0 takes any that is free.")] = 7860,
    browser: Annotated[bool, flag(None, "Open the page in a browser.")] = True,
    fluency_model: Annotated[str, flag(MODEL, "The causal model of a report's perplexity.")] = DEFAULT_FLUENCY_MODEL,
    speed: Speed = None,
    **flags: Any,
) -> None:
    """Try it all on a page that only this machine can reach.

    Example: maskwright play --port 8000
    """
    from maskwright.integrations.play.listening import listening, private_environment
    from maskwright.study.reports import ReportSettings

    model = settings_of(ModelSettings, flags | {"speed": speed})
    reporting = ReportSettings(fluency_model=fluency_model)
    with listening(check_integer("port", port, 0, 65535)) as listener, private_environment() as folder:
        require("gradio", "The playground", "play")
        with display.progress() as progress:
            progress("loading", 0, 0)
            from maskwright.integrations.play.desk import Desk
            from maskwright.integrations.play.server import serve

            desk = Desk(model, reporting, folder)

        def announce(address: str) -> None:
            display.say(f"The playground is at {address}. Ctrl-C stops it, and deletes what it was given and made.")
            if browser:
                webbrowser.open(address)

        serve(desk, listener, announce)
