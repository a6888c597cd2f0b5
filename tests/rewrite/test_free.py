import itertools
import re
import warnings

import pytest
import regex
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright import InputError, MaskwrightWarning, ModelError, OptionError, Span
from maskwright.decode.decoder import Decoder
from maskwright.model.linear import int8_runs
from maskwright.text.languages import get_language
from maskwright.text.words import kinds_of
from tests import tiny
from tests.files import TEXTS, applied
from tests.scripted import scripted_writer

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")

AWKWARD = [
    "\u0301",
    "\u200d",
    "\r\n",
    "\ud800",
    "[MASK]",
    "<mask>",
    "'s",
    "n't",
    "ß",
    "İ",
    "\xa0",
    "\0",
    "5 mg",
    "🇳🇴",
    "今天",
]
texts = st.lists(
    st.one_of(st.text(max_size=6), st.sampled_from([" ", " The ", " mill", " old ", *AWKWARD])), max_size=20
).map("".join)
ALL = {"rate": 1, "novelty": 1}


@pytest.fixture
def one_attempt(monkeypatch):
    """Shows what the model first writes. Otherwise a text that stays as it was is tried again."""
    monkeypatch.setattr("maskwright.rewrite.goals.free._RETRY_TEMPERATURES", ())


def olds(result):
    return [edit.old for edit in result.edits]


@given(texts, st.sampled_from(["word", "token"]))
def test_rate_0_returns_the_input(any_writer, text, unit):
    assert any_writer.rewrite(text, rate=0, unit=unit, goal="free") == maskwright.Result(text)


@given(texts, st.sampled_from(["word", "token"]), st.sampled_from(["none", "punctuation,numbers"]), st.data())
def test_edits_give_the_text_and_spans_keep_theirs(any_writer, text, unit, keep, data):
    offsets = st.integers(0, len(text))
    spans = [
        Span(*sorted(pair), i) for i, pair in enumerate(data.draw(st.lists(st.tuples(offsets, offsets), max_size=2)))
    ]
    result = any_writer.rewrite(text, spans=spans, rate=0.8, unit=unit, keep=keep, goal="free")
    assert result.text == applied(text, result.edits)
    assert all(a.end <= b.start for a, b in itertools.pairwise(result.edits))
    assert all(edit.new and edit.new != edit.old and not re.search(r"\s", edit.new) for edit in result.edits)
    boundaries = {0} | {match.end() for match in regex.finditer(r"\X", text)}
    assert all({edit.start, edit.end} <= boundaries for edit in result.edits)
    for old, new in zip(spans, result.spans, strict=True):
        assert (result.text[new.start : new.end], new.label) == (text[old.start : old.end], old.label)


@pytest.mark.parametrize(("rate", "count"), [(0, 0), (0.001, 1), (0.3, 63), (1, 210)])
def test_rate_is_the_share_of_eligible_words(writer, rate, count):
    assert (
        len(writer.rewrite("The river runs past the old mill, 25 not. " * 30, goal="free", rate=rate, novelty=1).edits)
        == count
    )


BATCH = [*TEXTS, " ".join(TEXTS) * 20]


@pytest.fixture(params=["fp32", "bf16", "int8"])
def writer_at(request, folder_of, monkeypatch):
    """A writer in each precision. bf16 is emulated on a CPU that lacks it."""
    if request.param == "int8" and not int8_runs():
        pytest.skip("this build of torch has no int8 products")
    monkeypatch.setattr("maskwright.model.hardware.has_native_bf16", lambda device: True)
    writer = maskwright.load(folder_of("roberta"), device="cpu", precision=request.param)
    assert writer.precision == request.param
    return writer


def test_the_same_call_gives_the_same_result(writer_at):
    first = writer_at.rewrite(BATCH, seed=3, goal="free")
    others = [{"seed": 4}, {"seed": 3, "variant": 4}, {"seed": None}, {"seed": None}]
    assert len({first[3].text, *(writer_at.rewrite(BATCH[3], goal="free", **options).text for options in others)}) == 5
    assert writer_at.rewrite(BATCH, seed=3, goal="free") == first


