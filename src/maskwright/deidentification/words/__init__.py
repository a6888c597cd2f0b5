"""What the stages know about words: dictionaries, lists of names, eponyms and dates."""
