"""Metrics of texts and predictions, with confidence intervals."""
