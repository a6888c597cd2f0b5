"""The goal `train`, through the writer. In `labelled_rows`, "winter" or "summer" tells the class."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

import maskwright
from maskwright import Edit, Span
from maskwright.rewrite.teaching import check, teacher
from maskwright.text.splice import apply_edits, move_spans
from tests.files import applied, labelled_rows

ROWS = labelled_rows(60)
TEXTS, LABELS, SPANS = ([row[name] for row in ROWS] for name in ("text", "label", "entities"))


@pytest.fixture
def teach(writer, teacher_folder):
    return lambda *texts, **options: writer.rewrite(*texts, goal="train", teacher=teacher_folder, **options)


def test_the_teacher_keeps_the_label_where_blind_filling_loses_it(teach, writer):
    def lost(results):
        return sum(
            ("winter", "summer")[label == "warm"] not in r.text for r, label in zip(results, LABELS, strict=True)
        )

    results = teach(TEXTS, labels=LABELS, relabel=False)
    assert [result.label for result in results] == LABELS
    assert [applied(text, result.edits) for text, result in zip(TEXTS, results, strict=True)] == [
        r.text for r in results
    ]
    assert all(result.confidence >= check.CONFIRM if result.edits else result.confidence is None for result in results)
    assert sum(bool(result.edits) for result in results) > 40
    assert lost(results) < lost(writer.rewrite(TEXTS, goal="free", rate=0.6)) / 2
    assert teach(TEXTS, labels=LABELS, relabel=False) == results != teach(TEXTS, labels=LABELS, relabel=False, seed=1)


def test_a_new_label_is_the_caller_s_own_value_unless_relabel_is_off(teach, monkeypatch):
    numbers = [int(label == "warm") for label in LABELS]
    monkeypatch.setattr(
        "maskwright.rewrite.teaching.classes.ClassProbe.__call__", lambda _, texts: [{"0": 0, "1": 1}] * len(texts)
    )
    assert [result.label for result in teach(TEXTS, labels=numbers)] == [1] * 60
    assert [(r.label, bool(r.edits)) for r in teach(TEXTS, labels=numbers, relabel=False)] == [
        (n, bool(n)) for n in numbers
    ]


def test_mentions_are_swapped_within_their_label_and_tags_follow(teach):
    tokens = [[*text.removesuffix(".").split(), "."] for text in TEXTS]
    tokens = [[*row[:-1], *["Bridge"] * (number % 2), "."] for number, row in enumerate(tokens)]
    tags = [["O"] * 8 + ["B-LOC", *["I-LOC"] * (number % 2), "O"] for number in range(60)]
    results = teach(tokens=tokens, tags=tags)
    for result in results:
        assert result.tags == ["O"] * 8 + ["B-LOC", *["I-LOC"] * (len(result.tokens) - 10), "O"]
        assert all(token.istitle() for token in result.tokens[8:-1])
    assert sum(len(r.tokens) != len(old) for r, old in zip(results, tokens, strict=True)) > 5
    assert 30 < sum(r.tokens[:8] != old[:8] for r, old in zip(results, tokens, strict=True)) < 55


def test_numbered_tags_keep_their_mentions(teach):
    tokens = [text.removesuffix(".").split() for text in TEXTS]
    results = teach(tokens=tokens, tags=[[0] * 8 + [5]] * 60)
    assert [(r.tokens[-1], r.tags) for r in results] == [(row[-1], [0] * 8 + [5]) for row in tokens]


def test_mentions_are_invented_if_the_teacher_confirms_them_and_not_if_they_are_to_be_avoided(teach, monkeypatch):
    def mentions(**options):
        return {r.text[s.start : s.end] for r in teach(TEXTS, spans=SPANS, **options) for s in r.spans}

    def last_word(label):
        return lambda _, texts: [[(Span(text.rindex(" ") + 1, len(text) - 1, label), 0.9)] for text in texts]

    known = {"Forest", "Island", "Harbour", "Village", "Market"}
    monkeypatch.setattr("maskwright.rewrite.teaching.tags.TagProbe.__call__", last_word("LOC"))
    assert (invented := mentions() - known)
    assert not mentions(avoid=invented) & invented
    assert mentions(replace="LOC", mentions={"LOC": ["Station"]}) - known == {"Station"}
    monkeypatch.setattr("maskwright.rewrite.teaching.tags.TagProbe.__call__", last_word("PER"))
    assert mentions() <= known


def judged(label=(), shares=None, found=None, relabel=True, several=False):
    """The verdict on "Ann met Bob in Oslo", which was "Ann met us in Rome"."""
    edits = [Edit(8, 10, "us", "Bob"), Edit(14, 18, "Rome", "Oslo")]
    text, spans = apply_edits("Ann met us in Rome", edits), move_spans([Span(14, 18, "LOC")], edits)
    document = SimpleNamespace(text=text, edits=edits, spans=spans, label=label)
    scripted = SimpleNamespace(
        classify=shares and (lambda _: [shares]),
        tag=found and (lambda _: [found]),
        several=several,
        labels={("a",), ("b",), ("a", "b")},
    )
    check.judge(scripted, relabel, [document])
    return document.verdict


@pytest.mark.parametrize(
    ("shares", "options", "expected"),
    [
        ({"a": 0.85, "b": 0.15}, {}, ("a",)),
        ({"a": 0.55, "b": 0.45}, {}, None),
        ({"a": 0.25, "b": 0.75}, {}, None),
        ({"a": 0.02, "b": 0.98}, {}, ("b",)),
        ({"a": 0.02, "b": 0.98}, {"relabel": False}, None),
        ({"a": 0.02, "c": 0.98}, {}, None),
        ({"a": 0.95, "b": 0.98}, {"several": True}, ("a", "b")),
        ({"a": 0.95, "b": 0.45}, {"several": True}, None),
        ({"a": 0.01, "b": 0.01}, {"several": True}, None),
    ],
)
def test_a_class_is_confirmed_set_or_refused(shares, options, expected):
    verdict = judged(("a",), shares, **options)
    assert (verdict.label if verdict.accepted else None) == expected


@pytest.mark.parametrize(
    ("other", "accepted"),
    [((Span(8, 11, "PER"), 0.9), False), ((Span(8, 11, "PER"), 0.2), True), ((Span(0, 3, "PER"), 0.9), True)],
)
def test_a_new_word_that_is_an_unlabelled_mention_is_refused(other, accepted):
    verdict = judged(found=[other, (Span(15, 19, "LOC"), 0.8)])
    assert (verdict.accepted, verdict.confidence) == (accepted, 0.8)


def test_a_row_whose_mentions_the_teacher_does_not_find_is_refused():
    assert not judged(found=[(Span(15, 19, "PER"), 0.8)]).accepted


def test_of_too_much_text_the_teacher_takes_a_sample_with_every_label():
    rows = [(f"text {number:05}", "rare" if number > 995 else "common") for number in range(1000)]
    sample = teacher.rows_within(rows, [(label,) for _, label in rows], 600)
    assert Counter(label for _, label in sample) == {"common": 16, "rare": 4}


def test_labels_that_the_text_does_not_tell_get_a_warning(teach):
    with pytest.warns(maskwright.MaskwrightWarning, match="cross-validated accuracy .* too low to teach"):
        teach(TEXTS, labels=random.Random(0).sample(LABELS, 60), rate=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs classes or labelled spans"),
        ({"labels": [number / 7 for number in range(60)]}, "not the quantity"),
        ({"labels": ["a", "b", *[None] * 58]}, "at least 4"),
        ({"spans": SPANS, "redact": "LOC"}, "redact is only for goal"),
        ({"labels": LABELS, "max_run": 3}, "max_run is only for goal"),
    ],
)
def test_what_it_cannot_teach_is_refused(teach, options, cause):
    with pytest.raises(maskwright.MaskwrightError, match=cause):
        teach(TEXTS, **options)


def test_its_options_are_refused_in_another_goal(writer):
    with pytest.raises(maskwright.OptionError, match="relabel is only for goal 'train'"):
        writer.rewrite(TEXTS, relabel=True)


def test_a_foreign_mention_does_not_make_the_user_s_text_foreign(teach, recwarn):
    foreign = " ".join(["una casa de las que hay por el camino para los que tienen hambre"] * 3)
    teach(TEXTS, spans=SPANS, replace="LOC", mentions={"LOC": [foreign]})
    assert not [warning for warning in recwarn if "does not look like" in str(warning.message)]
