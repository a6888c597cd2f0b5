"""Finds the identifiers of a corpus, and replaces them. It uses no model that writes.

The five stages are `normalise`, `find`, `link`, `replace` and `verify`. `texts.py` runs them in order on strings, and
is the place to start reading. `words` has the word lists and the dates that several stages use.
"""
