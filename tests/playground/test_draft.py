"""Correcting findings and writing the hidden copy, without a browser."""

import gzip
import html
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskwright import Finding
from maskwright.deidentification.find.inline_labels import inline_identifiers
from maskwright.errors import InputError
from maskwright.jobs.review import FoundText
from maskwright.playground.draft import Draft, Source
from maskwright.playground.findings import paginate, rows_html
from maskwright.playground.uploads import output_suffix
from tests.files import jsonl, read_jsonl

OPTIONS = {"language": "en", "detector": "none", "surrogates": "label"}


class Reviewer:
    def __init__(self, folder, *texts, **options):
        self._folder = folder
        (folder / "in.jsonl").write_text(jsonl([{"text": text} for text in texts]))
        source = Source(str(folder / "in.jsonl"), "", None)
        self.draft = Draft(source, OPTIONS | options, (), folder, lambda *_: None)
        self.review = self.draft.review

    def remove(self, index, mention):
        own = self.draft.texts()[index]
        self.review.remove(index, next(f for f in own.findings if own.text[f.start : f.end] == mention))

    def written(self):
        folders = (Path(tempfile.mkdtemp(dir=self._folder)) for _ in range(2))
        return [row["text"] for row in read_jsonl(self.draft.write(*folders, lambda *_: None))]


def test_an_added_term_is_hidden_in_all_its_forms_and_rows(tmp_path):
    user = Reviewer(tmp_path, "ask zorp vlenko today", "ZORP\xa0VLENKO left", "vlenko's lamp", "a lamp")
    user.review.add(" zorp  vlenko ", "PERSON")
    assert user.written() == ["ask [PERSON_1] today", "[PERSON_1] left", "[PERSON_1]'s lamp", "a lamp"]
    with pytest.raises(InputError, match="is not in the text"):
        user.review.add("windmill", "PERSON")


def test_a_part_of_a_word_can_be_added(tmp_path):
    user = Reviewer(tmp_path, "ask zorpling today")
    user.review.add("orpl", "ID")
    assert user.written() == ["ask [ID_1] today"]


def test_adding_a_finding_again_changes_its_label(tmp_path):
    user = Reviewer(tmp_path, "Ask Marta Quillfeather today.")
    user.review.add("marta quillfeather", "ORGANIZATION")
    assert user.written() == ["Ask [ORGANIZATION_1] today."]


def test_a_removed_finding_stays_in_its_place_until_it_is_kept_everywhere(tmp_path):
    user = Reviewer(tmp_path, "Ask Marta Quillfeather.", "Then Marta rang.", "And Marta left.")
    user.remove(1, "Marta")
    assert user.written() == ["Ask [PERSON_1].", "Then Marta rang.", "And [PERSON_1] left."]
    user.review.remove_everywhere("Marta")
    assert user.written() == ["Ask [PERSON_1].", "Then Marta rang.", "And Marta left."]
    user.review.start_over([])
    assert user.written() == ["Ask [PERSON_1].", "Then [PERSON_1] rang.", "And [PERSON_1] left."]


def test_a_correction_leaves_the_other_surrogates_as_they_were(tmp_path):
    user = Reviewer(tmp_path, "Ask Marta Quillfeather on 14 March 2021.", "the zorp", surrogates="realistic")
    before = user.written()
    user.review.add("zorp", "ID")
    assert user.written()[0] == before[0]


MENTIONS = ["Marta Quillfeather", "Marta", "Quillfeathers", "martaquillfeather", "Mar\u200bta", "marta@quill.org"]
MENTIONS += ["Dr. Okafor's", "14 March 2021", "(415) 555-2671", "aged 45", "[rose baker](person)"]


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from(MENTIONS), min_size=1, max_size=3), min_size=1, max_size=2), st.data())
def test_what_is_marked_is_hidden_and_what_is_removed_stays(tmp_path_factory, rows, data):
    user = Reviewer(tmp_path_factory.mktemp("review"), *(f"we saw {' and '.join(row)} there" for row in rows))
    user.written()
    if marks := [(index, f) for index, own in enumerate(user.draft.texts()) for f in own.findings]:
        index, removed = data.draw(st.sampled_from(marks))
        user.review.remove(index, removed)
        assert len(user.written()) == len(rows)
        findings, edits = user.draft.written.hidden[index]
        assert all(own.end <= removed.start or removed.end <= own.start for own in [*findings, *edits])
    for findings, edits in user.draft.written.hidden:
        assert all(any(f.start <= edit.start < f.end for edit in edits) for f in findings)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("[rose baker](person)", [("rose baker", "PERSON")]),
        ('[big apple](city:NYC) [ab]{"role": "x", "entity": "ID"}', [("big apple", "LOCATION"), ("ab", "ID")]),
        ("[lamp](product), [the docs](https://example.org), [a]()", []),
    ],
)
def test_inline_labels_that_name_a_kind_are_identifiers(text, found):
    assert [(text[own.start : own.end], own.label) for own in inline_identifiers(text)] == found


@pytest.mark.parametrize(
    ("name", "content", "suffix"),
    [
        ("Marta.CSV", "text\nhello\n", ".csv"),
        ("Marta.ndjson.gz", '{"text": "hello"}\n', ".ndjson.gz"),
        ("notes.Quillfeather", '{"text": "hello"}\n', ".jsonl"),
        ("Marta", "hello there\n", ".txt"),
    ],
)
def test_a_download_keeps_the_format_and_nothing_of_the_name(tmp_path, name, content, suffix):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    assert output_suffix(str(tmp_path / name), {}) == suffix


@given(st.lists(st.text("ab <>&\"'\n${}", min_size=1, max_size=5), min_size=3, max_size=3))
def test_a_text_and_its_labels_are_shown_as_text(pieces):
    before, mention, label = pieces
    own = FoundText(0, label, before + mention, (Finding(len(before), len(before + mention), label),))
    shown = rows_html([own, own._replace(row=1)], None, [0])
    assert set(re.findall(r"</?(\w*)", shown)) <= {"div", "strong", "section", "small", "mark", "button", "em"}
    assert html.unescape(re.sub(r"<[^>]*>", "", shown)).count(f"{label}{before}{mention}Not written") == 1


def test_pages_keep_rows_whole_and_long_texts_apart():
    cells = [FoundText(row, column, "short", ()) for row in range(41) for column in ("text", "assignee")]
    assert [len(page) for page in paginate(cells)] == [40, 40, 2]
    assert paginate([FoundText(row, "text", "x" * 30_000, ()) for row in range(2)]) == [[0], [1]]
