"""Finding the identifiers of a text: by their form, by word lists, and with a tagger."""
