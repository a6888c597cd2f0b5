"""`synth --goal share` and `detect`, from file to file."""

import json
import re

import pyarrow
import pyarrow.parquet
import pytest

import maskwright
from maskwright.cli import main
from maskwright.deidentification.find.finder import Detector
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.jobs import findings
from maskwright.jobs import synth as synth_module
from tests.files import jsonl, read_jsonl

ROWS = [
    {"id": 1, "text": "The zwolaks called about the renal exam and the chest pain.", "label": "a"},
    {"id": 2, "text": "Mr. Zwolak was seen on 14 March 2019, and wrote from zwolak@mail.org.", "label": "b"},
    {"id": 3, "text": "Marguerite Ellery lives at 12 Alder Road, and the old teacher visits.", "label": "a"},
]
HIDDEN = r"(?i)zwolak|14 March 2019|mail.org|marguerite|ellery|\balder\b"


class Stop(Exception):
    pass


def everything_written(folder):
    return "\n".join(
        path.read_text() for path in folder.iterdir() if path.is_file() and not path.name.startswith("in.")
    )


def test_no_file_or_message_holds_an_identifier(command, tmp_path):
    bad = {"text": ["Ellery"]}
    (tmp_path / "in.jsonl").write_text(jsonl([*ROWS, bad]) + '{"text": "Zwolak\n')
    flags = "--goal share -n 2 --edits --details --skip-bad"
    status, _, messages = command("synth", "in.jsonl", "-o", "out.jsonl", *flags.split())
    assert (status, len(read_jsonl(tmp_path / "out.jsonl"))) == (0, 6)
    assert "Hid 6 identifiers (PERSON 3, " in messages
    assert not re.search(HIDDEN, messages + everything_written(tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "in.jsonl",
        "out.jsonl",
        "out.jsonl.meta.json",
        "out.jsonl.skipped.jsonl",
    ]


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("in.jsonl", '{"text": ["Zwolak"]}', ""),
        ("in.jsonl", '{"text": "Zwolak", "s": [{"start": 0, "end": 5, "text": "Zwolak"}]}', "--spans-column s"),
        ("in.jsonl", '{"text": "a", "found": [{"text": "Zwolak"}]}', "--identifiers-column found"),
        ("in.csv", "Mr Zwolak came,1\nEllery left,2\n", ""),
        ("in.jsonl", '{"text": "a", "found": "Zwolak"}', "--identifiers-column found"),
    ],
)
def test_an_error_quotes_no_cell(refusal, tmp_path, name, content, flags):
    (tmp_path / name).write_text(content)
    assert not re.search(HIDDEN, refusal("synth", name, "-o", "out.jsonl", "--goal", "share", *flags.split()))


@pytest.mark.parametrize(
    ("extra", "flags", "cause"),
    [
        ({"identifiers": [{"start": 4, "end": 11, "label": "PERSON"}]}, "", "--identifiers-column identifiers"),
        ({}, "--include-original", "would write the identifiers"),
        ({}, "--subject-column who", "no column 'who'"),
        ({}, "--max-run 1", "max_run must be"),
        ({}, "--allow-file none.txt", "none.txt"),
        ({}, "--temperature 1", "only for goal 'free'"),
    ],
)
def test_refusals(refusal, tmp_path, extra, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl([ROWS[0] | extra, *ROWS[1:]]))
    assert cause in refusal("synth", "in.jsonl", "-o", "out.jsonl", "--goal", "share", *flags.split())


@pytest.mark.parametrize("flags", ["--hide PERSON", "--key-file k", "--subject-column id", "--surrogates label"])
def test_an_option_of_share_is_refused_without_it(refusal, tmp_path, flags):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    assert "Pass --goal share" in refusal("synth", "in.jsonl", "-o", "out.jsonl", *flags.split())


