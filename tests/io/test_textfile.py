"""Text files give the same lines, whatever their compression, encoding and line endings."""

import bz2
import gzip
import json
import lzma
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright import InputError, OptionError
from maskwright.cli import main
from maskwright.eval.report.pairs import read_pairs
from maskwright.io import textfile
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


NAME = "Łukasz Wałęsa"
SAVED = {
    "in.txt": {"in.txt": f"Plain.\nMr. {NAME} came.\n"},
    "in.log": {"in.log": f"Plain.\nMr. {NAME} came.\n"},
    "in.csv": {"in.csv": f"text\nPlain.\nMr. {NAME} came.\n"},
    "in.jsonl": {"in.jsonl": f'{{"text": "Plain."}}\n{{"text": "Mr. {NAME} came."}}\n'},
    "in.json": {"in.json": f'[{{"text": "Plain."}}, {{"text": "Mr. {NAME} came."}}]'},
    "in.conll": {"in.conll": "Plain O\n\nMr. O\nŁukasz B-PER\nWałęsa I-PER\ncame O\n"},
    "in.eml": {"in.eml": f"Subject: visit\n\nMr. {NAME} came.\n"},
    "folder": {"folder/a.txt": "Plain.", "folder/b.txt": f"Mr. {NAME} came."},
    "brat": {"brat/a.txt": f"Mr. {NAME} came.", "brat/a.ann": f"T1\tPER 4 17\t{NAME}\n"},
}


@pytest.fixture
def hide(capfd, tmp_path):
    """Runs a command that finds identifiers, and gives its status with its output or its error."""

    def run(name, *flags, command="deidentify"):
        status = main([command, str(tmp_path / name), "-o", "-", "--detector", "none", *flags])
        return status, capfd.readouterr()[bool(status)]

    return run


def save(folder, files, encoding):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode(encoding))


@pytest.mark.parametrize("name", SAVED)
def test_no_encoding_is_guessed_when_hiding(hide, tmp_path, name):
    save(tmp_path, SAVED[name], "cp1250")
    for status, message in (hide(name), hide(name, "--skip-bad"), hide(name, command="detect")):
        assert (status, "--encoding" in message, "ukasz" in message) == (2, True, False)
    status, output = hide(name, "--encoding", "cp1250", "--surrogates", "label")
    assert (status, "[PERSON_1]" in output, re.search("ukasz|Wa.{1,12}sa", output)) == (0, True, None)


def test_legacy_bytes_far_into_a_file_are_skipped_only_if_it_is_named_utf8(hide, tmp_path, monkeypatch):
    monkeypatch.setattr(textfile, "_BLOCK_BYTES", 8)
    (tmp_path / "in.txt").write_bytes(f"a café\n{' ' * 5000}\n".encode() + NAME.encode("cp1250"))
    assert hide("in.txt", "--skip-bad")[0] == 2
    assert hide("in.txt", "--skip-bad", "--encoding", "utf-8") == (0, f"a café\n{' ' * 5000}\n")


def test_the_flag_does_not_garble_the_utf8_files_of_a_folder(hide, tmp_path):
    save(tmp_path, {"in/a.txt": NAME}, "cp1250")
    save(tmp_path, {"in/b.txt": NAME}, "utf-8")
    output = hide("in", "--encoding", "cp1250", command="detect")[1]
    assert [json.loads(line)["text"] for line in output.splitlines()] == [NAME, NAME]


@pytest.mark.parametrize(("encoding", "status"), [("utf-16", 0), ("utf-32", 0), ("utf-8-sig", 0), ("utf-16-be", 2)])
def test_only_a_mark_names_a_wide_encoding_when_hiding(hide, tmp_path, encoding, status):
    save(tmp_path, {"in.txt": "a plain line\n"}, encoding)
    assert hide("in.txt")[0] == status


def test_a_report_guesses_an_encoding_only_as_a_run_that_hid_nothing_did(synth, tmp_path):
    save(tmp_path, {"in.txt": "The old café.\n", "copy.txt": "The old café.\n"}, "cp1252")
    original, copy = str(tmp_path / "in.txt"), str(tmp_path / "copy.txt")
    with pytest.raises(InputError, match="--encoding"):
        read_pairs(original, copy, None, {})
    assert read_pairs(original, copy, None, {"encoding": "cp1252"}).synthetic.rows[0].text == "The old café."
    assert read_pairs(original, str(synth("in.txt", None)), None, {}).original.rows[0].text == "The old café."
