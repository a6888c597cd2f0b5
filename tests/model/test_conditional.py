import pytest
import torch
import transformers

from maskwright.model.conditional import conditional_forward

FAMILIES = ["bert", "roberta", "modernbert", "distilbert"]


@pytest.mark.parametrize("family", FAMILIES)
def test_changing_the_target_changes_no_source_state(folder_of, family):
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder_of(family))
    tokens = torch.arange(10, 40).repeat(3, 1)
    tokens[1, 20], tokens[2, 19] = 50, 50  # the first of the target, and the last of the source
    in_source, everywhere = (torch.arange(30) < 20).expand(3, -1), torch.ones_like(tokens)
    logits, summaries = conditional_forward(model, tokens, everywhere, in_source, everywhere.nonzero(as_tuple=True))
    moved = (logits.view(3, 30, -1) - logits.view(3, 30, -1)[0]).abs().amax(2) > 1e-5
    assert moved[1].tolist() == [False] * 20 + [True] * 10
    assert moved[2].all()
    assert torch.allclose(summaries[0], summaries[1], atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_target_and_its_twin_get_what_each_gets_alone(folder_of, family):
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder_of(family))
    source, first, second, padding = torch.arange(10, 150).split([70, 25, 25, 20])

    def logits(*targets, padded=0):
        tokens = torch.cat([source, *targets, padding[:padded]])[None]
        place, end = torch.arange(tokens.shape[1])[None], 70 + 25 * len(targets)
        where, twin = ((place >= 70) & (place < end)).nonzero(as_tuple=True), ((place >= 95) & (place < end)).long()
        return conditional_forward(model, tokens, place < end, place < 70, where, twin)[0]

    assert torch.allclose(logits(first, second, padded=20), torch.cat([logits(first), logits(second)]), atol=1e-4)
