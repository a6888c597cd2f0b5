"""Quality and speed of `generate`."""
