"""Hiding identifiers: finding every form of each, and writing its surrogate. No torch."""
