"""`generate`: from sources to prompts, and from each prompt's best texts to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from maskwright.config.decoding import GenerateSettings, LeftToRightSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.model.generators import AnyOrderGenerator, Generator, LeftToRightGenerator
from maskwright.model.vocabulary import Vocabulary
from maskwright.result import Result
from maskwright.tasks.any_order import AnyOrderWriter
from maskwright.tasks.exemplar import ExemplarHints
from maskwright.tasks.left_to_right import LeftToRightWriter
from maskwright.tasks.prompt import Prompt
from maskwright.text.seeds import text_key
from maskwright.text.splice import check_text


class TargetWriter:
    def __init__(
        self,
        generator: Generator,
        vocabulary: Vocabulary,
        settings: GenerateSettings | LeftToRightSettings,
        avoided: Sequence[int] = (),
    ) -> None:
        """Takes the settings of the generator's order. The order `any` never writes the `avoided` tokens."""
        self._generator, self._vocabulary, self._settings = generator, vocabulary, settings
        longest = generator.layout.max_length
        if settings.min_length > longest:
            raise OptionError(f"min_length is {settings.min_length}, and this model writes up to {longest} tokens.")
        self._writer: AnyOrderWriter | LeftToRightWriter
        if isinstance(settings, LeftToRightSettings):
            assert isinstance(generator, LeftToRightGenerator)
            self._writer = LeftToRightWriter(generator, vocabulary, settings)
        else:
            assert isinstance(generator, AnyOrderGenerator)
            self._writer = AnyOrderWriter(generator, vocabulary, settings, avoided)

    def prepare(self, source: object, variant: int = 0, required: Sequence[str] | None = None) -> Prompt:
        """`required` has the cells of the columns in `require_column`, if the source itself is not to give them."""
        columns = self._generator.layout.columns
        if isinstance(source, Mapping) and set(columns) <= set(source):
            texts = [check_text(source[column]) for column in columns]
        elif len(columns) == 1 and not isinstance(source, Mapping):
            texts = [check_text(source)]
        else:
            raise InputError(f"This model takes a mapping with {', '.join(map(quote, columns))}; got {quote(source)}.")
        frame, parts = self._generator.frame, [self._vocabulary.encode_whole(text) for text in texts]
        tokens, cut = self._generator.layout.source(parts, frame.before.tolist(), frame.after.tolist())
        key = text_key(self._settings.seed, "\0".join(texts), variant)
        if self._generator.layout.exemplar:
            hints = ExemplarHints(self._vocabulary, *parts) if parts[0] else None
            return Prompt(tokens if hints else [], cut, key, hints)
        phrases = self._writer.phrases_for(source, required) if isinstance(self._writer, LeftToRightWriter) else {}
        return Prompt(tokens if any(parts) else [], cut, key, phrases=phrases)

    def truncation_warning(self, count: int) -> str:
        longest = self._generator.layout.source_length
        return f"Sources that lost their ends, being past this model's {longest} tokens: {count:,}." if count else ""

    def generate(self, prompts: Sequence[Prompt]) -> list[Result]:
        written = iter(self._writer.write([prompt for prompt in prompts if prompt.tokens]))
        ranked = (next(written) if prompt.tokens else (Result(""),) for prompt in prompts)
        return [replace(results[0], alternatives=results) if self._settings.top else results[0] for results in ranked]
