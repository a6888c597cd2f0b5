"""`generate` in the order `left-to-right`: from prompts to tasks, and from finished beams to texts."""

from collections.abc import Mapping, Sequence

import regex
from more_itertools import chunked, take, unique_everseen

from maskwright.config.decoding import LeftToRightSettings
from maskwright.decode.left_to_right import NextTokenSearch, TokenRules
from maskwright.decode.picker import Picker
from maskwright.decode.task import Draft, Slot, Task
from maskwright.errors import InputError, quote
from maskwright.model.generators import LeftToRightGenerator
from maskwright.model.next_token import SourceTokens
from maskwright.model.vocabulary import Vocabulary
from maskwright.result import Result
from maskwright.tasks.prompt import Prompt
from maskwright.tasks.trace import Piece, Tokens, token_pieces, trace_texts
from maskwright.text.seeds import text_key
from maskwright.text.splice import check_text


class LeftToRightWriter:
    def __init__(self, generator: LeftToRightGenerator, vocabulary: Vocabulary, settings: LeftToRightSettings) -> None:
        self._generator, self._vocabulary, self._settings = generator, vocabulary, settings
        longest = min(generator.layout.max_length, settings.max_length or generator.layout.max_length)
        self._lengths, self._end = range(settings.min_length, longest + 1), int(generator.frame.after[-1])
        self._slots = [Slot(position, vocabulary.ordinary) for position in range(longest + 1)]
        # Under sampling, each beam is a task of its own, so that its draws do not depend on the others.
        self._samples, beams = (settings.beams, 1) if settings.temperature else (1, settings.beams)
        self._search = NextTokenSearch(beams, settings.length_penalty, min(settings.top or 1, beams))
        self._tokenized(settings.require)  # refuses a bad `require` now, or the error would name the first row

    def phrases_for(self, source: object, cells: Sequence[str] | None) -> dict[str, tuple[int, ...]]:
        """Returns the phrases that this source's text must have, each with its tokens."""
        columns, row = self._settings.require_column, source if isinstance(source, Mapping) else {}
        if cells is None and not set(columns) <= set(row):
            raise InputError(
                f"require_column needs a mapping with {', '.join(map(quote, columns))}; got {quote(source)}."
            )
        cells = [check_text(row[name]) for name in columns] if cells is None else cells
        return self._tokenized([*self._settings.require, *cells])

    def _tokenized(self, given: Sequence[str]) -> dict[str, tuple[int, ...]]:
        phrases = {phrase: tuple(self._vocabulary.encode_whole(phrase)) for phrase in map(str.strip, given) if phrase}
        for phrase, tokens in phrases.items():
            if not tokens or self._vocabulary.unknown_id in tokens:
                raise InputError(f"This model has no tokens for a character of the required phrase {quote(phrase)}.")
        if (needed := sum(map(len, set(phrases.values())))) > self._lengths[-1]:
            raise InputError(f"The required phrases take {needed} tokens, and a text has at most {self._lengths[-1]}.")
        return phrases

    def write(self, prompts: Sequence[Prompt]) -> list[tuple[Result, ...]]:
        """Returns each prompt's best results, as many as `top` asks for."""
        if not prompts:
            return []
        settings, offers = self._settings, max(len(prompt.phrases) for prompt in prompts)
        picker = Picker(settings.temperature, settings.top_p, depth=self._search.beams, offers=offers)
        # Sources of one length are written side by side, so that little of the cache is padding.
        order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index].tokens))
        tasks = [task for index in order for task in self._tasks(prompts[index])]
        finished = self._search.decode(self._generator.new_backbone, tasks, picker)
        drafts = dict(zip(order, chunked(finished, self._samples), strict=True))
        return [self._best(prompt, [d for own in drafts[i] for d in own]) for i, prompt in enumerate(prompts)]

    def _tasks(self, prompt: Prompt) -> list[Task]:
        vocabulary, settings, source = self._vocabulary, self._settings, SourceTokens(prompt.tokens)
        no_repeat = self._generator.layout.no_repeat if settings.no_repeat is None else settings.no_repeat
        tables = vocabulary.ordinary, vocabulary.ends_word, vocabulary.word_starts
        phrases = [*set(prompt.phrases.values())]
        rules = TokenRules(self._end, self._lengths, *tables, no_repeat, prompt.tokens, phrases, prompt.opening)
        rows = self._search.beams * (1 + sum(map(len, rules.phrases)))
        size = len(prompt.tokens) // self._samples + rows * len(self._slots)
        masks = [vocabulary.mask_id] * len(self._slots)
        keys = (text_key(prompt.key, "", sample) for sample in range(self._samples))
        return [Task(masks, self._slots, key, source, settings.trace, rules, size) for key in keys]

    def _best(self, prompt: Prompt, drafts: Sequence[Draft]) -> tuple[Result, ...]:
        ranked = sorted(drafts, key=lambda draft: -self._search.score(draft.weighted_score, len(draft.written)))
        results = (
            Result(
                self._text(prompt, draft),
                score=draft.score,
                passes=draft.passes,
                trace=trace_texts(draft, self._pieces),
            )
            for draft in ranked
        )
        return tuple(take(self._settings.top or 1, unique_everseen(results, key=lambda result: result.text)))

    def _text(self, prompt: Prompt, draft: Draft) -> str:
        text = self._vocabulary.decode([entry.token for entry in draft.written[:-1]])
        for phrase, tokens in prompt.phrases.items():
            if phrase not in text:  # the tokenizer loses its capitals, accents or spacing
                characters = "".join(self._vocabulary.decode(tokens).split())
                spelt = r"\s*".join(map(regex.escape, characters))
                found = regex.search(rf"(?<!\w){spelt}(?!\w)", text) or regex.search(spelt, text)
                text = text[: found.start()] + phrase + text[found.end() :] if found else text
        return text

    def _pieces(self, tokens: Tokens) -> list[Piece]:
        return token_pieces(self._vocabulary, [token for token in tokens if token not in (None, self._end)])
