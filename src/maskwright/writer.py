"""The front class: checks the arguments of its methods, and hands them on."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Literal, Self, Unpack, overload

from maskwright.config.decoding import FillSettings, ScoreSettings
from maskwright.config.model import MACHINE_OPTIONS, ModelSettings
from maskwright.deidentification.settings import nothing_hidden
from maskwright.deidentification.texts import detect, records_of
from maskwright.errors import InputError, MaskwrightWarning, OptionError, quote, quoting_nothing
from maskwright.keywords import DetectOptions, FillOptions, GenerateOptions, RewriteOptions, ScoreOptions
from maskwright.model.backbones import LoadedModel
from maskwright.model.layout import not_a_generator
from maskwright.model.resources import Resources
from maskwright.result import Finding, Result, TokenScore
from maskwright.rewrite.driver import Source
from maskwright.rewrite.goals import make_goal
from maskwright.rewrite.goals.free import check_exemplar
from maskwright.rewrite.texts import index_of, result_of, rewrite_texts
from maskwright.tasks.arguments import Spans, as_list, chunks, for_each_text, per_text, texts_of, variants_of
from maskwright.tasks.fill import Filler
from maskwright.tasks.generate import TargetWriter
from maskwright.tasks.score import Scorer
from maskwright.text.classes import read_label
from maskwright.text.tokens import TaggedSentence, check_named, middle_prefix

Prompt = str | Mapping[str, Any]

_ABSENT: Any = object()


class _JoinedTokens(list[str]):
    """Texts that were given as tokens."""


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    device: str = "auto",
    precision: str = "auto",
    speed: str = "balanced",
    language: str = "en",
    trust_remote_code: bool = False,
    revision: str | None = None,
) -> "Writer":
    """Load a masked language model.

    Args:
        model: A name on the Hugging Face hub, or a folder. The default depends on `language`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        precision: `auto`, `fp32`, `bf16` or `int8`.
        speed: `exact`, `balanced` or `fast`, for `fill`, `rewrite` and `generate`.
        language: `en`, `de`, `es`, `fr`, `zh` or `other`. It is also the default of `rewrite`.
        trust_remote_code: Allow a model to run Python code from its own repository.
        revision: A branch, tag or commit of the model on the hub. The default is its latest.
    """
    options = {"device": device, "precision": precision, "language": language, "trust_remote_code": trust_remote_code}
    writer = Writer(ModelSettings.from_options({"model": model, "speed": speed, "revision": revision, **options}))
    writer._loaded()
    return writer


def resources_of(writer: "Writer") -> Resources:
    """A writer's model, for the package's own use."""
    return writer._resources


class Writer:
    """A masked model that writes. Make one with `maskwright.load`.

    It pickles as its settings, and the copy loads the model when it is first used.
    """

    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._resources = settings, Resources(settings)

    def __reduce__(self) -> tuple[type[Self], tuple[ModelSettings]]:
        return type(self), (self._settings,)

    def __repr__(self) -> str:
        return f"<Writer {self.model!r}>"

    @property
    def model(self) -> str:
        """The model's name or folder."""
        return self._settings.model

    @property
    def device(self) -> str:
        """The device in use, never `auto`."""
        return self._loaded().device

    @property
    def precision(self) -> str:
        """The precision in use, never `auto`."""
        return self._loaded().precision

    @overload
    def fill(self, text: str, *, variant: int = 0, **options: Unpack[FillOptions]) -> Result: ...  # type: ignore[overload-overlap]
    @overload
    def fill(
        self, text: Iterable[str], *, variant: int | Iterable[int] = 0, **options: Unpack[FillOptions]
    ) -> list[Result]: ...
    def fill(self, text: Any, *, variant: Any = 0, **options: Any) -> Result | list[Result]:
        r"""Fill the blanks of a text, or of each of many texts.

        `[MASK]` or the model's own mask token is one token, `[MASK:3]` is three, `[MASK:1-5]` lets the model choose
        the length, and `[MASK:red|dark blue]` chooses among options. `\[MASK]` is literal. A text without blanks
        comes back as it is. `top=k` adds the k best results as `alternatives`. Decoding is greedy by default.
        """
        settings = FillSettings.from_options(self._settings.for_fill(options))
        texts = texts_of(text)
        variants = variants_of(variant, len(texts))
        filler = Filler(self._loaded(), settings)
        results = []
        for chunk in chunks(texts):
            results += filler.fill(
                for_each_text(isinstance(text, str), chunk, lambda i: filler.prepare(texts[i], variants[i]))
            )
        return results[0] if isinstance(text, str) else results

    @overload
    def rewrite(  # type: ignore[overload-overlap]
        self,
        text: str,
        *,
        spans: Spans | None = None,
        identifiers: Spans | None = None,
        subjects: str | int | None = None,
        variant: int = 0,
        **options: Unpack[RewriteOptions],
    ) -> Result: ...
    @overload
    def rewrite(
        self,
        text: Iterable[str],
        *,
        spans: Iterable[Spans | None] | None = None,
        identifiers: Iterable[Spans | None] | None = None,
        subjects: Iterable[Any] | None = None,
        labels: Iterable[Any] | None = None,
        variant: int | Iterable[int] = 0,
        **options: Unpack[RewriteOptions],
    ) -> list[Result]: ...
    @overload
    def rewrite(  # type: ignore[overload-overlap]
        self,
        *,
        tokens: Sequence[str],
        tags: Sequence[str | int] | None = None,
        outside_tag: str | int | None = None,
        variant: int = 0,
        **options: Unpack[RewriteOptions],
    ) -> Result: ...
    @overload
    def rewrite(
        self,
        *,
        tokens: Iterable[Sequence[str]],
        tags: Iterable[Sequence[str | int]] | None = None,
        subjects: Iterable[Any] | None = None,
        labels: Iterable[Any] | None = None,
        outside_tag: str | int | None = None,
        variant: int | Iterable[int] = 0,
        **options: Unpack[RewriteOptions],
    ) -> list[Result]: ...
    def rewrite(
        self,
        text: Any = _ABSENT,
        *,
        spans: Any = None,
        tokens: Any = None,
        tags: Any = None,
        labels: Any = None,
        outside_tag: str | int | None = None,
        identifiers: Any = None,
        subjects: Any = None,
        variant: Any = 0,
        **options: Any,
    ) -> Result | list[Result]:
        """Say a text, or each of many texts, in other words.

        The default goal, `paraphrase`, writes only synonyms that keep the meaning, so a text may come back unchanged.
        `goal="free"` masks a share of the words and fills the masks blindly. An option of another goal is an error.

        Everything outside an edit stays character for character, as does the text of each of `spans`, which come
        back at their new offsets.

        `goal="share"` is `maskwright.deidentify` and then a paraphrase, and takes its `identifiers` and `subjects`.

        The random draws depend only on the seed, the text and `variant`, and the same call gives the same
        result on one machine. In another batch the model's sums may round differently, which can change a word.

        In place of `text` and `spans`, give a sentence's `tokens` and `tags`, or many of each. Tokens whose tag is
        not `outside_tag` ("O" or 0 by default) stay, and without `phrases` each other token stays one token.

        `labels`, a class for each text, protects the words that signal the class. `labels`, `replace` and `redact`
        draw on all the texts of the call, so give a whole corpus at once.

        `goal="train"` fits a teacher on the call's `labels`, `spans` or `tags`, and writes for each text a new one
        whose labels the teacher confirms. If it confirms none, the text comes back unchanged. Unless `relabel=False`,
        it may also set another class, so read each result's `label`.

        In `free`, an `exemplar`, or one for each text, asks for a sentence with its function words and punctuation.
        """
        if tokens is not None and text is _ABSENT and spans is None:
            given = {"labels": labels, "identifiers": identifiers, "subjects": subjects, **options}
            return self._rewrite_tokens(tokens, tags, outside_tag, variant, given)
        if text is _ABSENT or tokens is not None or tags is not None:
            raise OptionError("Give rewrite either a text, with its spans, or tokens, with their tags.")
        texts = texts_of(text, null_is_empty=options.get("goal") == "share")
        one, has_tokens = isinstance(text, str), isinstance(text, _JoinedTokens)
        indices = range(len(texts))
        exemplars: list[str | None] = [None] * len(texts)
        if not isinstance(options.get("exemplar"), str | None):
            exemplars = [check_exemplar("exemplar", e) for e in per_text("exemplar", options["exemplar"], len(texts))]
            options["exemplar"] = exemplars[-1] if exemplars else None  # to check the other options against
        goal = make_goal(options, self._settings, labelled=labels is not None)
        if not goal.hiding and (subjects is not None or identifiers is not None):
            raise nothing_hidden("identifiers" if subjects is None else "subjects")
        variants = [[number] for number in variants_of(variant, len(texts))]
        with quoting_nothing() if goal.hiding else nullcontext():
            records = records_of(texts, one, spans, identifiers, subjects)
        listed = [None] * len(texts) if labels is None else per_text("labels", labels, len(texts))
        classes = for_each_text(one, indices, lambda i: read_label(listed[i]))
        sources = list(map(Source, records, variants, classes, exemplars))
        index = index_of(goal, sources, one, has_tokens)
        if labels is not None:
            index.labelled.check("labels")
        index.check("this call")
        outcomes = rewrite_texts(self._resources, goal, index, sources)
        results = [result_of(goal, i, sources[i], outcome) for i, outcome in enumerate(outcomes)]
        if goal.has_teacher:
            values = dict(zip(classes, listed, strict=True))
            pairs = zip(results, classes, listed, strict=True)
            results = [
                replace(r, label=given if r.label in (None, own) else values[r.label]) for r, own, given in pairs
            ]
        return results[0] if one else results

    @overload
    def detect(self, text: str, **options: Unpack[DetectOptions]) -> tuple[Finding, ...]: ...  # type: ignore[overload-overlap]
    @overload
    def detect(self, text: Iterable[str], **options: Unpack[DetectOptions]) -> list[tuple[Finding, ...]]: ...
    def detect(self, text: Any, **options: Any) -> Any:
        """`maskwright.detect`, in this writer's language and on its device."""
        own = {name: getattr(self._settings, name) for name in ("language", *MACHINE_OPTIONS)}
        return detect(text, **own | options)

    @overload
    def generate(  # type: ignore[overload-overlap]
        self, source: Prompt, *, variant: int = 0, **options: Unpack[GenerateOptions]
    ) -> Result: ...
    @overload
    def generate(
        self, source: Iterable[Prompt], *, variant: int | Iterable[int] = 0, **options: Unpack[GenerateOptions]
    ) -> list[Result]: ...
    def generate(self, source: Any, *, variant: Any = 0, **options: Any) -> Result | list[Result]:
        """Write a target for a source, or for each of many, with a model from `maskwright train generator`.

        A source is a string or, if the model was trained on several columns, a mapping that has them. One that is too
        long for the model loses its end, with a warning. `min_length` and `max_length` count tokens.
        """
        if not (model := self._loaded()).generator:
            raise not_a_generator(self.model)
        settings = self._settings.for_generate(options, model.generator.layout.order)
        generator = TargetWriter(model.generator, model.vocabulary, settings)
        one = isinstance(source, str | Mapping)
        sources = [source] if one else as_list(source)
        variants = variants_of(variant, len(sources))
        prompts = for_each_text(one, range(len(sources)), lambda i: generator.prepare(sources[i], variants[i]))
        if note := generator.truncation_warning(sum(prompt.cut for prompt in prompts)):
            warnings.warn(note, MaskwrightWarning, stacklevel=2)
        results = generator.generate(prompts)
        return results[0] if one else results

    @overload
    def score(  # type: ignore[overload-overlap]
        self, text: str, *, context: str = "", per_token: Literal[False] = False, **options: Unpack[ScoreOptions]
    ) -> float: ...
    @overload
    def score(  # type: ignore[overload-overlap]
        self, text: str, *, context: str = "", per_token: Literal[True], **options: Unpack[ScoreOptions]
    ) -> tuple[TokenScore, ...]: ...
    @overload
    def score(
        self,
        text: Iterable[str],
        *,
        context: str | Iterable[str] = "",
        per_token: Literal[False] = False,
        **options: Unpack[ScoreOptions],
    ) -> list[float]: ...
    @overload
    def score(
        self,
        text: Iterable[str],
        *,
        context: str | Iterable[str] = "",
        per_token: Literal[True],
        **options: Unpack[ScoreOptions],
    ) -> list[tuple[TokenScore, ...]]: ...
    def score(self, text: Any, *, context: Any = "", per_token: bool = False, **options: Any) -> Any:
        """The total log-probability of a text, or of each of many, alone or as the continuation of a context.

        The two are joined as they are, so a continuation that is a new word starts with a space. `context` is one for
        all texts, or one for each. If it is too long it loses its start, with a warning. `per_token` gives each
        token's log-probability in place of their sum.
        """
        settings, texts, one = ScoreSettings.from_options(options), texts_of(text), isinstance(text, str)
        if one or isinstance(context, str | None):
            contexts = ["" if context is None else context] * len(texts)
        else:
            contexts = per_text("context", context, len(texts))
        scorer = Scorer(self._loaded(), settings)
        requests = for_each_text(one, range(len(texts)), lambda i: scorer.prepare(contexts[i], texts[i]))
        if note := scorer.truncation_warning(sum(request.cut for request in requests)):
            warnings.warn(note, MaskwrightWarning, stacklevel=2)
        pairs = zip(requests, scorer.score(requests), strict=True)
        results = [scorer.by_token(request, scored) if per_token else scored.total for request, scored in pairs]
        return results[0] if one else results

    def _rewrite_tokens(
        self, tokens: Any, tags: Any, outside_tag: str | int | None, variant: Any, options: dict[str, Any]
    ) -> Result | list[Result]:
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise InputError(f"tokens must be a list of strings, or many such lists; got {quote(tokens)}.")
        rows = list(tokens)
        one = not rows or isinstance(rows[0], str)
        rows, tags = ([rows], [tags]) if one else (rows, tags)
        tag_rows = [None] * len(rows) if tags is None else per_text("tags", tags, len(rows))
        sentences = for_each_text(one, range(len(rows)), lambda i: TaggedSentence.of(rows[i], tag_rows[i], outside_tag))
        all_tags = {tag for sentence in sentences for tag in sentence.tags or ()}
        for option in ("replace", "redact"):
            if options.get(option):
                check_named(all_tags, option)
        texts, all_spans = [s.text for s in sentences], [s.spans + s.unspaced_boundaries for s in sentences]
        if one:
            options |= {name: [options[name]] for name in ("identifiers", "subjects") if options[name] is not None}
        results = self.rewrite(_JoinedTokens(texts), spans=all_spans, variant=variant, **options)
        middle = middle_prefix(all_tags)
        results = [sentence.with_tokens(result, middle) for sentence, result in zip(sentences, results, strict=True)]
        return results[0] if one else results

    def _loaded(self) -> LoadedModel:
        return self._resources.model
