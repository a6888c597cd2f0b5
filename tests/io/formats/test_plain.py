"""Plain text, as lines or as a folder of files."""

import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import jsonl, read_jsonl
from tests.io.samples import cells

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")


@given(
    st.lists(cells.map(lambda text: "a" + text.replace("\r", "").replace("\n", "")) | st.just(""), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
)
def test_lines_round_trip_byte_for_byte(synth, lines, ending):
    content = "".join(line + ending for line in lines).encode()
    assert synth("in.txt", content, rate=0).read_bytes() == content


def test_a_folder_of_text_files(synth, tmp_path):
    (tmp_path / "notes" / "deep").mkdir(parents=True)
    files = {"a.txt": "The old\r\nmill.\r\n", "deep/b.MD": ""}
    for name, text in {**files, "a.png": "x", ".hidden.txt": "x"}.items():
        (tmp_path / "notes" / name).write_bytes(text.encode())
    output = synth("notes", None, "copy", rate=0)
    assert {p.relative_to(output).as_posix(): p.read_bytes().decode() for p in output.rglob("*.*")} == files
    assert "a.png" in synth.summary.notes[0]
    assert sorted(p.name for p in synth("notes", None, "copy", n=2).rglob("*.*")) == [
        "a.0.txt",
        "a.1.txt",
        "b.0.MD",
        "b.1.MD",
    ]
    assert read_jsonl(synth("notes", None, "out.jsonl", rate=0)) == [
        {"file": name, "text": text} for name, text in files.items()
    ]


def test_files_that_would_share_a_name_are_both_written(synth, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.txt").write_text("One")
    (tmp_path / "notes" / "a.txt.gz").write_bytes(gzip.compress(b"Two"))
    output = synth("notes", None, "copy", rate=0)
    assert {path.name: path.read_text() for path in output.iterdir()} == {"a.txt": "One", "a-2.txt": "Two"}


@pytest.mark.parametrize("name", ["app.log", "APP.LOG", "app.log.1", "app.log.2.gz", "app.log-20250314", "a.log.1.xz"])
@pytest.mark.parametrize(
    "content",
    [
        "2025-03-14 10:00:01 login user=dwhitlock ip=10.4.2.17\n2025-03-14 10:00:06 logout user=dwhitlock\n",
        '{"msg": "up"}\nTraceback (most recent call last):\n  File "a.py"\n',
        "started\nINFO,text,plain\nINFO,image,png\n",
    ],
    ids=["plain", "partly JSON", "like a table"],
)
def test_a_log_is_plain_text(synth, name, content):
    pack = {"gz": gzip.compress, "xz": lzma.compress}.get(name[-2:], bytes)
    assert synth(name, pack(content.encode()), "out.log.1", rate=0).read_text() == content


def test_a_log_of_json_lines_is_json_lines(synth):
    rows = [{"level": 1, "msg": "The old mill."}, {"level": 2, "msg": "The river."}]
    written = read_jsonl(synth("app.log.1", jsonl(rows), "out.log", text_column="msg"))
    assert [row["level"] for row in written] == [1, 2]
    assert written != rows
