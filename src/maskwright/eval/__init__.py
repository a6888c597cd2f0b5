"""Metrics, `report`, `study` and the harness."""
