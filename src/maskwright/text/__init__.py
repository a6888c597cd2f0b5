"""Words, blanks, what to mask, windows and splicing. No torch."""
