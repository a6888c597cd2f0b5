"""The options of `report`, `harness` and the evaluation after `train fewshot`."""

from dataclasses import dataclass
from functools import partial

from maskwright.config.checks import integer, model_name, paths
from maskwright.config.option import MODEL, Settings, option
from maskwright.errors import OptionError

DEFAULT_LEARNER = "sentence-transformers/all-MiniLM-L6-v2"
LINEAR, SEEDS = "linear", 3
DEFAULT_FLUENCY_MODEL = "openai-community/gpt2"
# For each language, in order of preference. The first that did not check the rows is used.
DEFAULT_JUDGES = {"en": ("cross-encoder/nli-deberta-v3-xsmall", "facebook/bart-large-mnli")}
_usefulness = partial(option, panel="Whether the rows help")
_evaluation = partial(option, panel="Evaluation")


@dataclass(frozen=True)
class ReportFiles(Settings):
    test: str | None = _usefulness(
        None, "Train on real rows, synthetic rows and both, and test on this.", metavar="FILE"
    )


@dataclass(frozen=True)
class ReportSettings(Settings):
    fluency_model: str = option(
        DEFAULT_FLUENCY_MODEL, "The causal model for perplexity, or none.", model_name, panel=MODEL
    )
    judge: str = option(
        "auto", "The entailment model for meaning: a name, a folder, auto or none.", model_name, panel=MODEL
    )
    sample: int | None = option(
        None,
        "Rows to measure meaning, BERTScore and perplexity on.",
        integer(1),
        shown_default="about 15,000 words; with a linear --test, 2,000",
    )
    detector: str | None = option(
        None,
        "The token-classification model that finds names: a name, a folder, auto or none.",
        model_name,
        panel=MODEL,
        shown_default="the one that wrote the rows",
    )
    allow_file: tuple[str, ...] = option((), "Terms that are no identifiers, one on each line.", paths, metavar="FILE")
    paired: bool | None = option(
        None,
        "Whether each synthetic row is an edit of one original. Without, they are measured as wholly new rows.",
        shown_default="by the meta file, or else by the texts",
    )
    quotes: bool = option(True, "Quote rows. Without, the page and the figures hold no text of either corpus.")
    learner: str = _usefulness(
        "",
        f"linear, or an encoder to fine-tune, such as {DEFAULT_LEARNER}.",
        shown_default="linear; with --seeds or --max-steps, that encoder",
    )
    max_steps: int | None = _usefulness(
        None, "Steps of each training run.", integer(1), shown_default="300 to 2,000, by the rows"
    )
    seeds: int | None = _usefulness(None, "Training runs on each set of rows.", integer(1), shown_default=str(SEEDS))

    def __post_init__(self) -> None:
        super().__post_init__()
        fine_tunes = self.max_steps or self.seeds
        if self.learner == LINEAR and fine_tunes:
            raise OptionError("--seeds and --max-steps are for a --learner that is fine-tuned, not for linear.")
        learner = self.learner or (DEFAULT_LEARNER if fine_tunes else LINEAR)
        self._set("learner", learner if learner == LINEAR else model_name("learner", learner))


@dataclass(frozen=True)
class SampleSettings(Settings):
    """Which items of each task `harness` evaluates."""

    limit: int | None = option(None, "Evaluate a fixed random sample of each task.", integer(1), metavar="N")
    offset: int = option(0, "Leave out the items that --limit N would take.", integer(0), metavar="N")


@dataclass(frozen=True)
class FewShotEvalSettings(Settings):
    evaluate: str | None = _evaluation(None, "A folder of SuperGLUE and Natural Instructions tasks.", metavar="DIR")
    evaluate_limit: int | None = _evaluation(None, "A fixed random sample of each task.", integer(1), metavar="N")
    shots: int = _evaluation(4, "The most examples before a question.", integer(0, 1000))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.evaluate_limit and not self.evaluate:
            raise OptionError(f"evaluate_limit={self.evaluate_limit} has no meaning without --evaluate.")
