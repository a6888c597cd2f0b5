"""Figures from texts, with intervals."""
