"""Benchmarks. Run each as `python -m benchmarks.NAME DATA`; docs/performance.md has the results."""
