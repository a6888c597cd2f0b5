"""spaCy itself loads what is written from its formats."""

import json

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from maskwright import Edit
from maskwright.io.tools.retokenising import Retokenised
from maskwright.text.splice import apply_edits
from tests.files import jsonl, read_jsonl
from tests.io.exports import CHANGE_ALL, FILES, MENTIONS, spans

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
NLP = spacy.blank("en")
OPTIONS = [CHANGE_ALL, {"replace": ["PER", "LOC"], **CHANGE_ALL}]


def parsed(text):
    """Each token's head is the next one."""
    doc = NLP(text)
    words, count = [token.text for token in doc], len(doc)
    parse = {"heads": [min(i + 1, count - 1) for i in range(count)], "deps": ["nmod"] * (count - 1) + ["ROOT"]}
    doc = Doc(NLP.vocab, words, [bool(token.whitespace_) for token in doc], lemmas=words, tags=["X"] * count, **parse)
    doc.ents = [doc.char_span(*span.values()) for span in spans(text)] if text in MENTIONS else []
    doc.spans["sc"], doc.cats = list(doc.ents[:1]), {"visit": 1.0, "post": 0.0}
    return doc


def check(docs):
    known = {mention for own in MENTIONS.values() for mention in own}
    assert len(docs) == 4
    for doc in docs:
        assert doc.text not in MENTIONS
        assert [entity.label_ for entity in doc.ents] == ["PER", "LOC"]
        assert {(entity.text, entity.label_) for entity in doc.ents} <= known
        assert (doc.spans["sc"][0].text, doc.cats["visit"], len(list(doc.sents))) == (doc.ents[0].text, 1, 1)
        assert [token.lemma_ for token in doc] == [token.text for token in doc]


@pytest.mark.parametrize("options", OPTIONS)
def test_documents_as_json(synth, options):
    rows = read_jsonl(synth("in.jsonl", jsonl(parsed(text).to_json() for text in MENTIONS), n=2, **options))
    check([Doc(NLP.vocab).from_json(row, validate=True) for row in rows])


@pytest.mark.parametrize("options", OPTIONS)
def test_a_docbin(synth, options):
    output = synth("in.spacy", DocBin(docs=map(parsed, MENTIONS)).to_bytes(), n=2, **options)
    check(list(DocBin().from_disk(output).get_docs(spacy.blank("en").vocab)))


def test_a_docbin_keeps_which_tokens_are_not_annotated(synth):
    doc = NLP("The old mill in Oslo")
    doc.set_ents([doc.char_span(16, 20, "LOC", kb_id="Q585")], missing=[doc[:2]])
    (new,) = DocBin().from_disk(synth("in.spacy", DocBin(docs=[doc]).to_bytes())).get_docs(NLP.vocab)
    assert ([token.ent_iob_ for token in new], new.ents[0].kb_id_) == (["", "", "O", "O", "B"], "Q585")


def test_training_pairs(synth):
    pairs = json.loads(synth("in.json", FILES["pairs.json"], **CHANGE_ALL).read_text())
    docs = [Example.from_dict(NLP.make_doc(text), annotations).reference for text, annotations in pairs]
    assert [[(entity.text, entity.label_) for entity in doc.ents] for doc in docs] == list(MENTIONS.values())
    assert not {doc.text for doc in docs} & set(MENTIONS)


@settings(max_examples=400)
@given(st.text("ab .-\n", min_size=1, max_size=16), st.data())
def test_after_any_edits_spacy_loads_the_tokens_and_their_tree(text, data):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    words = st.sampled_from(["x", "x y", "x y z"])
    edits = [Edit(start, end, "", data.draw(words)) for start, end in zip(cuts[::2], cuts[1::2], strict=False)]
    old, new = parsed(text).to_json()["tokens"], apply_edits(text, edits)
    doc = Doc(NLP.vocab).from_json({"text": new, "tokens": Retokenised(old, text, edits, new).tokens(old, text, new)})
    assert (doc.text, sum(token.head == token for token in doc)) == (new, 1)