def test_the_batch_changes_no_mask_and_in_fp32_no_word(writer_at, monkeypatch):
    masks, decode = [], Decoder.decode

    def recording(self, tasks):
        masks.extend((task.key, task.tokens) for task in tasks if task.key)
        return decode(self, tasks)

    monkeypatch.setattr(Decoder, "decode", recording)
    together = writer_at.rewrite(BATCH, goal="free", seed=3, variant=[0, 1, 2, 3], novelty=1)
    alone = [
        writer_at.rewrite(text, goal="free", seed=3, variant=variant, novelty=1) for variant, text in enumerate(BATCH)
    ]
    assert masks[:4] == masks[4:]
    edits = [(a, b) for x, y in zip(together, alone, strict=True) for a, b in zip(x.edits, y.edits, strict=True)]
    same = sum(a == b for a, b in edits) / len(edits)
    assert same == 1 if writer_at.precision == "fp32" else same > 0.8  # rounding may tip a close draw


@pytest.mark.parametrize(
    ("keep", "changed"),
    [
        ("none", "The doctor gave , her not 5 days ."),
        ("stopwords", "doctor gave , 5 days ."),
        ("punctuation", "The doctor gave her not 5 days"),
        (["stopwords", "punctuation"], "doctor gave 5 days"),
        ("numbers,negations", "The doctor gave , her ."),
    ],
)
def test_keep_names_what_stays(any_writer, keep, changed):
    assert (
        olds(any_writer.rewrite("The doctor gave, her not 5 days.", keep=keep, goal="free", **ALL)) == changed.split()
    )


@pytest.mark.parametrize(
    ("language", "text", "changed"),
    [
        ("en", "She ca n't go , they 're late and do n’t", "She go they late and"),
        ("en", "Give 5 mg/kg per day for twenty-one days, e.g. vitamin D", "Give per for vitamin"),
        ("en", "Dr. Lee's dog, @lee #dog a_b /usr/lib/x &amp; [NAME] `old mill` {{ old }} U.S.", "Lee dog"),
        ("en", 'fly to [New York](city) or [Oslo]{"entity": "city"} today', "fly to or today"),
        ("en", "dnce 2 day skool wuz not evn lke whn gurl neva ugh", "dnce skool wuz evn lke whn gurl neva ugh"),
        ("en", "DOSE: the ECG and mTOR (LAST) of 6 (7) years, VERY old", "the and of VERY old"),
        ("de", "Das Haus ist nicht einundzwanzig Meter hoch", "Das Haus ist hoch"),
        ("es", "La casa nunca tuvo dos años", "La casa tuvo"),
        ("fr", "L'eau n'est pas à trois degrés", "eau est à"),
        ("zh", "我不去三个学生家", "我 去 学 生 家"),
    ],
)
def test_what_stays_by_default(writer_of, language, text, changed):
    assert olds(writer_of("bert").rewrite(text, language=language, goal="free", **ALL)) == changed.split()


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("the old mill", {}, "the green mill"),
        ("the old mill", {"keep": "punctuation,numbers"}, "the not mill"),
        ("the old mill", {"keep": "punctuation,negations"}, "the two mill"),
        ("the old mill", {"avoid": "Green"}, "the blue mill"),
        ("5 old mill", {"avoid": ["green", "blue"]}, "5 quiet mill"),
        ("the old mill", {"avoid": "green mill"}, "the old mill"),
        ("the old mill", {"avoid": "Bowling Green"}, "the blue mill"),
        ("the old mill", {"avoid": "green tea"}, "the green mill"),
        ("the old green", {}, "the blue green"),
        ("the old mill is green", {"spans": [Span(16, 21)]}, "the blue mill is green"),
    ],
)
def test_what_is_never_brought_in(one_attempt, any_writer, text, options, expected):
    chances = {"antid": 0.3, "not": 0.2, "two": 0.15, "green": 0.1, "blue": 0.08, "days": 0.06, "quiet": 0.04}
    others = [word for word in text.split() if word != "old"]
    result = scripted_writer(any_writer, lambda *_: chances).rewrite(
        text, goal="free", temperature=0, protect=others, **options
    )
    assert result.text == expected


@pytest.mark.parametrize(("novelty", "expected"), [(0, "old"), (0.8, "old"), (0.95, "green"), (1, "green")])
def test_novelty_scales_the_old_word_s_chance(one_attempt, any_writer, novelty, expected):
    scripted = scripted_writer(any_writer, lambda *_: {"old": 0.9, "green": 0.09})
    assert scripted.rewrite("5 old", goal="free", temperature=0, novelty=novelty).text == f"5 {expected}"


