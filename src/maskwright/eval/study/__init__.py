"""`study`: a grid of corpora, models and masking modes."""
