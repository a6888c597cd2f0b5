"""Adjacent slots that are filled in one pass often take the same token. This tells such repeats from real ones."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise

_REPEAT_SHARE = 0.01  # of a token's uses, for its repeats to count as real; a typo like "the the" is rarer


def repeated_tokens(tokens: Sequence[int]) -> list[int]:
    return [token for token, following in pairwise(tokens) if token == following]


def often_doubled(texts: Iterable[Sequence[int]]) -> list[int]:
    uses, repeats = Counter[int](), Counter[int]()
    for tokens in texts:
        uses.update(tokens)
        repeats.update(repeated_tokens(tokens))
    return sorted(token for token, count in repeats.items() if count >= _REPEAT_SHARE * uses[token])


def drop_repeats(tokens: Sequence[int], may_repeat: Container[int], shortest: int) -> list[int]:
    """Drop each token that repeats the one before it, but leave at least `shortest` tokens."""
    repeats = [i for i in range(1, len(tokens)) if tokens[i] == tokens[i - 1] and tokens[i] not in may_repeat]
    dropped = set(repeats[: max(0, len(tokens) - shortest)])
    return [token for i, token in enumerate(tokens) if i not in dropped]
