"""Identifiers outside the text: in other columns, turns, keys, headers, comments, metadata and the names of files."""

import csv
import datetime
import decimal
import json
import random
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import maskwright
from maskwright.cli import main
from maskwright.io.other_cells import Place, visit_cells
from tests.files import jsonl, read_jsonl

CHAT = [
    {"role": "user", "content": "Who has my case?"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {
                "id": "call_a1",
                "type": "function",
                "function": {"name": "lookup_crm", "arguments": '{"customer": "rose baker", "phone": 4155552671}'},
            }
        ],
    },
    {"role": "tool", "tool_call_id": "call_a1", "content": '{"owner": "Will Turner", "nora@mailhost.org": 3}'},
    {"role": "assistant", "content": "Will Turner from Boeing is handling your refund today."},
]
IN_CHAT = "(?i)rose|baker|4155552671|Will|Turner|nora|mailhost|Boeing"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Writes any files, runs a command with the rules alone, and gives its messages."""
    monkeypatch.chdir(tmp_path)

    def run(line, files=(), status=0, *more):
        for name, content in dict(files).items():
            Path(name).parent.mkdir(exist_ok=True, parents=True)
            Path(name).write_text(content)
        found = main([*line.split(), "--detector", "none", "--force", *more])
        message = capfd.readouterr().err
        assert found == status, message
        return message

    return run


@pytest.fixture
def hidden(run):
    """The one row of JSON Lines, de-identified."""

    def hide(row, flags=""):
        run(f"deidentify in.jsonl -o out.jsonl {flags}", {"in.jsonl": jsonl([{"text": "It is broken."} | row])})
        return read_jsonl(Path("out.jsonl"))[0]

    return hide


def test_the_other_columns_of_a_ticket_are_replaced_and_named_in_the_summary(run):
    table = "text,assignee,created_by,nhs,lat,lon\nIt is broken.,Will Turner,jsmith77,9434765919,53.800755,-1.549077\n"
    message = run("deidentify in.csv -o out.csv", {"in.csv": table})
    (old,), (new,) = (csv.DictReader(Path(name).read_text().splitlines()) for name in ("in.csv", "out.csv"))
    assert [name for name in old if old[name] == new[name]] == ["text"]
    assert "also replaced in 'assignee', 'created_by', 'nhs', 'lat', 'lon'" in message


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Assigned To", "mark baker"),
        ("customerName", "Hope Field"),
        ("patient_id", 17),
        ("MRN", "00482"),
        ("zip", "02139"),
        ("city", "Reading"),
        ("state", "CA"),
        ("employer", "Target"),
        ("dob", "19610312"),
        ("age", 45),
        ("salary", 51250.5),
        ("password", "otter"),
        ("created_at", 1614765601),
        ("anything", 9434765919),
        ("anything", "Raghunathan"),
        ("anything", "AB-48213-X"),
        ("anything", "2019-03-04"),
        ("anything", [{"to": "a@b.org"}]),
        ("anything", {"Ingrid Halvorsen": 1}),
        ("id", "078-05-1120"),
        ("id", "617-253-1000"),
        ("Medical Record #", "482915"),
        ("case_no", 48291),
        ("long", -71.10441),
        ("location", "Accra"),
        ("patient", {"id": "P-1029"}),
        ("patient", {"name": [{"family": "Baker"}]}),
        ("fields", [{"name": "ssn", "value": "078051120"}]),
        ("visits", {"00482913": 1}),
        ("attachment", "cv_bjornstad.pdf"),
        ("target", "Ida Brandt will come on Monday."),
        ("choices", {"text": ["Ida Brandt"]}),
        ("header", "To: rose baker <rb@web.de>"),
        ("remark", "she moved to Leeds"),
    ],
)
def test_an_identifier_in_a_cell_changes_and_keeps_its_type(hidden, name, value):
    new = hidden({name: value})[name]
    assert (new != value, type(new)) == (True, type(value))


def test_classes_keys_and_measures_stay(hidden):
    row = {"id": 1048291, "ticket_id": "TCK-104921", "label": "Hardware", "status": "In Progress", "state": "Open"}
    row |= {"assignee": "unassigned", "customer": "new", "views": 1234567, "score": 0.938215, "is_patient": 1}
    row |= {"model": "gpt-4o-2024-08-06", "icd10": "C25.0", "name": "Wireless Mouse", "email": "yes", "amount": 5}
    row |= {"vector": [0.25, 12345, 3, 4, 5], "kind": "Feature Request", "user_agent": "curl", "phone": None}
    row |= {
        "split": "val",
        "source_id": "v_iiqaJGokpEw",
        "client": {"app": "Chrome 122.0.6261"},
        "duration": "00:03:21",
    }
    row |= {
        "call": {"name": "WebFetch"},
        "signature": "Eq2bCk4Ya6r8n",
        "location": "Left Arm",
        "wait": "3 days 00:00:00",
    }
    assert hidden(row) == {"text": "It is broken."} | row


def test_a_name_is_not_looked_for_inside_a_hash(hidden):
    row = {"id": "5726d993f1498d1400e8ed18", "text": "Mr. Ed Miller called."}
    assert hidden(row)["id"] == row["id"]


def test_one_code_under_two_names_has_one_surrogate(hidden):
    new = hidden({"user": "U03QRST7LMN", "edited": {"user_id": "U03QRST7LMN"}})
    assert new["user"] == new["edited"]["user_id"] != "U03QRST7LMN"


def test_safe_harbor_takes_every_record_s_number_and_leaves_the_state(hidden):
    new = hidden({"id": 104829, "other": "482915", "state": "MA", "age": 93, "n": 2}, "--profile safe-harbor")
    assert list(new.values())[1:] == ["[ID_1]", "[ID_2]", "MA", "90+", 2]


def test_a_decimal_stays_within_its_precision(run):
    pq.write_table(
        pa.table({"text": list("abcdefghijklmnop"), "salary": [decimal.Decimal("99999.99")] * 16}), "in.parquet"
    )
    run("deidentify in.parquet -o out.parquet")
    assert all(70_000 < salary < 95_000 for salary in pq.read_table("out.parquet")["salary"].to_pylist())


def test_a_frame_s_index_is_treated(writer):
    frame = pd.DataFrame({"text": ["Ida Brandt was seen."]}, index=["Ida Brandt"])
    with pytest.warns(maskwright.MaskwrightWarning):
        new = maskwright.synthesize(frame, writer=writer, goal="share", rate=0)
    assert (list(new), new.index.name) == (["text"], None)
    assert new["text"].iloc[0] == f"{new.index[0]} was seen." != frame["text"].iloc[0]


def test_a_cell_agrees_with_its_text_and_a_short_number_does_not_spread_to_it(hidden):
    row = {"text": "Will took 7 days, until 2019-03-14.", "by": {"agent": "Will Turner"}, "user_id": 7}
    new = hidden(row | {"seen": "2019-03-14T00:00:00Z"})
    assert new["text"] == f"{new['by']['agent'].split()[0]} took 7 days, until {new['seen'][:10]}." != row["text"]
    assert new["seen"].endswith("T00:00:00Z")


def test_a_count_of_seconds_moves_with_the_row_s_dates(hidden):
    new = hidden({"text": "Sent at 2021-03-03 10:00:01.", "ts": 1614765601250})
    moment = datetime.datetime.fromtimestamp(new["ts"] // 1000, datetime.UTC)
    assert (new["text"], new["ts"] % 1000) == (f"Sent at {moment:%Y-%m-%d %H:%M:%S}.", 250)


def test_a_column_is_spared_or_left_out_on_request(hidden):
    row = {"seen": "2019-03-14", "meta": {"by": "a@b.org", "to": "c@d.org"}}
    new = hidden(row, "--copy-column seen --copy-column meta.by")
    assert (new["seen"], new["meta"]["by"], "c@d" in new["meta"]["to"]) == ("2019-03-14", "a@b.org", False)
    assert list(hidden(row, "--columns text")) == ["text"]


@pytest.mark.parametrize("surrogates", ["realistic", "label"])
def test_every_turn_and_tool_argument_is_treated_and_roles_and_keys_stay(run, surrogates):
    run(f"deidentify in.jsonl -o out.jsonl --surrogates {surrogates}", {"in.jsonl": jsonl([{"messages": CHAT}])})
    assert not re.search(rf"\b({IN_CHAT[4:]})\b", Path("out.jsonl").read_text(), re.IGNORECASE)
    turns = read_jsonl(Path("out.jsonl"))[0]["messages"]
    assert [(turn["role"], list(turn)) for turn in turns] == [(turn["role"], list(turn)) for turn in CHAT]
    function = turns[1]["tool_calls"][0]["function"]
    assert (function["name"], list(json.loads(function["arguments"]))) == ("lookup_crm", ["customer", "phone"])
    assert turns[3]["content"].startswith(json.loads(turns[2]["content"])["owner"] + " from ")


def test_share_gives_each_variant_s_cells_its_own_surrogates(synth):
    content = jsonl([{"text": "Mr. Zwolak saw the old teacher.", "doctor": "Zwolak"}])
    rows = read_jsonl(synth("in.jsonl", content, goal="share", n=3))
    assert [row["text"].split()[1] for row in rows] == [row["doctor"] for row in rows]
    assert len({"Zwolak", *(row["doctor"] for row in rows)}) > 2


def test_redact_replaces_its_names_and_patterns_in_other_columns(synth):
    row = {"text": "Maria Silva came.", "s": [[0, 11, "PER"]], "title": "On Maria Silva", "more": ["555-0199", "Leeds"]}
    options = {"spans_column": "s", "redact": "PER", "redact_regex": r"\d{3}-\d{4}", "surrogates": "label"}
    (made,) = read_jsonl(synth("in.jsonl", jsonl([row | {"Silva's": 1}]), **options))
    assert (made["title"], made["more"][1], "555" in made["more"][0]) == ("On [PERSON_1]", "Leeds", False)
    assert "[PERSON_1]'s" in made


def test_a_span_s_other_details_are_replaced_and_its_label_and_mention_are_right(hidden):
    span = {"start": 0, "end": 10, "label": "Name", "text": "Ida Brandt", "normal": "Brandt, Ida", "cui": "C0011849"}
    new = hidden({"text": "Ida Brandt came.", "s": [span]}, "--spans-column s")
    first, last, _ = new["text"].split()
    assert new["s"] == [span | {"end": len(first + last) + 1, "text": f"{first} {last}", "normal": f"{last}, {first}"}]


@pytest.mark.parametrize("extra", [{"label": "Zwolak"}, {"intent": "a@b.org"}, {"visits": {"zwolak": 1}}])
def test_an_identifier_in_a_class_or_a_plain_key_is_refused_before_any_output(run, tmp_path, extra):
    rows = [{"text": "Nothing."} | extra, *[{"text": "Nothing."}] * 300, {"text": "Mr. Zwolak came."}]
    message = run("deidentify in.jsonl -o out.jsonl", {"in.jsonl": jsonl(rows)}, 2)
    assert (f"Column '{next(iter(extra))}' at line 1" in message, "wolak" in message) == (True, False)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_parquet_keeps_its_types_and_loses_the_names_in_its_header_and_metadata(run):
    columns = {
        "text": ["Seen on 2019-03-14 by Dr. Zwolak."],
        "seen": pa.array([datetime.datetime(2019, 3, 14, 10, 0, 1)], pa.timestamp("ns", "UTC")),
        "mrn": pa.array([1482913777], pa.int32()),
        "doctor": pa.array(["Zwolak"]).dictionary_encode(),
        "more": pa.array([[("author", "Ida Brandt")]], pa.map_(pa.string(), pa.string())),
        "salary": [decimal.Decimal("51250.50")],
        "raw": [b"mail ida@mailhost.org"],
        "next": [{"day": datetime.date(2019, 3, 15), "n": 3}],
        "Zwolak score": [1.5],
    }
    pq.write_table(old := pa.table(columns, metadata={"author": "Marta Quillfeather"}), "in.parquet")
    run("deidentify in.parquet -o out.parquet")
    new = pq.read_table("out.parquet")
    (row,) = new.to_pylist()
    assert (new.schema.types, list(new.schema.metadata)) == (old.schema.types, [b"author"])
    assert not re.search("Zwolak|Brandt|Quillfeather|mailhost|1482913777|51250", f"{row} {new.schema.metadata}")
    assert f"on {row['seen'].date()} by Dr. {row['doctor']}" in row["text"]
    assert (row["next"]["day"] - row["seen"].date()).days == 1
    assert "'seen' at row 1" in run("deidentify in.parquet -o labels.parquet --surrogates label", status=2)
    assert not list(Path().glob("labels*"))


def test_pandas_reads_a_parquet_file_whose_column_was_renamed(run):
    pd.DataFrame({"text": ["Ida Brandt called."], "Ida Brandt": [1]}).to_parquet("in.parquet")
    run("deidentify in.parquet -o out.parquet")
    assert b"Brandt" not in Path("out.parquet").read_bytes()
    assert pd.read_parquet("out.parquet").iloc[0, 1] == 1


def test_a_workbook_loses_the_names_of_its_sheet_and_its_author(run):
    book = openpyxl.Workbook()
    book.active.title, book.properties.creator = "Marta Quillfeather", "Tomas Okafor"
    book.active.append(["text", "when"])
    book.active.append(["Seen on 2019-03-14.", datetime.datetime(2019, 3, 14)])
    book.create_sheet("Other").append(["a"])
    book.save("in.xlsx")
    message = run("deidentify in.xlsx -o out.xlsx")
    new = openpyxl.load_workbook("out.xlsx")
    assert not re.search("Marta|Quillfeather|Okafor", f"{new.sheetnames} {new.properties} {message}")
    text, when = list(new.active.values)[1]
    assert f"{text} 00:00:00" == f"Seen on {when.date()}. {when.time()}" != "Seen on 2019-03-14. 00:00:00"


def test_a_frame_s_dates_stay_dates(writer):
    frame = pd.DataFrame({"text": ["Seen on 2019-03-14."], "seen": pd.to_datetime(["2019-03-14"])})
    with pytest.warns(maskwright.MaskwrightWarning):
        new = maskwright.synthesize(frame, writer=writer, goal="share", rate=0)
    assert new.dtypes["seen"] == frame.dtypes["seen"]
    assert new["text"][0] == f"Seen on {new['seen'][0].date()}." != frame["text"][0]


def test_a_file_without_a_header_is_refused(run):
    first = "Marta Quillfeather called on 14 March 2021"
    files = {"in.csv": f"1,{first}\n2,Tomas Okafor wrote twice\n3,Marta rang again\n"}
    messages = run("deidentify in.csv -o out.csv", files, 2)
    messages += run("deidentify in.csv -o out.csv", (), 2, "--text-column", first)
    assert ("no header, add one" in messages, "reads like a row of data" in messages) == (True, True)
    assert not re.search("Marta", messages)


@pytest.mark.parametrize("name", ["app.txt", "app.log"])
def test_the_lines_of_a_log_are_one_subject(run, name):
    log = "".join(f"2025-03-14 10:00:{event} user=dwhitlock ip=10.4.2.17\n" for event in ("01 login", "06 logout"))
    run(f"deidentify {name} -o out-{name}", {name: log})
    first, second = Path(f"out-{name}").read_text().splitlines()
    start, end = (datetime.datetime.fromisoformat(line[:19]) for line in (first, second))
    assert ((end - start).total_seconds(), first.split()[3:]) == (5, second.split()[3:])
    assert not re.search(r"2025|whitlock|10\.4", first)


def test_the_names_of_files_are_replaced_and_stay_distinct(run):
    names = [
        "ellery/marguerite_ellery.txt",
        "raghunathan/note_002.txt",
        "zwolak_0042.txt",
        "MRN482913.txt",
        "note_001.txt",
    ]
    files = {f"in/{name}": f"Mr. Zwolak came {'again ' * count}" for count, name in enumerate(names)}
    message = run("deidentify in -o out/ --surrogates label", files)
    written = [path.relative_to("out").as_posix() for path in Path("out").rglob("*.txt")]
    assert (len(written), "note_001.txt" in written) == (5, True)
    assert not re.search("(?i)ellery|marguerite|raghu|zwolak|482913", f"{written} {message}")
    run("deidentify in -o numbered/ --columns text")
    assert sorted(path.name for path in Path("numbered").iterdir()) == [f"{number}.txt" for number in range(5)]


def test_conll_s_comments_and_lemmas_follow_its_tokens(run):
    words = zip(["Zwolak", "came", "in", "January", "2019"], ["B-PER", "O", "O", "O", "O"], strict=True)
    lines = "".join(f"{n}\t{word}\t{word.lower()}\tX\t{tag}\n" for n, (word, tag) in enumerate(words, 1))
    run("deidentify in.conllu -o out.conllu", {"in.conllu": f"# sent_id = 1\n# annotator = jsmith77\n{lines}\n"})
    written = Path("out.conllu").read_text()
    assert written.startswith("# sent_id = 1\n# annotator = ")
    assert not re.search("(?i)zwolak|january|2019|jsmith", written)


def test_brat_s_notes_are_replaced(run):
    files = {
        "in/a.txt": "Ida Brandt came.",
        "in/a.ann": "T1\tName 0 10\tIda Brandt\n#1\tAnnotatorNotes T1\tMrs Brandt\n",
    }
    run("deidentify in -o out/ --surrogates label", files | {"in/annotation.conf": "# Ida Brandt\n[entities]\nName\n"})
    assert Path("out/annotation.conf").read_text() == "[entities]\nName\n"
    assert Path("out/a.ann").read_text() == "T1\tName 0 10\t[PERSON_1]\n#1\tAnnotatorNotes T1\tMrs [PERSON_1]\n"


def test_detect_lists_the_cells_and_a_review_of_them_counts(run):
    run("detect in.jsonl -o review.jsonl", {"in.jsonl": jsonl([{"messages": CHAT}])})
    (row,) = read_jsonl(Path("review.jsonl"))
    assert ("messages[3].content", "Boeing") in [(entry["column"], entry["text"]) for entry in row["identifiers"]]
    row["identifiers"] = [entry for entry in row["identifiers"] if entry["text"] != "Boeing"]
    run("deidentify review.jsonl -o out.jsonl --identifiers-column identifiers", {"review.jsonl": jsonl([row])})
    assert re.findall(rf"\b({IN_CHAT[4:]})\b", Path("out.jsonl").read_text()) == ["Boeing"]


@pytest.mark.parametrize("missing", [{"found": None}, {"found": ""}, {"found": " NULL"}, {}])
def test_a_row_without_a_review_is_detected_and_so_is_a_column_that_no_entry_names(run, missing):
    rows = [
        {"text": "Ida Brandt called from Leeds.", "found": [{"text": "Ida Brandt", "label": "PERSON"}]},
        {"text": "Tomas Okafor (415-555-2671) was seen."} | missing,
        {"text": "Dr. Zwolak stays.", "found": [], "note": "ask Ingrid Halvorsen about it"},
    ]
    run("deidentify in.jsonl -o out.jsonl --identifiers-column found --surrogates label", {"in.jsonl": jsonl(rows)})
    assert read_jsonl(Path("out.jsonl")) == [
        {"text": "[PERSON_1] called from Leeds."},
        {"text": "[PERSON_1] ([PHONE_NUMBER_1]) was seen."},
        {"text": "Dr. Zwolak stays.", "note": "ask [PERSON_1] about it"},
    ]


def test_a_null_text_passes_and_its_row_is_treated(hidden):
    assert hidden({"text": None, "to": "a@b.org"}, "--surrogates label") == {"text": None, "to": "[EMAIL_ADDRESS_1]"}


@pytest.mark.parametrize("seed", range(30))
def test_every_string_at_any_depth_is_visited_and_an_unchanged_value_is_the_same_object(seed):
    draw, words = random.Random(seed), []

    def value(depth):
        kind = draw.choice(["word", "word", "null", "list", "object", "json"][: 6 if depth < 4 else 3])
        if kind in ("word", "null"):
            words.extend([f"Word{len(words)}."] * (kind == "word"))
            return words[-1] if kind == "word" else None
        items = [value(depth + 1) for _ in range(draw.randrange(4))]
        return (
            items if kind == "list" else json.dumps(items) if kind == "json" else dict(zip("abc", items, strict=False))
        )

    nested, place = [value(0) for _ in range(3)], Place.of_column("meta")
    assert visit_cells(nested, place, lambda _, stored: stored) is nested
    changed = visit_cells(nested, place, lambda cell, stored: stored.replace("Word", "New"))
    assert json.dumps(changed) == json.dumps(nested).replace("Word", "New")


def test_a_log_of_json_lines_still_parses_and_is_one_subject(run):
    log = jsonl([{"at": f"2025-03-14T10:00:0{second}Z", "msg": "Sent to\nnora@mailhost.org"} for second in (1, 6)])
    for flags in ("", "--text-column msg"):
        run(f"deidentify app.log -o out.log {flags}", {"app.log": log})
        first, second = read_jsonl(Path("out.log"))
        start, end = (datetime.datetime.fromisoformat(row["at"]) for row in (first, second))
        assert ((end - start).total_seconds(), first["msg"]) == (5, second["msg"])
        assert not re.search("2025|nora", str(first))


def test_a_text_that_is_nested_too_deep_is_a_bad_row(run):
    files = {"in.jsonl": jsonl([{"text": "Fine."}, {"text": "Fine.", "note": "a%" + "25" * 20 + "40b.org"}])}
    assert re.search("line 2: .* nested more than 16 deep", run("deidentify in.jsonl -o out.jsonl", files, 2))
    assert "Skipped as bad: 1 row" in run("deidentify in.jsonl -o out.jsonl --skip-bad")


def test_coordinates_stay_on_the_globe(run):
    rows = [{"text": f"Row {number}", "lat": 53.800755, "lon": -122.549077} for number in range(60)]
    run("deidentify in.jsonl -o out.jsonl", {"in.jsonl": jsonl(rows)})
    for row in read_jsonl(Path("out.jsonl")):
        assert (0 < row["lat"] < 90, -180 < row["lon"] < 0, row["lat"] != 53.800755) == (True, True, True)
