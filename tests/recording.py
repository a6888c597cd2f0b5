"""Run the public interface on fixed inputs, and write each result to a file.

Two versions behave alike if their folders are equal. To compare them on any model, run this under each:

    python -m tests.recording FOLDER MODEL [--generator MODEL] [--precision int8] [--entity-model MODEL]
"""

import argparse
import contextlib
import dataclasses
import functools
import gzip
import json
import warnings
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

import maskwright
from maskwright import keywords
from tests.files import jsonl, labelled_rows, table

# The first release had no goals, and did what `free` does.
FREE = {"goal": "free"} if "goal" in keywords.RewriteOptions.__annotations__ else {}
NOTES = [
    ("Anna Lee walked to the old market in Leeds, and gave her friend a letter on 3 May.", "Anna Lee", "Leeds"),
    ("The young teacher did not open the table, but Omar often kept 5 mg in Oslo.", "Omar", "Oslo"),
    ("Call Mia Chen on 555-0142 or see www.example.org: the winter story was late in York.", "Mia Chen", "York"),
    ("An unremarkable, well-known village doctor told Tom that Anna Lee had left New Haven.", "Tom", "New Haven"),
]
TEXTS = [text for text, *_ in NOTES]
SPANS = [
    [
        {"start": text.index(name), "end": text.index(name) + len(name), "label": label}
        for name, label in zip(names, ("PER", "LOC"), strict=True)
    ]
    for text, *names in NOTES
]
TOKENS = [["Anna", "Lee", "often", "walked", "to", "Leeds", "."], ["The", "old", "teacher", "met", "Omar", "late"]]
TAGS = [["B-PER", "I-PER", "O", "O", "O", "B-LOC", "O"], ["O", "O", "O", "O", "B-PER", "O"]]
ODD_TEXTS = [
    "",
    "Fine.",
    "Der alte Lehrer hat heute nicht mit dem Kind in der Stadt gespielt und ist müde.",
    "今天天气很好，我们去公园散步。",
    "Book [Oslo](city) for the late summer 🙂 with the ECG table",
    " ".join(TEXTS * 10),
]
LABELLED = labelled_rows(40)
BLANKS = ["The [MASK] teacher walked to the [MASK:1-3].", "A [MASK:winter|late summer] [MASK:2] story, \\[MASK]."]
MANY_BLANKS = "The [MASK:1-4] teacher [MASK:1-4] a [MASK:1-3] letter in [MASK:winter|summer]."

DECODING = {
    "default": {},
    "sampled": {"temperature": 1.0, "top_p": 0.8, "seed": 5, "variant": 2},
    "refine": {"refine": 2},
    "radius": {"policy": "spaced", "radius": 2},
    "serial": {"policy": "serial"},
    "left-to-right": {"policy": "left-to-right", "per_step": 2},
    "right-to-left": {"policy": "right-to-left", "steps": 2},
    "random": {"policy": "random"},
    "hard-first": {"policy": "hard-first"},
    "mask-predict": {"policy": "mask-predict", "steps": 3},
    "path-selection": {"policy": "path-selection", "steps": 3, "beams": 2, "search": "exact"},
    "token-beam": {"policy": "token-beam", "steps": 3, "beams": 2},
}
REWRITING = {
    "rate": {"rate": 0.8, "novelty": 0.2},
    "no-rate": {"rate": 0},
    "token": {"unit": "token", "keep": "none", "auto_protect": False},
    "keep": {"keep": "stopwords,numbers", "rate": 1},
    "protect": {"protect": ["old market"], "protect_regex": r"te\w+", "protect_list": "clinical", "rate": 1},
    "avoid": {"avoid": ["a", "the story"], "rate": 0.7},
    "guide": {"guide": True, "rate": 0.6},
    "replace": {"replace": "PER,LOC"},
    "mentions": {"replace": "LOC", "mentions": {"LOC": ["Lima", "San Jose"]}},
    "redact": {"redact": "PER", "redact_regex": r"\d{3}-\d{4}"},
    "redact-and-replace": {"redact": "PER", "replace": "LOC", "guide": True, "rate": 0.6},
}
SUMMARY = [field.name for field in dataclasses.fields(maskwright.Summary)][:10]  # those of the first release
SCORING = ["pll", "pll-word", "pll-ahead", "left-to-right", "reveal", "path-selection"]
FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx", "csv.gz"]


def method_results(writer, generator, entity_model):
    rewrite = functools.partial(writer.rewrite, **FREE)
    for name, options in DECODING.items():
        yield f"fill {name}", writer.fill(BLANKS, **options)
        yield f"rewrite {name}", rewrite(TEXTS[:2], **options)
        yield f"generate {name}", generator.generate(TEXTS[0], **options)
    yield "fill top", writer.fill([*BLANKS, MANY_BLANKS], top=3)
    yield "fill trace", writer.fill(BLANKS, trace=True)
    yield "generate top", generator.generate(TEXTS[:2], top=2, trace=True, length_beam=2, min_length=2, max_length=6)
    for name, options in REWRITING.items():
        yield f"rewrite {name}", rewrite(TEXTS, spans=SPANS, **options)
    yield "rewrite odd texts", rewrite(ODD_TEXTS)
    yield "rewrite language", rewrite(ODD_TEXTS[2], language="de")
    yield "rewrite tokens", rewrite(tokens=TOKENS, tags=TAGS, rate=0.6, replace="PER")
    yield "rewrite exemplar", rewrite([*TEXTS, "Of the."], exemplar="Was the letter not in a market?")
    yield "rewrite exemplars", rewrite(TEXTS[:2], exemplar=["A friend walked.", "Who opened the table?"])
    texts, labels = ([row[column] for row in LABELLED] for column in ("text", "label"))
    yield "rewrite labels", rewrite(texts, labels=labels)[:8]
    if entity_model:
        yield "rewrite entities", rewrite(TEXTS, keep="entities", entity_model=entity_model, rate=1)
    for method in SCORING:
        yield f"score {method}", writer.score([" a late letter", " Leeds"], context=TEXTS[0], method=method)
    yield "score per token", writer.score(TEXTS[1], per_token=True)


