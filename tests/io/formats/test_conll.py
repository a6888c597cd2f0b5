"""CoNLL keeps everything but the changed tokens."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.tokens import TaggedSentence
from tests.files import read_jsonl
from tests.io.samples import CHANGE_ALL

CONLL = """-DOCSTART- -X- -X- O

# sent_id = 1
Dear JJ B-NP O
Maria  NNP I-NP B-PER
# SYM I-NP O
#old NN I-NP O

-DOCSTART- -X- -X- O

The DT B-NP O
mill NN I-NP O

# the end
"""


@pytest.mark.parametrize("name", ["in.conll", "train.txt"])
@pytest.mark.parametrize(
    "content",
    [
        CONLL,
        CONLL.replace("\n", "\r\n"),
        re.sub(r"(?m)(?<!^#)(?<=\S) +(?=\S*[A-Z])", "\t", CONLL).replace("# SYM", "#\tSYM"),
    ],
)
def test_conll_keeps_markers_comments_and_columns(synth, name, content):
    assert synth(name, content, rate=0).read_bytes().decode() == content
    old, new = content.splitlines(), synth(name, None, **CHANGE_ALL).read_text().splitlines()
    changed = [(a.split(), b.split()) for a, b in zip(old, new, strict=True) if a != b]
    assert [a[0] for a, _ in changed] == ["Dear", "The", "mill"]
    assert all(a[1:] == b[1:] for a, b in changed)


def test_conll_variants_share_one_document_marker(synth):
    output = synth("in.conll", CONLL, n=2, details=True).read_text()
    assert [output.count(part) for part in ("-DOCSTART-", "# sent_id", "# variant = 1", "# the end")] == [2, 2, 2, 1]
    assert len(read_jsonl(synth("out-in.conll", None, "back.jsonl", rate=0))) == 4


def test_conll_with_numbered_tokens_and_two_layers_of_tags(synth):
    content = "# text = The old mill\n1\tThe\tO\tO\n2\told\tB-ORG\tO\n3\tmill\tO\tB-LOC\n\n"
    comment, first, *rest = synth("in.tsv", content, **CHANGE_ALL).read_text().split("\n")
    assert rest == content.split("\n")[2:]
    assert comment == f"# text = {first.split()[1]} old mill" != "# text = The old mill"


def tags_of(chunks, scheme):
    tags, previous = [], None
    for label, size in chunks:
        prefixes = {
            "BIO": "B" + "I" * (size - 1),
            "IOB1": "IB"[label == previous] + "I" * (size - 1),
            "BIOES": "S" if size == 1 else "B" + "I" * (size - 2) + "E",
        }[scheme]
        tags += [f"{prefix}-{label}" if label else "O" for prefix in prefixes]
        previous = label
    return tags


@given(
    st.lists(st.tuples(st.sampled_from(["", "PER", "creative-work"]), st.integers(1, 3)), min_size=1, max_size=6),
    st.sampled_from(["BIO", "IOB1", "BIOES"]),
    st.data(),
)
def test_every_tag_scheme_gives_its_mentions_and_round_trips(synth, chunks, scheme, data):
    tags = tags_of(chunks, scheme)
    tokens = data.draw(
        st.lists(
            st.sampled_from(["old", "Mill", "#", "#tag", "O", ",", "n't", "é\xa0a"]),
            min_size=len(tags),
            max_size=len(tags),
        )
    )
    sentence = TaggedSentence.of(tokens, tags)
    assert [(s.label, sentence.text[s.start : s.end].count(" ") + 1) for s in sentence.spans] == [
        c for c in chunks if c[0]
    ]

    separator = data.draw(st.sampled_from(" \t"))
    content = "".join(f"{token}{separator}{tag}\n" for token, tag in zip(tokens, tags, strict=True))
    lines = [line.split(separator) for line in synth("in.conll", content, **CHANGE_ALL).read_text().split("\n")[:-2]]
    assert [tag for _, tag in lines] == tags
    assert all(new == old for (new, tag), old in zip(lines, tokens, strict=True) if tag != "O")
    assert read_jsonl(synth("in.conll", None, "out.jsonl", rate=0)) == [{"tokens": tokens, "ner_tags": tags}]
    assert synth("out.jsonl", None, "back.conll", rate=0).read_text() == content.replace(separator, "\t") + "\n"
