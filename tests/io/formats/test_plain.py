"""Plain text, as lines or as a folder of files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import read_jsonl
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
