"""Accuracy and speed of `score` and `harness`."""
