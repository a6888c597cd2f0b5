"""`train task`: the fine-tuning that judges an encoder."""
