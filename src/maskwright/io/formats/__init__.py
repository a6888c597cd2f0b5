"""Choosing a file's format, and the reader and writer for it."""

import re
from codecs import BOM_UTF8
from importlib import import_module

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.documents import DOCUMENT_FORMATS, conversion_advice, document_format, is_lock_file, looks_like_mail
from maskwright.io.formats.brat import is_brat
from maskwright.io.formats.conll import looks_like_conll
from maskwright.io.formats.fasttext import looks_like_fasttext
from maskwright.io.formats.jsonfiles import looks_like_pairs
from maskwright.io.formats.plain import extension, is_log
from maskwright.io.formats.squad import looks_like_squad
from maskwright.io.rows import InputPath, Reader, Sink, is_header
from maskwright.io.textfile import TextFile
from maskwright.io.tools import recognise

__all__ = ["DOCUMENT_FORMATS", "FOLDERS", "extension", "input_format", "make_reader", "output_format", "sink_class"]

# Each format's module, reader and writer. Modules are imported on demand, since some need an extra.
_CLASSES = {
    "csv": ("delimited", "DelimitedReader", "DelimitedSink"),
    "tsv": ("delimited", "TabReader", "TabSink"),
    "jsonl": ("jsonfiles", "JsonReader", "JsonLinesSink"),
    "json": ("jsonfiles", "JsonReader", "JsonArraySink"),
    "parquet": ("parquet", "ParquetReader", "ParquetSink"),
    "xlsx": ("workbook", "WorkbookReader", "WorkbookSink"),
    "conll": ("conll", "ConllReader", "ConllSink"),
    "text": ("plain", "LinesReader", "LinesSink"),
    "folder": ("plain", "FolderReader", "FolderSink"),
    "fasttext": ("fasttext", "FastTextReader", "FastTextSink"),
    "brat": ("brat", "BratReader", "BratSink"),
    "brat-file": ("brat", "BratReader", "BratFileSink"),
    "rasa": ("rasa", "RasaReader", "RasaSink"),
    "squad": ("squad", "SquadReader", "SquadSink"),
    "spacy": ("docbin", "DocBinReader", "DocBinSink"),
    "dataset": ("saved_dataset", "SavedDatasetReader", "SavedDatasetSink"),
    "docx": ("documents", "WordReader", ""),
    "pdf": ("documents", "PdfReader", ""),
    "eml": ("documents", "MailReader", ""),
    "whole-text": ("documents", "", "WholeTextSink"),  # what "text" means for a document
    "npy": ("npy", "", "NpySink"),  # only `embed` writes it
}
FOLDERS = ("folder", "brat", "dataset")
# An output that is named like the second of these keeps the first, if the input has it.
_KEPT = {("fasttext", "text"), ("squad", "json"), ("brat", "folder"), ("dataset", "folder")}
_EXTENSIONS = {
    **{f".{name}": name for name in ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "conll", "text", "spacy")},
    **{f".{name}": name for name in DOCUMENT_FORMATS},
    ".log": "text",
    **dict.fromkeys([".yml", ".yaml"], "rasa"),
    **dict.fromkeys([".conllu", ".iob", ".iob2", ".bio"], "conll"),
    **{".tab": "tsv", ".ndjson": "jsonl", ".jsonlines": "jsonl", ".pq": "parquet", ".xlsm": "xlsx", ".txt": "text"},
}
_KNOWN = ".csv, .tsv, .jsonl, .json, .parquet, .xlsx, .conll or .txt"
_ONLY_READ = (".xlsm", ".bz2", ".xz", ".zst", ".ann")  # extensions that are read but never written
_NOT_TEXT = ("parquet", "xlsx", "spacy", "brat-file", *FOLDERS)


def input_format(location: InputPath, settings: CorpusSettings) -> str:
    """Returns the format that the flag names, or else the extension or, if that does not tell, the content."""
    if not location.path.exists():
        raise InputError(f"There is no file or folder {quote(location.name, 200)}. Check the path.")
    if settings.input_format in FOLDERS:
        return settings.input_format
    if not settings.input_format and is_brat(location.path):
        return "brat"
    if location.path.is_dir():
        has = {
            name for name in ("dataset_dict.json", "dataset_info.json", "state.json") if (location.path / name).exists()
        }
        return "dataset" if "dataset_dict.json" in has or len(has) == 2 else "folder"
    if location.path.stat().st_size <= len(BOM_UTF8) and not location.path.read_bytes().removeprefix(BOM_UTF8):
        raise InputError(f"{location.name} is empty: it has no rows. Check that it is the right file.")
    named = settings.input_format or _EXTENSIONS.get(extension(location.name))
    if is_lock_file(location.name):
        raise InputError(
            f"{location.name} is the lock file that Word keeps beside an open document. Name the document."
        )
    if not settings.input_format and (document := document_format(location.path)):
        return document
    if settings.input_format or named not in (None, "text", "tsv", "json"):
        return str(named)
    if advice := conversion_advice(location.name):
        raise InputError(f"{location.name}: {advice}")
    with location.path.open("rb") as file:
        if named is None and (binary := {b"PAR1": "parquet", b"PK\3\4": "xlsx"}.get(file.read(4))):
            return binary
    return _text_format(location, named, settings)


