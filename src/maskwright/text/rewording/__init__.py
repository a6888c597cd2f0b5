"""Small English rewordings that change no fact: another connective, an added "also", "this" for "the"."""
