"""The command `maskwright play`."""

import webbrowser
from typing import Annotated, Any

from maskwright.cli import display
from maskwright.cli.flags import LOADING, SPEED, flag, flags, with_flags
from maskwright.config.checks import check_integer
from maskwright.config.evaluation import ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import require


@with_flags(LOADING, SPEED, flags(ReportSettings, "fluency_model", "judge", "detector"))
def play(
    port: Annotated[int, flag("The port on this machine; 0 takes any that is free.")] = 7860,
    browser: Annotated[bool, flag("Open the page in a browser.")] = True,
    **options: Any,
) -> None:
    """Try it all on a page that only this machine can reach.

    Example: maskwright play --port 8000
    """
    from maskwright.playground.listening import listening, private_environment

    model, reporting = ModelSettings.among(options), ReportSettings.among(options)
    with listening(check_integer("port", port, 0, 65535)) as listener, private_environment() as folder:
        require("gradio", "The playground", "play")
        with display.progress() as progress:
            progress("loading", 0, 0)
            from maskwright.playground.server import serve
            from maskwright.playground.session import Session

            session = Session(model, reporting, folder)

        def announce(address: str) -> None:
            display.say(f"The playground is at {address}. Ctrl-C stops it, and deletes what it was given and made.")
            if browser:
                webbrowser.open(address)

        serve(session, listener, announce)
