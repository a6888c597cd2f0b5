"""Benchmarks of `synth --goal new`."""
