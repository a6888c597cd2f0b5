"""Each pretraining objective: what it hides, and what it learns from."""

import numpy as np
import pytest
import torch

from maskwright.config.model import ModelSettings
from maskwright.config.pretraining import OBJECTIVES, PretrainSettings
from maskwright.train.objective import IGNORED
from maskwright.train.pretraining.models import existing_encoder, new_encoder
from maskwright.train.pretraining.objectives import OBJECTIVE_CLASSES, _sample_tokens
from maskwright.train.seeding import seeded
from tests import tiny
from tests.files import documents

LENGTH = 34


@pytest.fixture
def objective_of(folder_of):
    def make(name, family="modernbert", length=LENGTH):
        settings = PretrainSettings.sized({"objective": name, "sequence_length": length}, folder_of(family))
        with seeded(0):
            model = existing_encoder(ModelSettings(model=folder_of(family)))
            assert model.config.num_hidden_layers >= 2
            objective = OBJECTIVE_CLASSES[name](model, tiny.FAMILIES[family](), settings)
        objective.model.eval()
        return objective

    return make


def item_for(objective):
    return np.array(objective.vocabulary.encode(documents(1, 40)[0])[: objective.length + objective.lookahead])


def predictions(objective, item, seed=0):
    """The example, and all that the model predicts from it: a row of logits for each label, and any other scores."""
    example, seen = objective.example(item, np.random.default_rng(seed)), []
    model = objective.model
    heads = [getattr(model, "generator", model).get_output_embeddings()]
    heads += [getattr(model, name) for name in ("classifier", "order") if hasattr(model, name)]
    hooks = [head.register_forward_hook(lambda _, __, output: seen.append(output[0])) for head in heads]
    with torch.no_grad():
        objective.loss(model, objective.collate([example]))
    for hook in hooks:
        hook.remove()
    return example, sorted(seen, key=lambda scores: -scores.shape[-1])


def changed(objective, item, place):
    other = item.copy()
    other[place] = objective.vocabulary.encode(" music")[0]
    return other


def labels_of(example):
    labels = np.concatenate([example["labels"], example.get("backward_labels", [])])
    return labels[labels != IGNORED]


@pytest.mark.parametrize(
    ("name", "family"),
    # The other families differ in how they take an attention mask and positions, and `permutation` gives both.
    [
        *((name, "modernbert") for name in OBJECTIVES),
        ("permutation", "roberta"),
        ("permutation", "distilbert"),
        ("electra", "roberta"),
        ("sop", "distilbert"),
    ],
)
def test_no_objective_sees_its_answer(objective_of, name, family):
    objective = objective_of(name, family)
    item, hidden, affected = item_for(objective), 0, 0
    example, (logits, *others) = predictions(objective, item)
    for place in range(0, len(item)):
        if objective.vocabulary.spellings[item[place]] == ".":  # sop would then cut the text elsewhere
            continue
        other, (other_logits, *other_others) = predictions(objective, changed(objective, item, place))
        asked = labels_of(example) != labels_of(other)
        masks_it = np.array_equal(example["input_ids"], other["input_ids"])
        if asked.any() and (masks_it or name not in ("mlm", "sop")):  # BERT shows a tenth of its answers on purpose
            assert torch.equal(logits[asked], other_logits[asked]), place
            assert all(map(torch.equal, others, other_others))
            hidden += 1
        affected += not torch.equal(logits, other_logits)
    assert hidden >= 2
    assert affected >= 5


@pytest.mark.parametrize("name", ["unidir", "bidir"])
def test_a_pass_sees_one_side_only(objective_of, name):
    objective = objective_of(name)
    item = item_for(objective)
    moved = (predictions(objective, item)[1][0] != predictions(objective, changed(objective, item, 10))[1][0]).any(1)
    after, before = ([compare(place, 10) for place in range(len(item))] for compare in (int.__gt__, int.__lt__))
    assert moved.tolist() == after + before * (name == "bidir")


def test_a_permutation_target_is_seen_only_by_later_targets(objective_of):
    objective = objective_of("permutation")
    item = item_for(objective)
    example, (logits,) = predictions(objective, item)
    targets = example["positions"][example["is_query"]] - 1
    assert len(targets) == round(len(item) / 6)
    for turn, place in enumerate(targets):
        moved = (logits != predictions(objective, changed(objective, item, place))[1][0]).any(1)
        assert moved.tolist() == [later > turn for later in range(len(targets))]


