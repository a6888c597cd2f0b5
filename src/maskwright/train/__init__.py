"""Training. A command gives `runs.train` a `TrainingSpec`, which builds an `Objective` for `loop.py`."""
