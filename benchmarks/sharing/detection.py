"""The share of marked identifiers that `maskwright detect` finds, and of other words that it spares, beside Presidio.

A mention is found if all its words are, titles aside. Intervals are bootstrapped over documents.
"""

import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import report
from benchmarks.common.changes import percent
from benchmarks.common.commands import COMMAND
from benchmarks.common.data import read_rows, read_split, write_rows
from benchmarks.peers import launch
from maskwright.eval.metrics.intervals import estimate

WORD = re.compile(r"\w+")
TITLES = {"mr", "mrs", "ms", "miss", "dr", "prof", "sir"}
DIRECT = "PERSON STREET_ADDRESS EMAIL_ADDRESS PHONE_NUMBER CREDIT_CARD IBAN_CODE US_SSN US_DRIVER_LICENSE IP_ADDRESS"
DIRECT += " DOMAIN_NAME ZIP_CODE"
KIJI_DIRECT = "FIRSTNAME SURNAME BUILDINGNUM STREET ZIP EMAIL PHONENUMBER URL SSN IBAN CREDITCARDNUMBER PASSPORTID"
KIJI_DIRECT += " IDCARDNUM NATIONALID TAXNUM DRIVERLICENSENUM LICENSEPLATENUM"


def words_hidden(row, spans):
    """For each word of the text: its range, its spelling, and whether a span touches it."""
    hidden = np.zeros(len(row["text"]), bool)
    for span in spans:
        hidden[span["start"] : span["end"]] = True
    return [
        (*match.span(), match[0], hidden[match.start() : match.end()].any()) for match in WORD.finditer(row["text"])
    ]


def inside(mention, words):
    return [
        is_hidden
        for start, end, word, is_hidden in words
        if start < mention["end"] and end > mention["start"] and word.lower() not in TITLES
    ]


def found(field, values, row, words):
    mentions = [inside(mention, words) for mention in row["entities"] if mention[field] in values.split()]
    return sum(all(mention) for mention in mentions if mention), sum(map(bool, mentions))


def spared(row, words):
    return sum(not any(inside(mention, words)) for mention in row["entities"]), len(row["entities"])


def hidden(row, words):
    return sum(is_hidden for *_, is_hidden in words), len(words)


MEASURES = {
    "tab": {
        "direct identifiers found": partial(found, "kind", "direct"),
        "quasi identifiers found": partial(found, "kind", "quasi"),
        "words hidden": hidden,
    },
    "presidio": {
        "names, street addresses, contacts and codes found": partial(found, "label", DIRECT),
        "places and organisations found": partial(found, "label", "GPE ORGANIZATION"),
        "words hidden": hidden,
    },
    "kiji": {
        "names, street addresses, contacts and codes found": partial(found, "label", KIJI_DIRECT),
        "passwords and tokens found": partial(found, "label", "PASSWORD SECURITYTOKEN"),
        "user names found": partial(found, "label", "USERNAME"),
        "places and organisations found": partial(found, "label", "CITY STATE COUNTRY COMPANYNAME"),
        "ages and dates of birth found": partial(found, "label", "AGE DATEOFBIRTH"),
        "words hidden": hidden,
    },
    "wnut17": {
        "people found": partial(found, "label", "person"),
        "places and companies found": partial(found, "label", "location corporation"),
        "words hidden": hidden,
    },
    "samsum": {"speakers' names found": partial(found, "label", "speaker"), "words hidden": hidden},
    "bc5cdr": {"disease and chemical mentions left": spared},
    "mtsamples": {"words hidden": hidden},
}


def read_set(data, name, split, count):
    """A chat has no labels, so its mentions are the speakers' names, wherever they stand."""
    if split == "validation" and name in ("presidio", "mtsamples"):
        split = "train"
    elif split == "train" and name == "kiji":
        split = "validation"
    rows = read_split(data, f"{name}/{split}")[: count if name == "mtsamples" else None]
    if name != "samsum":
        return rows
    chats = []
    for row in rows:
        speakers = set(re.findall(r"(?m)^(\w[\w ]{1,30}):", row["source"]))
        matches = (match for name in speakers for match in re.finditer(rf"\b{re.escape(name)}\b", row["source"]))
        mentions = [{"start": match.start(), "end": match.end(), "label": "speaker"} for match in matches]
        chats.append({"text": row["source"], "entities": mentions})
    return chats


def detect(texts, flags=()):
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "found.jsonl")
        write_rows(source, [{"text": text} for text in texts])
        subprocess.run([*COMMAND, "detect", source, "-o", output, *flags], check=True)
        return [row["identifiers"] for row in read_rows(output)]


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--split", default="test", choices=["train", "validation", "test"])
    parser.add_argument("--sets", nargs="+", default=list(MEASURES), choices=list(MEASURES))
    parser.add_argument("--notes", type=int, default=200, help="of mtsamples")
    parser.add_argument("--presidio", metavar="PYTHON", help=launch.PRESIDIO_HELP)
    arguments = parser.parse_args()
    report.print_environment()
    methods = {"maskwright": detect, "--detector none": partial(detect, flags=["--detector", "none"])}
    if arguments.presidio:
        methods["Presidio"] = partial(launch.presidio, arguments.presidio)
    report.print_header("Set", "Measure, %", "Of", *methods)
    for name in arguments.sets:
        rows = read_set(arguments.data, name, arguments.split, arguments.notes)
        words = [list(map(words_hidden, rows, method([row["text"] for row in rows]))) for method in methods.values()]
        for title, measure in MEASURES[name].items():
            tables = [np.array(list(map(measure, rows, own))) for own in words]
            shares = (estimate(percent, table).show(1) for table in tables)
            report.print_row(f"`{name}`", title, f"{tables[0][:, 1].sum():,}", *shares)


if __name__ == "__main__":
    main()
