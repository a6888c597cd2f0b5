"""`fill`, `generate` and `score`: from strings to the decode loop and back."""
