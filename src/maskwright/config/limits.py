"""The limits on input. Anything past one is refused before the model loads."""

MAX_TEXT_CHARACTERS = 1_000_000
MAX_SENTENCE_CHARACTERS = 1_000  # of an exemplar, and of a text that is rewritten after one
MAX_BLANK_TOKENS = 64
MAX_ROW_BYTES = 16 << 20
MAX_JSON_DEPTH = 100
MAX_VARIANTS = 1_000
MAX_TOP = 100
MAX_STEPS = 1_000
MAX_BEAMS = 100
