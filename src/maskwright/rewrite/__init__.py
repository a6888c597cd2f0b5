"""The rewriting pipeline, the parts of its stages, and the goals that choose among them."""
