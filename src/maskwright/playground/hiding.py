"""The controls for hiding identifiers, which three tabs have."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from maskwright.deidentification.settings import RedactSettings
from maskwright.playground.session import Session
from maskwright.rewrite.goals import GOALS
from maskwright.synthesis.settings import New

_UNSET = {"surrogates": RedactSettings.surrogates, "profile": "", "date_order": ""}


def hiding_controls(for_share: bool) -> dict[str, Any]:
    """Returns the controls by the names of their options."""

    def label(name: str) -> str:
        return f"For share: {name.lower()}" if for_share else name

    profiles = [("default", ""), ("safe-harbor", "safe-harbor")]
    orders = [("from the text", ""), ("day first", "dmy"), ("month first", "mdy")]
    return {
        "surrogates": gr.Radio(["realistic", "label"], value=_UNSET["surrogates"], label=label("Surrogates")),
        "profile": gr.Radio(profiles, value="", label=label("Profile")),
        "date_order": gr.Radio(orders, value="", label=label("Order of dates")),
    }


def hiding_options(session: Session, values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the options for hiding that the user has set, in the page or on the command line."""
    detector = {"detector": session.report_settings.detector} if session.report_settings.detector else {}
    return {name: values[name] for name, unset in _UNSET.items() if values[name] != unset} | detector


def finds_identifiers(goal: str) -> bool:
    return goal == New.name or GOALS[goal].takes("detector")