def test_the_subject_column_gets_pseudonyms_of_its_own_type(synth, tmp_path):
    table = pyarrow.table({"who": pyarrow.array([48291, 7, 48291], "int32"), "text": ["Mr. Zwolak is 48291."] * 3})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    first, other, again = pyarrow.parquet.read_table(
        synth("in.parquet", None, goal="share", subject_column="who")
    ).to_pylist()
    assert first == again
    assert len({first["who"], other["who"], 48291, 7}) == 4
    assert not re.search("Zwolak|48291", first["text"])


def test_the_user_s_spans_keep_their_labels_on_the_surrogates(synth):
    spans = [
        {"start": 4, "end": 8, "label": "PER", "text": "Hope"},
        {"start": 13, "end": 17, "label": "Sign", "text": "pain"},
    ]
    row = {"text": "and Hope had pain", "s": spans}
    (made,) = read_jsonl(synth("in.jsonl", jsonl([row]), goal="share", spans_column="s"))
    name, sign = (made["text"][span["start"] : span["end"]] for span in made["s"])
    assert (name != "Hope", sign, [span["text"] for span in made["s"]]) == (True, "pain", [name, sign])


def test_conll_with_more_columns_keeps_one_token_for_each(synth):
    words = [
        "Mr.",
        "Zwolak",
        "of",
        "12",
        "Alder",
        "Road",
        "saw",
        "the",
        "old",
        "teacher",
        "and",
        "the",
        "young",
        "doctor",
        "in",
        "the",
        "market",
        "on",
        "14",
        "March",
        "2019",
    ]
    for surrogates in ("realistic", "label"):
        made = synth(
            "in.conll", "".join(f"{w} P{i} O\n" for i, w in enumerate(words)), goal="share", surrogates=surrogates
        )
        assert [line.split()[1] for line in made.read_text().splitlines() if line] == [
            f"P{i}" for i in range(len(words))
        ]
        assert not re.search(HIDDEN, made.read_text())


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "xlsx"])
def test_what_detect_writes_can_be_handed_back(synth, tmp_path, extension):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    (key := tmp_path / "key").write_text("a secret of some length")
    assert main(["detect", str(tmp_path / "in.jsonl"), "-o", str(tmp_path / f"review.{extension}")]) == 0
    options = {"goal": "share", "key_file": key, "rate": 0, "columns": "text"}
    direct = synth("in.jsonl", None, "direct.jsonl", **options)
    reviewed = synth(f"review.{extension}", None, "reviewed.jsonl", identifiers_column="identifiers", **options)
    assert reviewed.read_text() == direct.read_text()


def test_a_review_adds_and_removes_identifiers_and_its_column_is_not_written(synth, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl([{"text": "The teacher lives in Norway.", "title": "Mr. Zwolak"}]))
    both = ["--text-column", "text", "--text-column", "title"]
    assert main(["detect", str(tmp_path / "in.jsonl"), "-o", str(tmp_path / "review.jsonl"), *both]) == 0
    (row,) = read_jsonl(tmp_path / "review.jsonl")
    place = {"start": 4, "end": 10, "label": "PERSON", "text": "Zwolak", "column": "title"}
    assert row["identifiers"][1] == place | {"score": 1, "recognizer": "name_cue"}
    row["identifiers"][0] = {"text": "teacher", "label": "job"}
    options = {"text_column": ["text", "title"], "identifiers_column": "identifiers", "surrogates": "label", "rate": 0}
    made = read_jsonl(synth("review.jsonl", jsonl([row]), goal="share", **options))
    assert made == [{"text": "The [JOB_1] lives in Norway.", "title": "Mr. [PERSON_1]"}]


@pytest.fixture
def leaky(monkeypatch):
    """The first `leaky.attempts` tries at the row about Ellery get no surrogates."""
    edits, tries = Replacer.edits, []

    def faulty(replacer, row, variant=0):
        tries.extend(about := [text for text, _ in row.record.passages if "Ellery" in text])
        return [[] for _ in row.findings] if about and len(tries) <= faulty.attempts else edits(replacer, row, variant)

    monkeypatch.setattr(Replacer, "edits", faulty)
    return faulty


