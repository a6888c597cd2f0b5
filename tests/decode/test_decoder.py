import itertools

from tests.decode.scripts import decoder, fixed
from tests.scripted import MASK, Scripted, task


def test_refine_writes_the_weakest_token_again_with_full_context():
    def script(tokens, position):
        return {9: 0.95} if tokens.count(MASK) == 1 else fixed(tokens, position)

    [draft] = decoder(Scripted(script), radius=0, refine=1).decode([task([MASK] * 4)])
    assert ([entry.token for entry in draft.written], draft.passes) == ([1, 2, 9, 4], 2)


def test_neighbours_across_windows_see_each_other():
    def differ_from_neighbours(tokens, position):
        return {next(token for token in (1, 2, 3) if token not in tokens[max(0, position - 1) : position + 2]): 0.9}

    backbone = Scripted(differ_from_neighbours, window=21)
    [draft] = decoder(backbone, radius=1).decode([task([MASK] * 200)])
    assert all(a.token != b.token for a, b in itertools.pairwise(draft.written))
    assert max(len(row) for rows in backbone.passes for row in rows) <= 21