def test_the_gemlm_prefix_cannot_see_the_suffix(objective_of):
    objective = objective_of("gemlm")
    item, checked = item_for(objective), 0
    for seed in range(8):
        example, (logits,) = predictions(objective, item, seed)
        in_prefix = example["in_prefix"][example["labels"] != IGNORED]
        for place in np.flatnonzero((example["labels"] == IGNORED) & ~example["in_prefix"])[:-1][:2] - 1:
            moved = (logits != predictions(objective, changed(objective, item, place), seed)[1][0]).any(1)
            assert moved.tolist() == (~in_prefix).tolist()
            checked += in_prefix.any()
    assert checked >= 4


def test_gemlm_rates_follow_the_paper(objective_of):
    objective, draw, rates = objective_of("gemlm", length=128), np.random.default_rng(0), []
    item = item_for(objective)
    for _ in range(4000):
        example = objective.example(item, draw)
        masked, in_prefix = example["labels"][1:-1] != IGNORED, example["in_prefix"][1:-1]
        assert masked[~in_prefix].any()
        assert (example["input_ids"][1:-1][masked] == objective.vocabulary.mask_id).all()
        if 30 < in_prefix.sum() < 96:
            rates.append((masked[~in_prefix].mean(), masked[in_prefix].mean()))
    suffix, prefix = np.array(rates).T
    assert len(rates) / 4000 == pytest.approx(65 / 126, abs=0.03)
    assert np.quantile(suffix, [0.1, 0.3, 0.5, 0.7, 0.9]) == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9], abs=0.04)
    assert np.polyfit(suffix, prefix, 1) == pytest.approx([-0.2, 0.3], abs=0.01)
    assert np.abs(prefix - (0.3 - 0.2 * suffix)).max() < 0.05


def test_electra_labels_a_token_replaced_only_if_it_differs(objective_of):
    objective = objective_of("electra")
    token = objective.vocabulary.encode(" music")[0]
    objective.model.generator.decoder.bias.data[token] = 100
    objective.model.classifier.weight.data[:], objective.model.classifier.bias.data[:] = 0, -50  # "none is replaced"
    for item, replaced in ((np.full(32, token), 0), (item_for(objective), 5)):
        batch = objective.collate([objective.example(item, np.random.default_rng(0))])
        assert objective.loss(objective.model, batch)["detection"].item() == pytest.approx(
            50 * replaced / LENGTH, abs=1e-4
        )


def test_electra_samples_follow_the_generator_and_are_robust_to_rounding():
    chances = torch.tensor([0.7, 0.2, 0.1])
    drawn = _sample_tokens(chances.log().expand(4000, 3), [0, 1], [1000, 3000])
    assert (drawn.bincount() / 4000).tolist() == pytest.approx(chances.tolist(), abs=0.02)
    logits, rounding = torch.randn(2, 100, 50_000, generator=torch.Generator().manual_seed(0))
    assert torch.equal(_sample_tokens(logits, [0], [100]), _sample_tokens(logits + 1e-4 * rounding, [0], [100]))


def test_only_the_sentences_reveal_the_sop_order(objective_of):
    objective, orders = objective_of("sop", length=48), []
    tokens, steps = objective.vocabulary.encode(documents(1, 40)[0]), ["One", "Two", "Three", "Hundred"]
    for seed in range(60):
        example = objective.example(np.array(tokens[seed : seed + 92]), np.random.default_rng(seed))
        whole = np.where(example["labels"] == IGNORED, example["input_ids"], example["labels"])
        first, second = (part.split() for part in objective.tokenizer.decode(whole[1:-1]).split("</s>"))
        assert (len(whole), first[0] in steps, second[0] in steps, first[-1]) == (48, True, True, "today.")
        orders.append(example["order"][0])
        assert orders[-1] or steps.index(second[0]) == (steps.index(first[-8]) + 1) % 4
    assert 20 < sum(orders) < 40


@pytest.mark.parametrize(("size", "millions"), [("124m", 124), ("352m", 352)])
def test_the_large_sizes_have_the_published_parameter_counts(size, millions):
    with torch.device("meta"):
        model = new_encoder(PretrainSettings.sized({"size": size}), tiny.byte_level())
    assert model.num_parameters() == pytest.approx(millions * 1e6, rel=0.01)


def test_a_tiny_model_starts_with_one_head_on_each_neighbour():
    with seeded(0):
        model = new_encoder(PretrainSettings.sized({"size": "tiny"}), tiny.byte_level())
    model.set_attn_implementation("eager")
    masks = torch.full((1, 20), tiny.byte_level().mask_token_id)
    attention = model(masks, output_attentions=True).attentions[0][0]
    offsets = attention.argmax(-1)[:, 1:-1] - torch.arange(1, 19)
    assert sorted(sorted(set(head)) for head in offsets.tolist()) == [[-1], [1]]
