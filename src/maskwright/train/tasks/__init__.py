"""`train task`: fine-tune an encoder on a downstream task, and evaluate it."""