@pytest.mark.parametrize(("novelty", "share"), [(0, 0.4), (0.5, 0.2), (1, 0)])
def test_a_word_of_several_tokens_comes_back_as_often_as_the_model_expects_it(one_attempt, writer_of, novelty, share):
    writer = writer_of("bert")
    mill, ing = writer._loaded().vocabulary.encode("milling")
    scripted = scripted_writer(writer, lambda *_: {})
    scripted._loaded().backbone.script = lambda tokens, position: {mill: 0.5, ing: 0.4}
    results = scripted.rewrite(["milling"] * 400, goal="free", variant=range(400), novelty=novelty)
    assert sum(not result.edits for result in results) / 400 == pytest.approx(share, abs=0.07)


def test_an_uncased_model_writes_in_the_old_word_s_case(writer_of):
    scripted = scripted_writer(writer_of("distilbert"), lambda *_: {"green": 0.9})
    assert scripted.rewrite("Old, OLD, old, I", goal="free", temperature=0, **ALL).text == "Green, GREEN, green, green"


def test_protect(writer):
    text = "The OLD\n Mill, the old millers, and cafe\u0301 Straße id-x"
    result = writer.rewrite(
        text, protect=["old mill", "café", "STRASSE"], protect_regex=[re.compile(r"ID-\w", re.I)], goal="free", **ALL
    )
    assert olds(result) == ["The", "the", "old", "millers", "and"]
    assert olds(writer.rewrite("see {name}", auto_protect=False, goal="free", **ALL)) == ["see", "name"]


def test_nested_and_overlapping_spans_keep_their_order(writer):
    text = "In the old mill garden today"
    result = writer.rewrite(text, spans=[[11, 22, "b"], Span(7, 15, "a"), {"start": 12, "end": 13}], goal="free", **ALL)
    assert [result.text[span.start : span.end] for span in result.spans] == ["mill garden", "old mill", "i"]
    assert olds(result) == ["In", "the", "today"]


def test_entities_stay_and_none_is_brought_in(one_attempt, writer, tmp_path):
    labels = {0: "O", 1: "B-LOC"}
    folder = tiny.save(tmp_path, "bert", transformers.AutoModelForTokenClassification, id2label=labels)
    tagger = transformers.AutoModelForTokenClassification.from_pretrained(folder).requires_grad_(False)
    for name, weight in tagger.named_parameters():  # a tagger for which "river" and "green", alone, are entities
        weight.fill_(1 if "LayerNorm.weight" in name else 0)
    entities = transformers.AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids(["river", "green"])
    tagger.bert.embeddings.word_embeddings.weight[entities, 0] = 1
    tagger.classifier.weight[1, 0], tagger.classifier.bias[:] = 1, torch.tensor([1.0, 0.0])
    tagger.save_pretrained(folder)
    options = {"keep": "entities,punctuation", "entity_model": folder, "temperature": 0, **ALL}
    for word, expected in [("blue", "river, blue, "), ("green", "river, old, ")]:
        scripted = scripted_writer(writer, lambda *_, word=word: {word: 0.9})
        assert scripted.rewrite(" " + "river, old, " * 80, goal="free", **options).text == " " + expected * 80
    with pytest.raises(ModelError, match="cannot find entities"):
        writer.rewrite("the mill", keep="entities", entity_model=writer.model, goal="free")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Das Haus ist nicht sehr groß, aber es hat einen Garten.", "de"),
        ("La casa no es muy grande, pero tiene un jardín.", "es"),
        ("La maison est petite, mais elle a un jardin avec des arbres.", "fr"),
        ("今天天气很好，我们去公园散步。", "zh"),
        ("Дом не очень большой, но у него есть сад.", "other"),
        ("Talo ei ole kovin suuri, mutta sillä on kaunis puutarha ja vanha omenapuu pihalla.", "other"),
    ],
)
def test_another_language_gets_a_warning(writer, text, found):
    with pytest.warns(MaskwrightWarning, match=f"--language {found}"):
        writer.rewrite(text, goal="free")
    with warnings.catch_warnings(action="error"):
        writer.rewrite(text, language=found, goal="free")
        writer.rewrite([*TEXTS, "Maria de la Cruz met Ludwig von der Leyen in Los Angeles.", "ok"], goal="free")


