"""Reads the first line of a resume file that an earlier release wrote. Only this module knows how those differ."""

from collections.abc import Mapping
from typing import Any

from maskwright.io.provenance import recorded_settings


def chosen_defaults(header: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a run of version 1 chose by itself, and today's would not. It goes on with them."""
    if header["format_version"] > 1:
        return {}
    settings = recorded_settings(header)
    is_exact = settings["precision"] == "fp32" and settings["speed"] == "exact"
    chosen = {"speed": "exact"} if is_exact else {}
    chosen |= {"goal": "free"} if settings["goal"] == "free" else {}
    return chosen | ({"policy": "mask-predict"} if settings.get("policy") == "mask-predict" else {})


def upgraded(header: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    """A stopped run's description, in the terms of `now`, the description of the run that is to go on with it."""
    before = {**header, "settings": recorded_settings(header)}
    if header["format_version"] == 1 and header.keys() & {"key", "key_check"}:
        before["command"] = "synth"  # no other command had a key
    if header["format_version"] == 1 and before["settings"].get("identifiers_column"):  # it had no detector at all
        before["model"] = header["model"] | {"detector": now.get("model", {}).get("detector")}
    if _went_on_without_checker(header):  # it may go on with the checker, or with --checker none
        before["settings"]["checker"] = now["settings"].get("checker")
        before["model"] = before["model"] | {"checker": now.get("model", {}).get("checker")}
    if _gained_writer(header, now):
        before["model"] = before["model"] | {"writer": now["model"]["writer"]}
    return before


def method_is_gone(header: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """Whether a stopped run wrote its rows in a way that today's run does not."""
    if header["format_version"] > 1:
        return False
    gained_checker = _went_on_without_checker(header) and now["model"].get("checker") != "none"
    hid_less = bool(header.keys() & {"key", "key_check"})
    took_listed_phrases = bool(header["settings"].get("phrases"))
    return hid_less or gained_checker or took_listed_phrases or _gained_writer(header, now)


def _gained_writer(header: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """Version 1 had no model that wrote whole texts."""
    return header["format_version"] == 1 and "writer" in now.get("model", {})


def _went_on_without_checker(header: Mapping[str, Any]) -> bool:
    is_unchecked = header["settings"].get("checker") == "auto" and header["model"].get("checker") == "none"
    return bool(header["format_version"] == 1 and is_unchecked)
