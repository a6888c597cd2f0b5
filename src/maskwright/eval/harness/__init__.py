"""`harness`: lm-eval's tasks on masked and causal models."""
