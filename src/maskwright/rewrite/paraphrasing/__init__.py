"""The parts of the goal `paraphrase`: synonyms, how well they fit, the choice among them, and the check."""
