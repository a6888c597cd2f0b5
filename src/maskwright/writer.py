"""The front class. It joins text, decoding and model."""

import os
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self, Unpack, overload

from maskwright.config.decoding import FillSettings, GenerateSettings, ScoreSettings
from maskwright.config.model import ModelSettings
from maskwright.config.rewrite import RewriteSettings, check_exemplar
from maskwright.errors import InputError, MaskwrightWarning, OptionError, quote
from maskwright.keywords import FillOptions, GenerateOptions, RewriteOptions, ScoreOptions
from maskwright.model.backbones import LoadedModel, load_model
from maskwright.model.entities import EntityFinder
from maskwright.model.hardware import survive_fork
from maskwright.model.layout import not_a_generator
from maskwright.model.meaning import LabelProbe, WordVectors
from maskwright.model.replacements import Replacements
from maskwright.result import Result, Span, TokenScore
from maskwright.rewrite.exemplars import check_sentence
from maskwright.rewrite.guide import Guide
from maskwright.rewrite.pipeline import Job, Rewriter
from maskwright.rewrite.sources import Sources, StandIns
from maskwright.tasks.arguments import chunks, each, many, per_text, texts_of, variants_of
from maskwright.tasks.fill import Filler
from maskwright.tasks.generate import TargetWriter
from maskwright.tasks.score import Scorer
from maskwright.text.classes import Label, LabelledSample, read_label
from maskwright.text.splice import check_spans
from maskwright.text.tokens import TaggedSentence, check_named, middle_prefix

SpanLike = Span | Mapping[str, Any] | Sequence[Any]
Prompt = str | Mapping[str, Any]

_ABSENT: Any = object()


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    device: str = "auto",
    precision: str = "auto",
    speed: str | None = None,
    language: str = "en",
    trust_remote_code: bool = False,
) -> "Writer":
    """Load a masked language model.

    Args:
        model: A name on the Hugging Face hub, or a folder. The default depends on `language`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        precision: `auto`, `fp32`, `bf16` or `int8`.
        speed: `exact`, `balanced` or `fast`, for `fill` and `rewrite`. The default is `balanced`; with `fp32`, `exact`.
        language: `en`, `de`, `es`, `fr`, `zh` or `other`. It is also the default of `rewrite`.
        trust_remote_code: Allow a model to run Python code from its own repository.
    """
    options = {"device": device, "precision": precision, "language": language, "trust_remote_code": trust_remote_code}
    writer = Writer(ModelSettings.from_options({"model": model, "speed": speed, **options}))
    writer._loaded()
    return writer