@pytest.mark.parametrize(
    "tags",
    [
        ["O", "B-PER", "I-PER", "B-LOC", "O"],
        ["O", "I-PER", "I-PER", "I-LOC", "O"],
        ["O", "B-PER", "E-PER", "S-LOC", "O"],
        ["O", "PER", "PER", "LOC", "O"],
    ],
)
def test_tokens_and_tags(any_writer, tags):
    result = any_writer.rewrite(
        tokens=["Dear", "Maria", "Silva", "New York", "well-known"], tags=tags, goal="free", **ALL
    )
    assert (result.tokens[1:4], result.tags) == (["Maria", "Silva", "New York"], tags)
    assert (olds(result), result.text) == (["Dear", "well", "known"], " ".join(result.tokens))
    assert [(result.text[s.start : s.end], s.label) for s in result.spans] == [
        ("Maria Silva", "PER"),
        ("New York", "LOC"),
    ]


@given(
    st.lists(st.tuples(texts.map(lambda text: text[:8]), st.sampled_from([0, 0, 1, 2])), min_size=1),
    st.sampled_from(["word", "token"]),
)
def test_tagged_tokens_stay_and_the_others_stay_one_token(any_writer, pairs, unit):
    tokens, tags = map(list, zip(*pairs, strict=True))
    [result] = any_writer.rewrite(tokens=[tokens], tags=[tags], unit=unit, goal="free", **ALL)
    assert result.tags == tags
    for old, new, tag in zip(tokens, result.tokens, tags, strict=True):
        assert new == old if tag else len(new.split()) == len(old.split())


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"rate": 1.5}, OptionError, "rate must be a number from 0 to 1; got 1.5"),
        ({"rate": float("nan")}, OptionError, "nan"),
        ({"rate": True}, OptionError, "True"),
        ({"novelty": -1}, OptionError, "novelty"),
        ({"top_p": 0}, OptionError, "top_p"),
        ({"policy": "best"}, OptionError, "'best'"),
        ({"policy": "serial", "radius": 3}, OptionError, "it is for spaced"),
        ({"policy": "serial", "steps": 2, "per_step": 2}, OptionError, "not both"),
        ({"keep": "nouns"}, OptionError, "'nouns'"),
        ({"keep": "none,numbers"}, OptionError, "'none' beside"),
        ({"protect_regex": "(a"}, OptionError, "'(a' is not a valid pattern"),
        ({"language": "xx"}, OptionError, "'xx'"),
        ({"rat": 1}, OptionError, "Did you mean 'rate'"),
        ({"variant": -1}, OptionError, "-1"),
        ({"spans": [{"start": 2, "end": 99}]}, InputError, "from 2 to 99"),
        ({"spans": [{"start": "2", "end": 3}]}, InputError, "whole numbers"),
        ({"spans": [{"start": 0, "end": 3, "text": "old"}]}, InputError, "holds 'the', not its mention 'old'"),
        ({"text": ["a", "b"], "spans": [[]]}, OptionError, "each of the 2 texts"),
        ({"text": ["a", None]}, InputError, "Text 1: A text must be a string; got None"),
        ({"text": b"old"}, InputError, "bytes"),
        ({"text": "a" * 1_000_001}, InputError, "1,000,000"),
        ({"tokens": ["a"]}, OptionError, "either a text"),
    ],
)
def test_bad_input_is_named(writer, arguments, error, cause):
    with pytest.raises(error, match=re.escape(cause)):
        writer.rewrite(goal="free", **{"text": "the old mill", **arguments})


@pytest.mark.parametrize("stump", ["wasn", "Didn", "couldn"])
def test_half_of_a_negation_is_no_word_and_counts_as_a_negation(stump):
    assert not get_language("en").spells_word(stump)
    assert "negations" in kinds_of(stump, get_language("en"))


@pytest.mark.parametrize(("novelty", "is_changed"), [(0, False), (0.5, True)])
def test_a_text_that_stays_as_it_was_is_tried_again_unless_novelty_is_0(writer, novelty, is_changed):
    scripted = scripted_writer(writer, lambda *_: {"old": 0.9, "green": 0.09})
    assert bool(scripted.rewrite("5 old", goal="free", temperature=0, novelty=novelty).edits) == is_changed
