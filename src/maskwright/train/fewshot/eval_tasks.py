"""The questions of SuperGLUE and Natural Instructions, read from local copies."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from maskwright.config.checks import suggest
from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.tables import RowValues, read_table
from maskwright.text.splice import check_text
from maskwright.train.fewshot.training_tasks import Shot

T = TypeVar("T")
INSTRUCTIONS = "natural_instructions"


class Question(NamedTuple):
    input: str
    answers: tuple[str, ...]  # all that are accepted
    options: tuple[str, ...] = ()  # if there are none, the answer is written freely

    @property
    def shot(self) -> Shot:
        return Shot(self.input, " ".join(self.answers[0].split()))


@dataclass(frozen=True)
class EvalTask:
    name: str
    questions: Sequence[Question]
    shots: Sequence[Shot]
    instruction: str = ""


def _choice(text: str, options: Sequence[str], row: Mapping[str, Any]) -> Question:
    if row["label"] not in range(len(options)):
        raise InputError(f"The label must be from 0 to {len(options) - 1}; got {quote(row['label'])}.")
    return Question(text, (options[int(row["label"])],), tuple(options))


def _copa(row: Mapping[str, Any]) -> Question:
    connective = {"cause": "because", "effect": "so"}[row["question"]]
    options = [
        text if text.startswith("I ") else text[:1].lower() + text[1:] for text in (row["choice1"], row["choice2"])
    ]
    return _choice(f"{row['premise'].rstrip('.')} {connective}", options, row)


def _template(form: str, *options: str) -> Callable[[Mapping[str, Any]], Question]:
    return lambda row: _choice(form.format_map(row), options, row)


_SUPERGLUE = {
    "boolq": _template("{passage} Question: {question}? True or False?", "False", "True"),
    "superglue_cb": _template("{premise} Question: {hypothesis}. True, False or Neither?", "True", "False", "Neither"),
    "superglue_copa": _copa,
    "superglue_rte": _template("{premise} Question: {hypothesis} True or False?", "True", "False"),
    "superglue_wic": _template(
        "{sentence1} {sentence2} Question: Does '{word}' mean the same in both? Yes or No?", "No", "Yes"
    ),
}


def read_eval_tasks(folder: str, limit: int | None, without: Collection[str] = ()) -> list[EvalTask]:
    """Returns the tasks that the folder has, each with a seeded sample of at most `limit` questions."""
    root = Path(folder).expanduser()
    tasks = [
        EvalTask(name, _read(root / name, "validation", make), [q.shot for q in _read(root / name, "train", make)])
        for name, make in _SUPERGLUE.items()
        if (root / name).is_dir()
    ]
    if (root / INSTRUCTIONS).is_dir():
        tasks += [task for task in read_instructions(root / INSTRUCTIONS) if task.name not in without]
    if not tasks:
        raise InputError(
            f"{folder} has nothing to evaluate on. It needs one of {', '.join(_SUPERGLUE)}, {INSTRUCTIONS}."
        )

    def sample(questions: Sequence[Question]) -> list[Question]:
        return [questions[index] for index in np.random.default_rng(0).permutation(len(questions))[:limit]]

    return [replace(task, questions=sample(task.questions)) for task in tasks]


def read_instructions(folder: Path) -> list[EvalTask]:
    def parse_task(row: Mapping[str, Any]) -> EvalTask:
        shots = [Question(check_text(one["input"]), (one["output"],)).shot for one in row["positive_examples"]]
        return EvalTask(check_text(row["task"]), [], shots, check_text(row["definition"]).strip())

    def parse_instance(row: Mapping[str, Any]) -> tuple[str, Question]:
        if not isinstance(row["targets"], list) or not row["targets"]:
            raise InputError(f"The targets must be a list of texts; got {quote(row['targets'])}.")
        return row["task"], Question(check_text(row["source"]), tuple(map(check_text, row["targets"])))

    definitions, instances = _read(folder, "tasks", parse_task), _read(folder, "test", parse_instance)
    tasks = [replace(task, questions=[q for name, q in instances if name == task.name]) for task in definitions]
    return [task for task in tasks if task.questions]


def select_tasks(tasks: Sequence[EvalTask], names: Sequence[str]) -> list[EvalTask]:
    """Returns the named tasks. A name may be a prefix, such as subtask003."""
    found = {}
    for name in names:
        if len(matches := [task for task in tasks if f"{task.name}_".startswith(f"{name}_")]) != 1:
            known = [task.name for task in tasks]
            raise OptionError(
                f"No one task is named {quote(name)}. {suggest(name, known) or 'There are: ' + ', '.join(known)}"
            )
        found[matches[0].name] = matches[0]
    return list(found.values())


def _read(folder: Path, split: str, make: Callable[[Mapping[str, Any]], T]) -> list[T]:
    def parse(cells: RowValues) -> T:
        try:
            return make(cells.values)
        except KeyError as error:
            raise InputError(f"The row lacks the field, or has the unknown value, {error}.") from None
        except (AttributeError, TypeError) as error:
            raise InputError(f"The row is not in the format of {folder.name} ({error}).") from None

    paths = [folder / f"{split}.jsonl{ending}" for ending in ("", ".gz")]
    return read_table(str(next(filter(Path.exists, paths), paths[0])), CorpusSettings(), lambda _: parse)[0]
