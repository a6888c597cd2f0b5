"""Benchmarks, grouped by what they measure. README.md lists their commands."""
