"""Training. A command gives `runs.train` a `Recipe`, which builds an `Objective` for the loop in `fitting.py`."""
