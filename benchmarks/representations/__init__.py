"""Benchmarks of `train encoder` and `embed`."""
