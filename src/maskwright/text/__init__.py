"""Words, languages, labels, blanks and edits. No torch."""