class Writer:
    """A masked model that writes. Make one with `maskwright.load`.

    It pickles as its settings, and the copy loads the model when it is first used.
    """

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._model: LoadedModel | None = None
        self._loading = threading.Lock()
        self._entity_finders: dict[str, EntityFinder] = {}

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
        settings = FillSettings.from_options(self._settings.with_radius(options))
        texts = texts_of(text)
        variants = variants_of(variant, len(texts))
        filler = Filler(self._loaded(), settings)
        results = []
        for chunk in chunks(texts):
            results += filler.fill(each(isinstance(text, str), chunk, lambda i: filler.prepare(texts[i], variants[i])))
        return results[0] if isinstance(text, str) else results

    @overload
    def rewrite(  # type: ignore[overload-overlap]
        self,
        text: str,
        *,
        spans: Iterable[SpanLike] | None = None,
        variant: int = 0,
        **options: Unpack[RewriteOptions],
    ) -> Result: ...
    @overload
    def rewrite(
        self,
        text: Iterable[str],
        *,
        spans: Iterable[Iterable[SpanLike] | None] | None = None,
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
        variant: Any = 0,
        **options: Any,
    ) -> Result | list[Result]:
        """Mask a share of the words of a text, or of each of many texts, and write new ones in their place.

        All that is outside an edit stays character for character, as does the text of each of `spans`, which come
        back at their new offsets. The result depends on the seed, the text and `variant`, and not on the batch.
        This is not de-identification.

        In place of `text` and `spans`, give a sentence's `tokens` and `tags`, or many of each. Tokens whose tag is
        not `outside_tag` ("O" or 0 by default) stay, and each other token stays one token.

        `labels`, a class for each text, turns `guide` on and teaches it which words carry them. `labels`, `replace`
        and `redact` draw on all the texts of the call, so give a whole corpus at once.

        `exemplar`, a sentence or one for each text, asks for a paraphrase with its function words and punctuation.
        """
        if tokens is not None and text is _ABSENT and spans is None:
            return self._rewrite_tokens(tokens, tags, outside_tag, variant, {"labels": labels, **options})
        if text is _ABSENT or tokens is not None or tags is not None:
            raise OptionError("Give rewrite either a text, with its spans, or tokens, with their tags.")
        guided = {} if labels is None else {"guide": True}
        options, texts = {"language": self._settings.language, **options, **guided}, texts_of(text)
        exemplars: list[str | None] = [None] * len(texts)
        if not isinstance(options.get("exemplar"), str | None):
            exemplars = per_text("exemplar", options.pop("exemplar"), len(texts))
            options["exemplar"] = [None, *(check_exemplar("exemplar", e) for e in exemplars)][-1]
        settings = RewriteSettings.from_options(self._settings.with_radius(options))
        variants = variants_of(variant, len(texts))
        given = [spans] * len(texts) if isinstance(text, str) or spans is None else per_text("spans", spans, len(texts))
        checked = each(isinstance(text, str), range(len(texts)), lambda i: check_spans(given[i], texts[i]))
        if settings.exemplar:
            each(isinstance(text, str), range(len(texts)), lambda i: check_sentence(texts[i], checked[i]))
        classes: list[Label] = [()] * len(texts)
        stand_ins, sample = StandIns(settings), LabelledSample()
        for passage in zip(texts, checked, strict=True):
            stand_ins.show([passage])
        stand_ins.close()
        if labels is not None:
            listed = per_text("labels", labels, len(texts))
            classes = each(isinstance(text, str), range(len(texts)), lambda i: read_label(listed[i]))
            for passage, label in zip(zip(texts, checked, strict=True), classes, strict=True):
                sample.add([passage], label)
            sample.check("labels")
        rewriter = self._rewriter(settings, stand_ins, sample)
        results = []
        for chunk in chunks(texts):
            originals = {i: rewriter.sources.prepare([(texts[i], checked[i])])[0] for i in chunk}
            results += rewriter.rewrite([Job(originals[i], variants[i], classes[i], exemplars[i]) for i in chunk])
        return results[0] if isinstance(text, str) else results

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
        generating = self._generating(GenerateSettings.from_options(options))
        one = isinstance(source, str | Mapping)
        sources = [source] if one else many(source)
        variants = variants_of(variant, len(sources))
        prompts = each(one, range(len(sources)), lambda i: generating.prepare(sources[i], variants[i]))
        if note := generating.note_on_cuts(sum(prompt.cut for prompt in prompts)):
            warnings.warn(note, MaskwrightWarning, stacklevel=2)
        results = generating.generate(prompts)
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
        token's part in place of their sum.
        """
        settings, texts, one = ScoreSettings.from_options(options), texts_of(text), isinstance(text, str)
        shared = context is None or isinstance(context, str)
        contexts = (
            ["" if context is None else context] * len(texts)
            if shared or one
            else per_text("context", context, len(texts))
        )
        scorer = Scorer(self._loaded(), settings)
        requests = each(one, range(len(texts)), lambda i: scorer.prepare(contexts[i], texts[i]))
        if note := scorer.note_on_cuts(sum(request.cut for request in requests)):
            warnings.warn(note, MaskwrightWarning, stacklevel=2)
        pairs = zip(requests, scorer.score(requests), strict=True)
        results = [scorer.by_token(request, scored) if per_token else scored.total for request, scored in pairs]
        return results[0] if one else results

    def _generating(self, settings: GenerateSettings) -> TargetWriter:
        model = self._loaded()
        if not model.generator:
            raise not_a_generator(self.model)
        return TargetWriter(model.generator, model.vocabulary, settings)

    def _rewrite_tokens(
        self, tokens: Any, tags: Any, outside_tag: str | int | None, variant: Any, options: dict[str, Any]
    ) -> Result | list[Result]:
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise InputError(f"tokens must be a list of strings, or many such lists; got {quote(tokens)}.")
        if options.get("exemplar") is not None:
            raise OptionError("An exemplar replaces the whole text, so tokens cannot go with it.")
        rows = list(tokens)
        one = not rows or isinstance(rows[0], str)
        rows, tags = ([rows], [tags]) if one else (rows, tags)
        tag_rows = [None] * len(rows) if tags is None else per_text("tags", tags, len(rows))
        sentences = each(one, range(len(rows)), lambda i: TaggedSentence.of(rows[i], tag_rows[i], outside_tag))
        all_tags = {tag for sentence in sentences for tag in sentence.tags or ()}
        for option in ("replace", "redact"):
            check_named(all_tags if options.get(option) else (), option)
        texts, all_spans = [s.text for s in sentences], [s.spans + s.joints for s in sentences]
        results = self.rewrite(texts, spans=all_spans, variant=variant, **options)
        middle = middle_prefix(all_tags)
        results = [sentence.carry(result, middle) for sentence, result in zip(sentences, results, strict=True)]
        return results[0] if one else results

    def _rewriter(self, settings: RewriteSettings, stand_ins: StandIns, sample: LabelledSample) -> Rewriter:
        model, name = self._loaded(), settings.entity_model
        if name and name not in self._entity_finders:
            self._entity_finders[name] = EntityFinder(name, model.device, self._settings.trust_remote_code)
        find_entities = self._entity_finders[name].find if name else None
        sources = Sources(
            settings, stand_ins, model.vocabulary.token_ranges, self._replacements.can_write, find_entities
        )
        probe = None
        if sample.rows:
            texts = (" ".join(o.shown for o in stand_ins.originals(passages)) for passages, _ in sample.rows)
            tokens = [model.vocabulary.encode(" " + text) for text in texts]
            probe = LabelProbe(self._vectors, tokens, [label for _, label in sample.rows])
        guide = Guide(self._vectors, probe) if settings.guide else None
        return Rewriter(model, self._replacements, sources, guide, settings)

    @cached_property
    def _vectors(self) -> WordVectors:
        return WordVectors(self._loaded().embeddings)

    @cached_property
    def _replacements(self) -> Replacements:
        return Replacements(self._loaded().vocabulary)

    def _loaded(self) -> LoadedModel:
        survive_fork()
        with self._loading:
            if self._model is None:
                self._model = load_model(self._settings)
            return self._model
