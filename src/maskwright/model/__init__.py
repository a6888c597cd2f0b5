"""Loading, precision, packing and caches: all that differs between models and machines."""
