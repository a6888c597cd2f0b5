import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.sentences import plain_sentences, sentences_of

WRAPPED = "The parcel that you sent at the start of last week has\nstill not reached our office."
PIECES = ["It ran", "it", ".", "? ", " ", "\n", "\r\n", "<p>", "- ", "A: ", "。", "😀", WRAPPED]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee met J. R. Smith, e.g. Tom's uncle.", "He said so.", "Was it 3.5 km?", '"Never."', "1921 was wet."],
        ["It is tokenised .", "So is this ."],
        ["今天很好。", "我们去公园！"],
    ],
)
def test_sentences(sentences):
    assert sentences_of(" ".join(sentences)) == sentences


@given(st.text('Ab.!? "。', max_size=40))
def test_splitting_loses_no_letter(text):
    assert list(filter(str.isalpha, "".join(sentences_of(text)))) == list(filter(str.isalpha, text))


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("It broke. Can Dr. Lee mend it?", ["It broke.", "Can Dr. Lee mend it?"]),
        ("it broke. can you mend it", ["it broke.", "can you mend it"]),
        ("It holds 3 l. of water.", ["It holds 3 l. of water."]),
        ("Dear all\r\n\r\n  We are closed.  ", ["Dear all", "We are closed."]),
        (f"{WRAPPED} Why?", [WRAPPED, "Why?"]),
        ("# Our plan\n- Buy milk\n2. Go home.\n> - [x] Call us", ["Our plan", "Buy milk", "Go home.", "Call us"]),
        ("Agent: How can I help?\nPAST HISTORY: None known.", ["How can I help?", "None known."]),
        ("<p>It broke.</p><p>We left.</p>", ["It broke.", "We left."]),
        ("It was <b>very</b> late. It was *so* dark. We left.", ["We left."]),
        ("| a cell | another |\nSee [the guide](guide.md).\nName   Age", []),
        ("we won 🎉👍🏽 #cup", ["we won"]),
        ("-5 is the low today", ["-5 is the low today"]),
        ("今天很好。我们去公园！", ["今天很好。", "我们去公园！"]),
        ("12.5\n---\n", []),
    ],
)
def test_a_plain_sentence_leaves_its_markup_out(text, sentences):
    assert [text[start:end] for start, end in plain_sentences(text)] == sentences


@given(st.lists(st.sampled_from(PIECES)))
def test_plain_sentences_are_in_order_and_have_no_space_around_them(pieces):
    text, last = "".join(pieces), 0
    for start, end in plain_sentences(text):
        assert last <= start < end
        assert text[start:end] == text[start:end].strip()
        last = end