def write_inputs():
    rows = [
        {"id": n, "text": text, "entities": spans} for n, (text, spans) in enumerate(zip(TEXTS, SPANS, strict=True))
    ]
    cells = [["id", "text", "entities"], *([row["id"], row["text"], json.dumps(row["entities"])] for row in rows)]
    sentences = ("".join(map("{}\t{}\n".format, *pair)) for pair in zip(TOKENS, TAGS, strict=True))
    files = {
        "in.csv": table(cells),
        "in.tsv": table(cells, delimiter="\t"),
        "in.jsonl": jsonl(rows),
        "in.json": json.dumps(rows, indent=2),
        "in.conll": "\n".join(sentences),
        "in.txt": "\n".join(TEXTS + ODD_TEXTS[:2]) + "\n",
        "labelled.jsonl": jsonl(LABELLED),
        "tagged.jsonl": jsonl({"tokens": a, "ner_tags": b} for a, b in zip(TOKENS, TAGS, strict=True)),
        "pairs.jsonl": jsonl({"a": a, "b": b} for a, b in zip(TEXTS, reversed(TEXTS), strict=True)),
        "short.txt": "Late letter\nFine\n",
        "in/a.txt": TEXTS[0],
        "in/b.txt": TEXTS[1],
    }
    Path("in").mkdir()
    for name, content in files.items():
        Path(name).write_bytes(content.encode())
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "in.parquet")
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    book.save("in.xlsx")


def synth_runs():
    """The input, the output and the options of each run."""
    spans = {"spans_column": "entities"}
    for extension in FORMATS:
        yield f"in.{extension.removesuffix('.gz')}", f"format.{extension}", {**spans, "n": 2}
    yield "in.conll", "format.conll", {"n": 2, "replace": "PER"}
    yield "in.txt", "format.txt", {"n": 2}
    yield "in", "folder/", {}
    yield "in.jsonl", "details.jsonl", {**spans, "details": True, "edits": True, "include_original": True}
    yield "in.jsonl", "redact.jsonl", {**spans, **REWRITING["redact-and-replace"], "n": 2, "edits": True}
    yield "in.jsonl", "protect.csv", {**spans, **REWRITING["protect"], **REWRITING["mentions"], "avoid": "a"}
    yield "in.txt", "exemplar.txt", {"exemplar": "Was the letter not in a market?", "n": 2}
    yield "labelled.jsonl", "labels.csv", {"label_column": "label", "columns": "text,label", "limit": 24}
    yield "tagged.jsonl", "tagged-out.jsonl", {"n": 2, "redact": "PER"}
    yield "pairs.jsonl", "pairs-out.jsonl", {"text_column": ["a", "b"]}
    yield "short.txt", "retries.txt", {"n": 6}
    yield "short.txt", "guided-retries.txt", {"n": 6, "guide": True}


def record(folder, writer, generator, entity_model=None):
    """Write `results.jsonl` and the outputs of `synth` into a new folder."""
    folder.mkdir()
    with contextlib.chdir(folder), warnings.catch_warnings(action="ignore", category=maskwright.MaskwrightWarning):
        results = dict(method_results(writer, generator, entity_model))
        write_inputs()
        Path("synth").mkdir()
        for source, output, options in synth_runs():
            summary = maskwright.synthesize(source, f"synth/{output}", writer=writer, **options, **FREE)
            results[f"synth {output}"] = {name: getattr(summary, name) for name in SUMMARY} | {"words_per_second": 0.0}
        lines = (
            json.dumps([name, result], default=first_fields, ensure_ascii=False) for name, result in results.items()
        )
        Path("results.jsonl").write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def first_fields(value):
    """Without the fields of a `Result` that only the goal `train` sets, and that version 1 lacks."""
    later = ("label", "confidence") if isinstance(value, maskwright.Result) else ()
    return {name: field for name, field in vars(value).items() if name not in later or field is not None}


def content(path):
    """A recorded file as text, without what differs from one machine, library version or day to the next."""
    if path.name.endswith(".meta.json"):
        meta = json.loads(path.read_bytes())
        del meta["package_version"], meta["settings"]["model"], meta["model"]["name"]
        if path.name.endswith((".xlsx.meta.json", ".parquet.meta.json")):
            del meta["input"]  # the hash of a file that a library wrote
        return json.dumps(meta)
    if path.suffix == ".parquet":
        return str(pyarrow.parquet.read_table(path).to_pylist())
    if path.suffix == ".xlsx":
        return str(list(openpyxl.load_workbook(path).active.values))
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("model")
    parser.add_argument("--generator", default=Path(__file__).with_name("released") / "version-1" / "generator")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--entity-model")
    given = parser.parse_args()
    writers = (maskwright.load(name, precision=given.precision) for name in (given.model, given.generator))
    record(given.folder, *writers, given.entity_model)
