"""The options of `train fewshot`."""

from dataclasses import dataclass

from maskwright.checks import as_names, check_choice, check_integer
from maskwright.errors import OptionError
from maskwright.train.settings import TrainSettings

DEFAULT_MODEL = "distilbert/distilgpt2"
TASKS = ("next-sentence", "masked-words", "last-phrase", "classification")


@dataclass(frozen=True)
class FewShotSettings(TrainSettings):
    batch_size: int = 4
    sequence_length: int | None = 512
    tasks: tuple[str, ...] = ()
    cross_task: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("cross_task", list(as_names("cross_task", self.cross_task)))
        if self.tasks and self.cross_task:
            raise OptionError("Give --tasks, to train on raw text, or --cross-task, to train on labelled tasks.")
        self._set("tasks", [] if self.cross_task else list(as_names("tasks", self.tasks) or TASKS))
        for name in self.tasks:
            check_choice("tasks", name, TASKS)


@dataclass(frozen=True)
class ExamSettings:
    evaluate: str | None = None
    evaluate_limit: int | None = None
    shots: int = 4

    def __post_init__(self) -> None:
        check_integer("shots", self.shots, 0, 1000)
        if self.evaluate_limit is not None:
            check_integer("evaluate_limit", self.evaluate_limit, 1)
            if not self.evaluate:
                raise OptionError(f"evaluate_limit={self.evaluate_limit} has no meaning without --evaluate.")
