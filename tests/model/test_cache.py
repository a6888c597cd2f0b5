import pytest
import torch

import maskwright
from maskwright.model.cache import CacheSettings, RowCache
from maskwright.model.packed import PackedBackbone
from tests.model.reference import ROWS, logits


@pytest.mark.parametrize("family", ["roberta", "modernbert"])
def test_the_cache_is_exact_where_it_recomputes_enough(family, writer_of):
    exact = writer_of(family)._loaded().backbone
    changed = [row.index_fill(0, torch.tensor([0]), 9) for row in ROWS]

    def second_pass(rows, cache_settings):
        cached, memories = (
            PackedBackbone(exact.encoder, exact._frame, exact.mask_id, cache_settings),
            [{} for _ in ROWS],
        )
        logits(cached, memories=memories)
        return logits(cached, rows, memories=memories)

    torch.testing.assert_close(second_pass(ROWS, CacheSettings(0, 1)), logits(exact), atol=2e-4, rtol=0)
    torch.testing.assert_close(second_pass(changed, CacheSettings(100, 1)), logits(exact, changed), atol=2e-4, rtol=0)
    torch.testing.assert_close(second_pass(changed, CacheSettings(0, 0)), logits(exact, changed), atol=2e-4, rtol=0)
    approximate, truth = second_pass(changed, CacheSettings(1, 1)), logits(exact, changed)
    assert 0 < (approximate - truth).abs().mean() < (logits(exact) - truth).abs().mean()


@pytest.mark.parametrize(("length", "most"), [(100, 15), (500, 32)])
def test_a_row_is_recomputed_whole_after_a_share_or_a_count_of_changes(length, most):
    cache, read = RowCache(CacheSettings()), torch.tensor([length - 1])
    rows = [torch.arange(length) < changed for changed in (0, most, most + 1, most + 2)]
    assert [len(cache.positions_to_compute(row, read)) for row in rows] == [length, most + 5, length, 10]


@pytest.mark.parametrize(
    ("options", "cached"),
    [
        ({}, True),
        ({"precision": "fp32"}, True),
        ({"speed": "exact"}, False),
    ],
)
def test_the_cache_is_off_only_when_exact(options, cached, folder_of):
    assert (
        bool(maskwright.load(folder_of("roberta"), device="cpu", **options)._loaded().backbone.cache_settings) == cached
    )
