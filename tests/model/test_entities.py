import pytest

from maskwright.model import entities
from maskwright.model.entities import EntityFinder
from maskwright.model.loading import load_tagger
from tests import tiny
from tests.files import TEXTS


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "modernbert"])
def test_the_packed_tagger_matches_the_stock_one(tmp_path, family):
    folder, texts = tiny.save_tagger(tmp_path, family, bias=0), [*TEXTS, "", " ".join(TEXTS * 12)]
    finder = EntityFinder(folder, "cpu", False)
    expected = finder.tag(texts, 0)
    finder._logits = entities._PackedTagger(load_tagger(folder)[0], "fp32")
    for actual, stock in zip(finder.tag(texts, 0), expected, strict=True):
        assert [token[:3] for token in actual] == [token[:3] for token in stock]
        assert [token.probability for token in actual] == pytest.approx(
            [token.probability for token in stock], abs=1e-4
        )
    assert expected[-1][-1].end == len(texts[-1])
