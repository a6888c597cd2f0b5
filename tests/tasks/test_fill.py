import math
import re

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from maskwright import InputError
from maskwright.config.decoding import POLICIES
from maskwright.model.vocabulary import Preceding
from tests import tiny
from tests.files import applied
from tests.scripted import scripted_writer

TEXT = "The [MASK] mill [MASK] [MASK] the river and [MASK] old [MASK] [MASK] [MASK] in the garden."


@torch.inference_mode()
def reference_loop(name, text, allowed=None):
    model, tokenizer = (
        transformers.AutoModelForMaskedLM.from_pretrained(name),
        transformers.AutoTokenizer.from_pretrained(name),
    )
    tokens = tokenizer(text.replace(" [MASK]", tokenizer.mask_token), return_tensors="pt")["input_ids"][0]
    masks = (tokens == tokenizer.mask_token_id).nonzero()[:, 0]
    for _ in masks:
        probabilities = model(tokens[None]).logits[0].softmax(-1)
        confidence, best = (probabilities if allowed is None else probabilities * allowed).max(-1)
        position = (confidence * (tokens == tokenizer.mask_token_id)).argmax()
        tokens[position] = best[position]
    return [tokenizer.decode(token).strip() for token in tokens[masks]]


@pytest.mark.parametrize("family", [family for family in tiny.FAMILIES if family != "xlm-roberta"])
def test_serial_matches_the_reference_loop(family, folder_of, writer_of):
    writer = writer_of(family)
    starts_a_word = writer._loaded().vocabulary.fits(Preceding.SPACE)  # a random model does not know where words start
    result = writer.fill(TEXT, policy="serial")
    assert [edit.new for edit in result.edits] == reference_loop(folder_of(family), TEXT, starts_a_word)
    assert result.passes == 7


@pytest.mark.parametrize(
    ("family", "policy"),  # a policy knows no model, so the padded rows of ELECTRA need only one
    [*(("roberta", policy) for policy in POLICIES), ("electra", "spaced")],
)
def test_a_result_does_not_depend_on_its_batch(writer_of, family, policy):
    texts = [TEXT, "A [MASK:1-3] day.", TEXT * 9, "No blank.", "[MASK:4]"]
    options = {"policy": policy, "temperature": 1, "refine": 1}
    together = writer_of(family).fill(texts, **options)
    for text, result in zip(texts, together, strict=True):
        alone = writer_of(family).fill(text, **options)
        assert (alone.text, alone.passes, alone.score) == (
            result.text,
            result.passes,
            pytest.approx(result.score, abs=1e-4),
        )


def test_escaped_blanks_are_text(any_writer):
    result = any_writer.fill(r"Type \[MASK] in the [MASK] box, or \[MASK:3].")
    assert re.fullmatch(r"Type \[MASK\] in the \S+ box, or \[MASK:3\]\.", result.text)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])  # one for each kind of tokenizer
@given(
    parts=st.lists(
        st.one_of(st.text(max_size=12), st.sampled_from(["[MASK]", " [MASK:2] ", "[MASK:1-2]", "[MASK:old|the mill]"]))
    )
)
def test_all_outside_the_blanks_is_kept(writer_of, family, parts):
    text = "".join(parts)
    result = writer_of(family).fill(text)
    assert result.text == applied(text, result.edits)
    assert all(edit.old.lstrip("\\").startswith("[MASK") and edit.new.strip() for edit in result.edits)
    assert not any(re.search(r"##\w|[▁Ġ\ufffd]|\[UNK\]|<unk>", edit.new) for edit in result.edits)


def test_neighbours_are_filled_jointly(any_writer):
    def script(words, position):
        if position == 2:
            return {"green": 0.9} if words[3] == "field" else {"old": 0.4, "green": 0.3}
        return {"field": 0.5}

    assert scripted_writer(any_writer, script).fill("in the [MASK] [MASK] today").text == "in the green field today"


def test_the_shortest_length_does_not_win_for_having_fewer_factors(any_writer):
    def script(words, position):  # the product is 0.49 for two words and 0.5 for one
        return {4: {"old": 0.5}, 5: {("quiet", "green")[position % 2]: 0.7}}.get(len(words), {"the": 0.1})

    result = scripted_writer(any_writer, script).fill("in the [MASK:1-4] field")
    assert (result.text, result.score) == ("in the quiet green field", pytest.approx(math.log(0.7), abs=1e-4))


def test_a_long_option_does_not_win_by_diluting_another_blank(any_writer):
    def script(words, position):
        return {"house": 0.01} if position == 0 else {"old": 0.4, "quiet": 0.2, "green": 0.2, "blue": 0.19}

    assert scripted_writer(any_writer, script).fill("[MASK] is [MASK:quiet green blue|old] today").edits[1].new == "old"


def test_many_choices_are_decided_without_trying_every_combination(writer):
    scripted = scripted_writer(
        writer, lambda words, position: {"green" if words[position - 1] == "the" else "blue": 0.9}
    )
    result = scripted.fill("in the [MASK:blue|old|green] field by a [MASK:blue|old|green] river " * 10, top=3)
    assert result.text == "in the green field by a blue river " * 10
    assert len({other.text for other in result.alternatives}) == 3


def test_top_gives_distinct_results_best_first(any_writer):
    result = any_writer.fill("The [MASK] mill [MASK] past.", top=6)
    scores = [other.score for other in result.alternatives]
    assert len({other.text for other in result.alternatives}) == 6
    assert scores == sorted(scores, reverse=True)
    assert result.text == result.alternatives[0].text
    assert result.score >= any_writer.fill("The [MASK] mill [MASK] past.").score - 1e-5


def test_top_stops_at_the_options_there_are(writer):
    assert {other.text for other in writer.fill("The [MASK:old|blue] mill", top=5).alternatives} == {
        "The old mill",
        "The blue mill",
    }


def test_punctuation_is_set_apart_only_in_a_text_that_does_so(any_writer):
    scripted = scripted_writer(any_writer, lambda *_: {",": 0.6, "and": 0.3})
    assert scripted.fill("old [MASK] green.").text == "old and green."
    assert scripted.fill("old [MASK] green .").text == "old , green ."


def test_an_option_that_the_model_cannot_read_is_refused(writer_of):
    with pytest.raises(InputError, match="cannot read the option"):
        writer_of("bert").fill("A [MASK:old|🙂] day.")
