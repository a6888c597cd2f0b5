"""Text files give the same lines, whatever their compression, encoding and line endings."""

import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright import InputError, OptionError
from maskwright.io.textfile import TextFile
from tests.files import TEXTS

CONTENT = "".join(f"{text}\n" for text in TEXTS * 20).encode()
line_text = st.text(st.characters(codec="utf-8", min_codepoint=32, exclude_characters="\ufeff"), max_size=20)


def read(path, content):
    path.write_bytes(content)
    return [line for _, line in TextFile(path, path.name).lines()]


@given(
    texts=st.lists(line_text, min_size=1, max_size=6),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    name=st.sampled_from(["in.txt", "in.txt.gz", "IN.TXT.GZ"]),
    data=st.data(),
)
def test_lines_do_not_depend_on_compression_or_the_file_name(tmp_path, texts, encoding, ending, name, data):
    lines = [f"a{text}{ending}" for text in texts]
    content = "".join(lines).encode(encoding)
    cut = data.draw(st.integers(0, len(content)))
    assert read(tmp_path / name, content) == lines
    assert read(tmp_path / name, gzip.compress(content)) == lines
    assert read(tmp_path / name, gzip.compress(content[:cut]) + gzip.compress(content[cut:])) == lines


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
@given(data=st.data())
def test_a_cut_off_or_damaged_compressed_file_is_refused(tmp_path, compress, data):
    packed = compress(CONTENT)
    position = data.draw(st.integers(12, len(packed) - 9))
    with pytest.raises(InputError, match="damaged or cut-off"):
        read(tmp_path / "in.txt.gz", packed[:position])
    with pytest.raises(InputError, match=r"in\.txt\.gz"):
        read(tmp_path / "in.txt.gz", packed[:position] + bytes(byte ^ 0xFF for byte in packed[position:]))


def test_an_output_is_never_named_for_a_compression_that_is_not_written(synth):
    with pytest.raises(OptionError, match="is not known"):
        synth("in.jsonl.xz", lzma.compress(b'{"text": "old"}\n'), "out.jsonl.xz")


def test_a_folder_in_windows_1252_gets_a_notice(synth, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.txt").write_bytes("The old café.".encode("cp1252"))
    synth("notes", None, "out.jsonl")
    assert ["Windows-1252" in note for note in synth.summary.notes] == [True]


@pytest.mark.parametrize(("text", "encoding", "status"), [("The café [MASK].", "cp1252", 0), ("старая", "cp1251", 2)])
@pytest.mark.parametrize("name", ["fill", "score"])
def test_a_command_without_the_flag_says_how_to_save_its_input(
    command, monkeypatch, tmp_path, name, text, encoding, status
):
    (tmp_path / "in.txt").write_bytes(text.encode(encoding))
    with (tmp_path / "in.txt").open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        code, _, message = command(name)
    assert (code, "it as UTF-8" in message, "--encoding" in message) == (status, True, False)