@pytest.mark.parametrize(("attempts", "written"), [(2, [1, 2, 3]), (99, [1, 2])])
def test_a_row_that_still_holds_an_identifier_is_tried_again_and_then_withheld(
    synth, tmp_path, leaky, attempts, written
):
    leaky.attempts = attempts
    assert [row["id"] for row in read_jsonl(synth("in.jsonl", jsonl(ROWS), goal="share"))] == written
    assert not re.search(HIDDEN, everything_written(tmp_path))
    counts = json.loads((tmp_path / "out-in.jsonl.meta.json").read_text())["counts"]
    assert (synth.summary.withheld, counts["withheld_rows"]) == ((1, [2]) if attempts == 99 else (0, []))


def test_in_python_a_withheld_text_comes_back_empty(writer, leaky):
    leaky.attempts = 99
    with pytest.warns(maskwright.MaskwrightWarning, match="Text 2 is withheld"):
        results = writer.rewrite([row["text"] for row in ROWS], goal="share")
    assert [bool(result.text) for result in results] == [True, True, False]
    assert not re.search(HIDDEN, repr(results))


@pytest.mark.parametrize("stage", ["detecting", "writing"])
def test_a_stopped_run_keeps_its_findings_and_its_random_key(synth, tmp_path, monkeypatch, stage):
    monkeypatch.setattr(findings, "_CHUNK_CHARACTERS", 1)
    monkeypatch.setattr(synth_module, "_CHUNK_CHARACTERS", 1)
    read, find = [], Detector.find
    monkeypatch.setattr(Detector, "find", lambda finder, texts: read.extend(texts) or find(finder, texts))
    rows = [{"who": "a", "text": f"Mr. Zwolak came on 14 March 2019 {'again ' * n}"} for n in range(4)]
    options = {"goal": "share", "subject_column": "who", "rate": 0}

    def stop(name, done, total):
        if name == stage and done > total / 3:
            raise Stop

    with pytest.raises(Stop):
        synth("in.jsonl", jsonl(rows), progress=stop, **options)
    assert not re.search(HIDDEN, everything_written(tmp_path))
    resume = tmp_path / "out-in.jsonl.resume"
    key = json.loads(resume.read_text().splitlines()[0][9:])["key"] if stage == "writing" else "no key yet"
    assert stage == "detecting" or resume.stat().st_mode & 0o077 == 0
    made = read_jsonl(synth("in.jsonl", None, **options))
    assert (len(made), len({(row["who"], *row["text"].split()[:7]) for row in made})) == (4, 1)
    assert synth.summary.resumed == (2 if stage == "writing" else 0)
    assert [text for text in read if "came" in text] == [row["text"] for row in rows]
    assert key not in everything_written(tmp_path)


def test_a_stopped_run_refuses_another_key(writer, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    (key := tmp_path / "in.key").write_text("the first secret")

    def run(progress=None):
        files = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
        maskwright.synthesize(*files, writer=writer, goal="share", key_file=key, progress=progress)

    def stop(stage, *_):
        if stage == "writing":
            raise Stop

    with pytest.raises(Stop):
        run(stop)
    assert not re.search('first secret|"key"', everything_written(tmp_path))
    key.write_text("the second secret")
    with pytest.raises(maskwright.OutputError, match="key_file has changed"):
        run()


def test_a_preview_and_standard_output_leave_no_file(command, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))
    status, shown, _ = command("synth", "in.jsonl", "--goal", "share", "--surrogates", "label", "--preview", 2)
    assert (status, "[EMAIL_ADDRESS_1]" in shown) == (0, True)
    status, written, _ = command("synth", "in.jsonl", "--goal", "share", "-o", "-")
    assert (status, written.count("\n"), re.search(HIDDEN, written)) == (0, 3, None)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]
