"""The goal `new`: train a writer on a corpus, sample rows from it, and filter them."""
