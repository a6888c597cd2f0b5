"""`fill`: from a text with blanks to tokens with gaps, and back to text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from maskwright.config.decoding import FillSettings
from maskwright.config.limits import MAX_BLANK_TOKENS
from maskwright.decode.decoder import Decoder
from maskwright.decode.lengths import Combination, Filling, Gap, GappedTask, fill_gaps
from maskwright.decode.task import Slot
from maskwright.errors import InputError, quote
from maskwright.model.backbones import LoadedModel
from maskwright.model.packed import PackedBackbone
from maskwright.model.vocabulary import Preceding, Vocabulary
from maskwright.result import Edit, Result
from maskwright.tasks.trace import Piece, Tokens, token_pieces, trace_texts
from maskwright.text.blanks import find_blanks
from maskwright.text.characters import is_tokenised, is_unspaced
from maskwright.text.seeds import text_key
from maskwright.text.splice import apply_edits, shifted


class Template:
    """A text with blanks, and its task: the tokens around the blanks, with a gap for each."""

    def __init__(self, text: str, vocabulary: Vocabulary, key: int, traced: bool) -> None:
        self.text, self._vocabulary = text, vocabulary
        self._blanks, self._escapes = find_blanks(text, vocabulary.mask_token)
        self._places: list[Preceding] = []
        tokens, gaps, cursor, tokenised = list[int](), [], 0, is_tokenised(text)
        full_stop = self._missing_full_stop()
        for blank in self._blanks:
            before = self._literal(cursor, blank.start)
            place = Preceding.after(before[-1:], tokenised) if before or not cursor else Preceding.TOKEN
            tokens += vocabulary.encode_at(before.removesuffix(" "), Preceding.TOKEN if cursor else Preceding.START)
            ends_in_word = bool(full_stop) and blank is self._blanks[-1]
            gaps.append(Gap(len(tokens), [self._slots(each, place, ends_in_word) for each in blank.candidates]))
            self._places.append(place)
            cursor = blank.end
        tokens += vocabulary.encode_at(full_stop or self._literal(cursor, len(text)), Preceding.TOKEN)
        self.task = GappedTask(tokens, gaps, key, traced=traced)

    def edits(self, filling: Filling) -> tuple[Edit, ...]:
        edits, tokens = list(self._escapes), [entry.token for entry in filling.draft.written]
        for blank, pieces in zip(self._blanks, self._blank_pieces(filling.combination, tokens), strict=True):
            new = "".join(piece.text for piece in pieces)
            edits.append(Edit(blank.start, blank.end, self.text[blank.start : blank.end], new))
        return tuple(sorted(edits, key=lambda edit: edit.start))

    def result(self, filling: Filling) -> Result:
        edits, draft = self.edits(filling), filling.draft
        trace = trace_texts(draft, lambda tokens: self._all_pieces(filling.combination, tokens))
        score = draft.weighted_score / max(len(self._blanks), 1)  # as alternatives are ranked: each blank counts once
        return Result(apply_edits(self.text, edits), edits, score=score, passes=draft.passes, trace=trace)

    def _missing_full_stop(self) -> str:
        """Returns the full stop to show after a final blank, which the model would otherwise fill with one."""
        if not self._blanks or self.text[self._blanks[-1].end :].strip():
            return ""
        before = self.text[: self._blanks[-1].start][-1:]
        if is_unspaced(before):
            return "。"
        return "." if before.isspace() else ""

    def _slots(self, candidate: int | str, place: Preceding, ends_in_word: bool) -> list[Slot]:
        """Returns free slots for a length, or forced ones for an option."""
        forced = [None] * candidate if isinstance(candidate, int) else self._encode_option(candidate, place)
        allowed = [self._vocabulary.fits(Preceding.TOKEN if offset else place) for offset in range(len(forced))]
        if ends_in_word:
            allowed[-1] = allowed[-1] & self._vocabulary.has_letters
        return [Slot(offset, allowed[offset], forced=token) for offset, token in enumerate(forced)]

    def _encode_option(self, option: str, place: Preceding) -> Tokens:
        tokens = self._vocabulary.encode_at(option, place)
        if not tokens or self._vocabulary.unknown_id in tokens:
            raise InputError(f"This model cannot read the option {quote(option)}. Try a multilingual model.")
        if len(tokens) > MAX_BLANK_TOKENS:
            raise InputError(
                f"The option {quote(option)} has {len(tokens)} tokens, past the limit of {MAX_BLANK_TOKENS}."
            )
        return tokens

    def _blank_pieces(self, combination: Combination, tokens: Tokens) -> Iterator[list[Piece]]:
        """Yields the text of each blank. Once an option has no masks left, it is spelled as the user gave it."""
        previous, ranges = None, self.task.slot_ranges(combination)
        for blank, place, index, slots in zip(self._blanks, self._places, combination, ranges, strict=True):
            own, candidate = tokens[slots.start : slots.stop], blank.candidates[index]
            if isinstance(candidate, str) and None not in own:
                yield [Piece(candidate, slots)]
            else:
                yield token_pieces(self._vocabulary, own, slots.start, previous if place is Preceding.TOKEN else None)
            previous = own[-1]

    def _all_pieces(self, combination: Combination, tokens: Tokens) -> list[Piece]:
        pieces, cursor = [], 0
        for blank, filled in zip(self._blanks, self._blank_pieces(combination, tokens), strict=True):
            pieces += [Piece(self._literal(cursor, blank.start)), *filled]
            cursor = blank.end
        return [*pieces, Piece(self._literal(cursor, len(self.text)))]

    def _literal(self, start: int, end: int) -> str:
        """Returns this part of the text, without the backslashes that escape blanks."""
        inside = (edit for edit in self._escapes if start <= edit.start < end)
        return apply_edits(self.text[start:end], shifted(inside, -start))


class Filler:
    def __init__(self, model: LoadedModel, settings: FillSettings) -> None:
        self._vocabulary, self._settings = model.vocabulary, settings
        backbone, confident = model.backbone, settings.policy == "confident"
        if confident and isinstance(backbone, PackedBackbone):
            backbone = backbone.for_small_steps
        doubling = model.vocabulary.word_ids if confident else None
        self._decoder = Decoder.of(backbone, settings, settings.top or 1, doubling=doubling)

    def prepare(self, text: str, variant: int) -> Template:
        return Template(text, self._vocabulary, text_key(self._settings.seed, text, variant), self._settings.trace)

    def fill(self, templates: Sequence[Template]) -> list[Result]:
        def text_of(index: int, filling: Filling) -> str:
            return apply_edits(templates[index].text, templates[index].edits(filling))

        found = fill_gaps(self._decoder, [template.task for template in templates], text_of, self._settings.top or 1)
        ranked = [tuple(map(template.result, fillings)) for template, fillings in zip(templates, found, strict=True)]
        return [replace(results[0], alternatives=results) if self._settings.top else results[0] for results in ranked]
