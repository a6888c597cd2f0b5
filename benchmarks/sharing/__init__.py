"""Benchmarks of `--goal share` and `detect`."""
