"""The find stage: named recognizers and a tagger mark the identifiers of one text."""
