"""The link stage: an identifier that is found once is looked for in all its forms, throughout the corpus."""
