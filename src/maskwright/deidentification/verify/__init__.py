"""The verify stage: nothing that is hidden may be left in a finished text, or in the columns beside it."""