def _text_format(location: InputPath, named: str | None, settings: CorpusSettings) -> str:
    """Returns the format that a text file's first lines show. `named` is that of its extension."""
    head = TextFile.of_corpus(location.path, location.name, settings).head()
    lines = [line for line in re.split(r"[\r\n]", head) if line.strip()]
    if is_log(location.name):
        return _log_format(lines, settings)
    lines = lines[:30]
    if named is None and looks_like_mail(head):
        return "eml"
    if looks_like_squad(head) and not any(name.startswith("data[") for name in settings.text_column):
        return "squad"
    if named == "json" or re.match(r'\s*\[\s*\{\s*"', head):
        return "json"
    if named is None and looks_like_pairs(head):
        return "json" if re.match(r"\s*\[\s*\[", head) else "jsonl"
    if named is None and re.search(r"(?m)^nlu:\s*$", head):
        return "rasa"
    has_json_line = any(re.match(r'\[?\{"[^"]*" ?:', line) for line in lines[:5])
    if re.match(r'\s*\{\s*"', head) or (named is None and has_json_line):
        return "jsonl"
    if named != "tsv" and looks_like_fasttext(lines):
        return "fasttext"
    if not settings.text_column and looks_like_conll(head):
        return "conll"
    if table := _table_format(lines, settings, named is None):
        return named if named == "tsv" else table
    if named is None and extension(location.name):
        known = _KNOWN.replace(" or", ", .docx, .pdf, .eml, .log or")
        raise InputError(f"The format of {location.name} is not known. Name it {known}, or pass --input-format.")
    return named or ("csv" if settings.delimiter or settings.header_row else "text")


def _log_format(lines: list[str], settings: CorpusSettings) -> str:
    """Returns a log's format. One that mixes JSON with other lines is plain text, unless a column is named."""
    is_json = [line.lstrip().startswith('{"') for line in lines[:-1] or lines]  # the last line may be cut
    has_no_text = settings.is_sensitive and not re.search(r'"text"\s*:', "".join(lines[:1]))  # so each line is one
    if any(is_json) and (settings.text_column or (all(is_json) and not has_no_text)):
        return "jsonl"
    return _table_format(lines[: 30 if settings.text_column else 1], settings, False) or "text"


def _table_format(lines: list[str], settings: CorpusSettings, unknown_extension: bool) -> str | None:
    """Returns csv or tsv if a line near the top is a header. As plain text, a table's labels would be rewritten."""
    for index, line in enumerate(lines):
        for delimiter in "\t,;|":
            cells = line.replace('"', "").split(delimiter)
            if len(cells) < 2 or any(len(cell.split()) > 3 for cell in cells):
                continue
            next_line_agrees = all(delimiter in later for later in lines[index + 1 : index + 2])
            bare_names = unknown_extension and index == 0 and all(cell.isidentifier() for cell in cells)
            if next_line_agrees and (is_header(cells, settings) or bare_names):
                return "tsv" if delimiter == "\t" else "csv"
    return None


def output_format(output: str, input_name: str, source_format: str, settings: CorpusSettings) -> str:
    """Returns the format that the flag or else the extension names. `-` and the input's extension keep the input's."""
    shown, is_document = quote(output, 200), source_format in DOCUMENT_FORMATS
    if settings.output_format:
        name = settings.output_format
    elif output == "-":
        name = "jsonl" if source_format in FOLDERS else "text" if is_document else source_format
    elif not extension(output) and not output.lower().endswith(".gz"):
        if source_format not in FOLDERS and not output.endswith(("/", "\\")):
            raise OptionError(f"The output {shown} needs an extension ({_KNOWN}), or a closing / for a folder.")
        name = "folder"
    elif extension(output) == extension(input_name) and extension(output) not in _ONLY_READ and not is_document:
        name = source_format
    elif not (name := _EXTENSIONS.get(extension(output), "")) or extension(output) in _ONLY_READ:
        raise OptionError(f"The format of {shown} is not known. Name it {_KNOWN}, or pass --output-format.")
    if name in DOCUMENT_FORMATS:
        raise OptionError(
            f"The output {shown} cannot be a .{name} file, since an edited copy could hold hidden content. "
            "Name it .txt, .csv or .jsonl."
        )
    if is_document and name == "text":
        name = "whole-text"
    if (source_format, name) in _KEPT and not settings.output_format:
        name = source_format
    is_one_text = source_format == "brat" and extension(input_name) in (".txt", ".ann")
    if is_one_text and extension(output) == ".txt" and settings.output_format in (None, "brat"):
        name = "brat-file"
    if (name in _NOT_TEXT and output.lower().endswith(".gz")) or (name in FOLDERS and output == "-"):
        raise OptionError(f"The output {shown} cannot be in the format {name!r}. Choose another name.")
    return name


def make_reader(name: str, location: InputPath, settings: CorpusSettings) -> Reader:
    module, kind, _ = _CLASSES[name]
    reader: Reader = getattr(import_module(f"{__name__}.{module}"), kind)(location, settings)
    recognise(reader)
    return reader


def sink_class(name: str) -> type[Sink]:
    module, _, sink = _CLASSES[name]
    return getattr(import_module(f"{__name__}.{module}"), sink)  # type: ignore[no-any-return]
