"""Load lm-eval's tasks by name, optionally from local copies of their data, and sample their items."""

import difflib
import gzip
import os
import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
from lm_eval.tasks._yaml_loader import load_yaml

from maskwright.errors import InputError, OptionError, located, quote
from maskwright.io import jsontext

GROUP = "gebert"
# The tasks of "Path Selection Makes BERT-family Good Generators", in its order, each with its metric.
GEBERT = {
    "logiqa": "acc_norm",
    "sciq": "acc",
    "arc_easy": "acc",
    "arc_challenge": "acc_norm",
    "winogrande": "acc",
    "boolq": "acc",
    "piqa": "acc_norm",
    "social_iqa": "acc",
    "race": "acc",
    "hellaswag": "acc_norm",
    "truthfulqa_mc1": "acc",
}
_FOLDERS = {"social_iqa": "siqa", "race": "race_high", "truthfulqa_mc1": "truthfulqa", "truthfulqa_mc2": "truthfulqa"}
_SPLITS = ("test_split", "validation_split", "training_split", "fewshot_split")


def load_tasks(manager: Any, names: Sequence[str], data: str | None) -> list[Any]:
    """Load the named tasks and groups. Every name and file is checked before any is read."""
    named = [task for name in names for task in (GEBERT if name == GROUP else [name])]
    for name in named:
        if name not in manager.task_index:
            folders = [task for task, folder in _FOLDERS.items() if folder == name]
            near = [*folders, *difflib.get_close_matches(name, [GROUP, *manager.all_tasks], 5)]
            hint = f"Similar names: {', '.join(dict.fromkeys(near))}." if near else "`lm-eval ls tasks` lists them."
            raise OptionError(f"lm-eval has no task {quote(name)}. {hint}")
    tags = set(manager.all_tags)
    named = list(dict.fromkeys(t for n in named for t in (sorted(manager.task_index[n].tags) if n in tags else [n])))
    if data is not None and not os.path.isdir(os.path.expanduser(data)):
        raise InputError(f"--data {quote(data)} is not a folder.")
    specs = [name if data is None else _local_config(manager, name, Path(data).expanduser()) for name in named]
    return [_load(manager, name, spec) for name, spec in zip(named, specs, strict=True)]


def leaves(loaded: Sequence[Any]) -> dict[str, Any]:
    """Returns the tasks by name, with each group replaced by its members."""
    tasks = (task for item in loaded for task in (item.get_all_tasks() if hasattr(item, "get_all_tasks") else [item]))
    return {task.task_name: task for task in tasks}


def sample(name: str, size: int, offset: int, limit: int | None) -> list[int]:
    """Returns a slice of one fixed shuffle, so a larger sample holds a smaller one and offsets give disjoint ones."""
    order = list(range(size))
    random.Random(name).shuffle(order)
    if offset >= size:
        raise OptionError(f"--offset {offset} is past the {size:,} items of {name}.")
    return sorted(order[offset:][:limit])


def _load(manager: Any, name: str, spec: str | dict[str, Any]) -> Any:
    try:
        loaded = manager.load([spec])
    except InputError:
        raise
    except Exception as error:  # the hub, `datasets` and each task's code raise their own exception types
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}".rstrip(".")
        hint = "If its data cannot be downloaded, pass --data" if spec == name else "Check the fields of its files"
        raise InputError(f"The task {name} cannot be loaded ({cause}). {hint}.") from error
    return loaded["groups"].get(name) or loaded["tasks"][name]


def _local_config(manager: Any, name: str, data: Path) -> dict[str, Any]:
    """Returns the task's config, changed to read its rows from the folder `data`."""
    config: dict[str, Any] = load_yaml(manager.task_index[name].yaml_path, resolve_func=True)
    if name in manager.all_groups or "class" in config:
        raise OptionError(f"--data needs plain tasks, and {quote(name)} is a group or has its own loader.")
    folder, files = data / _FOLDERS.get(name, name), {}
    for split in filter(None, map(config.get, _SPLITS)):
        paths = (folder / f"{split}.jsonl", folder / f"{split}.jsonl.gz")
        if path := next(filter(Path.is_file, paths), None):
            files[split] = path
    needed = [config.get("test_split") or config.get("validation_split")]
    if config.get("num_fewshot"):
        needed.append(config.get("fewshot_split"))
    for split in filter(None, needed):
        if split not in files:
            raise InputError(f"The task {name} needs the file {folder / split}.jsonl.gz, or .jsonl, which is missing.")

    def read(**_: Any) -> Any:
        shape = _by_article if name == "race" else list
        return datasets.DatasetDict({split: datasets.Dataset.from_list(shape(_rows(p))) for split, p in files.items()})

    return config | {key: None for key in _SPLITS if config.get(key) not in files} | {"custom_dataset": read}


def _rows(path: Path) -> list[dict[str, Any]]:
    try:
        content = path.read_bytes()
        lines = (gzip.decompress(content) if path.suffix == ".gz" else content).decode("utf-8-sig").split("\n")
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as JSON Lines in UTF-8: {error}.") from error
    rows: list[dict[str, Any]] = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            with located(f"{path}, line {number}"):
                rows.append(_parse_row(line, rows[0] if rows else {}))
    if not rows:
        raise InputError(f"{path} has no rows.")
    return rows


def _parse_row(line: str, first: dict[str, Any]) -> dict[str, Any]:
    try:
        row = jsontext.parse(line)
    except ValueError as error:
        raise InputError(f"It is not JSON: {getattr(error, 'msg', error)}.") from error
    if not isinstance(row, dict):
        raise InputError("It is not a JSON object.")
    if missing := [key for key in first if key not in row]:  # the prompt would print "None" for a missing key
        raise InputError(f"It lacks {', '.join(map(quote, missing))}, which the first row has.")
    return row


def _by_article(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Group RACE's questions by article, since lm-eval expects one row for each article."""
    if "problems" in rows[0]:
        return rows
    articles = defaultdict(list)
    for row in rows:
        articles[row["example_id"], row["article"]].append({key: row[key] for key in ("question", "answer", "options")})
    return [{"article": article, "problems": repr(problems)} for (_, article), problems in articles.items()]
