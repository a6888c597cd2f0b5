"""`fill`: from blanks to tasks, the search over lengths and options, and back to text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from maskwright.config.decoding import FillSettings
from maskwright.config.limits import MAX_BLANK_TOKENS
from maskwright.decode.alternatives import best_drafts
from maskwright.decode.decoder import Decoder
from maskwright.decode.task import Draft, Slot, Task
from maskwright.errors import InputError, quote
from maskwright.model.backbones import LoadedModel
from maskwright.model.vocabulary import Place, Vocabulary
from maskwright.result import Edit, Result
from maskwright.tasks.trace import Pieces, Tokens, spelt, traced
from maskwright.text.blanks import Blank, find_blanks
from maskwright.text.characters import is_tokenised, is_unspaced
from maskwright.text.seeds import text_key
from maskwright.text.splice import apply_edits

_JOINT_SHAPES = 32  # up to this many combinations of lengths and options are all tried
_EXCERPT_MARGIN = 48  # tokens on each side, when blanks are settled a few at a time

Shape = tuple[int, ...]  # for each blank, the index of one of its forms


class Template:
    """A text with blanks, tokenised once for all its shapes."""

    def __init__(self, text: str, vocabulary: Vocabulary, key: int) -> None:
        self.text, self._vocabulary, self._key = text, vocabulary, key
        self.blanks, self._escapes = find_blanks(text, vocabulary.mask_token)
        self._places: list[Place] = []
        self._pieces: list[list[int]] = []  # the tokens before each blank, and after the last
        cursor, tokenised = 0, is_tokenised(text)
        for blank in self.blanks:
            piece = self._literal(cursor, blank.start)
            self._places.append(Place.after(piece[-1:], tokenised) if piece or not cursor else Place.TOKEN)
            self._pieces.append(vocabulary.encode_at(piece.removesuffix(" "), Place.TOKEN if cursor else Place.START))
            cursor = blank.end
        ending = self._literal(cursor, len(text))
        # A model reads a mask at the very end as the full stop. Show it one, unless the blank is stuck to a word.
        before = text[: self.blanks[-1].start][-1:] if self.blanks else ""
        self._open_ended = bool(self.blanks) and not ending.strip() and (before.isspace() or is_unspaced(before))
        if self._open_ended:
            ending = "。" if is_unspaced(before) else "."
        self._pieces.append(vocabulary.encode_at(ending, Place.TOKEN))
        self._options = [self._encode_options(*pair) for pair in zip(self.blanks, self._places, strict=True)]

    def task(self, shape: Shape) -> Task:
        vocabulary, tokens, slots = self._vocabulary, list(self._pieces[0]), []
        for index, form in enumerate(shape):
            forced = self._forced(index, form)
            for offset, token in enumerate(forced):
                allowed = vocabulary.fits(Place.TOKEN if offset else self._places[index])
                if self._open_ended and (index, offset) == (len(shape) - 1, len(forced) - 1):
                    allowed = allowed & vocabulary.has_letters
                # Each blank counts once, by its mean log-probability, so no length wins for having fewer factors.
                slots.append(Slot(len(tokens), allowed, forced=token, weight=1 / len(forced)))
                tokens.append(vocabulary.mask_id)
            tokens += self._pieces[index + 1]
        return Task(tokens, slots, self._key)

    def excerpt(self, shape: Shape, blanks: range) -> Task:
        """The task for some of the blanks alone, in their near context."""
        task = self.task(shape)
        first, stop = (sum(len(self._forced(i, shape[i])) for i in range(end)) for end in (blanks.start, blanks.stop))
        start = max(0, task.slots[first].position - _EXCERPT_MARGIN)
        end = task.slots[stop - 1].position + 1 + _EXCERPT_MARGIN
        slots = [replace(slot, position=slot.position - start) for slot in task.slots[first:stop]]
        return Task(task.tokens[start:end], slots, self._key)

    def result(self, shape: Shape, draft: Draft) -> Result:
        edits = list(self._escapes)
        for blank, pieces in zip(self.blanks, self._fills(shape, [w.token for w in draft.written]), strict=True):
            new = "".join(piece for piece, _ in pieces)
            edits.append(Edit(blank.start, blank.end, self.text[blank.start : blank.end], new))
        edits.sort(key=lambda edit: edit.start)
        trace = traced(draft, lambda tokens: self._whole(shape, tokens))
        return Result(apply_edits(self.text, edits), tuple(edits), score=draft.score, trace=trace)

    def _fills(self, shape: Shape, tokens: Tokens) -> Iterator[Pieces]:
        """What stands in each blank. An option whose tokens are all there is spelt as it was given."""
        first, previous = 0, None
        for index, (blank, place, form) in enumerate(zip(self.blanks, self._places, shape, strict=True)):
            own, option = tokens[first : first + len(self._forced(index, form))], blank.forms[form]
            if isinstance(option, str) and None not in own:
                yield [(option, range(first, first + len(own)))]
            else:
                yield spelt(self._vocabulary, own, first, previous if place is Place.TOKEN else None)
            first, previous = first + len(own), own[-1]

    def _whole(self, shape: Shape, tokens: Tokens) -> Pieces:
        pieces: Pieces = []
        cursor = 0
        for blank, fill in zip(self.blanks, self._fills(shape, tokens), strict=True):
            pieces += [(self._literal(cursor, blank.start), range(0)), *fill]
            cursor = blank.end
        return [*pieces, (self._literal(cursor, len(self.text)), range(0))]

    def _forced(self, index: int, form: int) -> Sequence[int | None]:
        """For each token of a blank in this form, the token that an option fixes, or None."""
        length = self.blanks[index].forms[form]
        return [None] * length if isinstance(length, int) else self._options[index][form]

    def _literal(self, start: int, end: int) -> str:
        inside = (edit for edit in self._escapes if start <= edit.start < end)
        escapes = [replace(edit, start=edit.start - start, end=edit.end - start) for edit in inside]
        return apply_edits(self.text[start:end], escapes)

    def _encode_options(self, blank: Blank, place: Place) -> list[list[int]]:
        encoded = []
        for option in blank.forms:
            if isinstance(option, str):
                tokens = self._vocabulary.encode_at(option, place)
                if not tokens or self._vocabulary.unknown_id in tokens:
                    raise InputError(f"This model cannot read the option {quote(option)}. Try a multilingual model.")
                if len(tokens) > MAX_BLANK_TOKENS:
                    raise InputError(
                        f"The option {quote(option)} has {len(tokens)} tokens, past the limit of {MAX_BLANK_TOKENS}."
                    )
                encoded.append(tokens)
        return encoded


class Filler:
    def __init__(self, model: LoadedModel, settings: FillSettings) -> None:
        self._vocabulary, self._settings = model.vocabulary, settings
        self._count = settings.top or 1
        self._decoder = Decoder.of(model.backbone, settings, self._count)

    def prepare(self, text: str, variant: int) -> Template:
        return Template(text, self._vocabulary, text_key(self._settings.seed, text, variant))

    def fill(self, templates: Sequence[Template]) -> list[Result]:
        plans = [self._shapes(template) for template in templates]
        tasks = [t.task(shape) for t, (shapes, _) in zip(templates, plans, strict=True) for shape in shapes]
        drafts = iter(self._decoder.decode([replace(task, traced=self._settings.trace) for task in tasks]))
        return [
            self._choose(template, shapes, list(islice(drafts, len(shapes))), passes)
            for template, (shapes, passes) in zip(templates, plans, strict=True)
        ]

    def _choose(self, template: Template, shapes: Sequence[Shape], drafts: Sequence[Draft], passes: int) -> Result:
        shape_of = {draft.task: shape for draft, shape in zip(drafts, shapes, strict=True)}

        def result(draft: Draft) -> Result:
            return template.result(shape_of[draft.task], draft)

        best, searched = best_drafts(self._decoder, drafts, self._count, lambda d: result(replace(d, trace=())).text)
        passes += max(draft.passes for draft in drafts) + searched
        results = tuple(replace(result(draft), passes=passes) for draft in best)
        return replace(results[0], alternatives=results) if self._settings.top else results[0]

    def _shapes(self, template: Template) -> tuple[list[Shape], int]:
        """The shapes worth decoding in full, and the passes that it took to find them."""
        counts = [len(blank.forms) for blank in template.blanks]
        groups = list(_groups(counts))
        if len(groups) <= 1:
            return list(product(*map(range, counts))), 0
        # Too many to try together: settle a few neighbours at a time, from the left.
        best, passes = tuple(count // 2 for count in counts), 0
        runners_up = []
        for group in groups:
            parts = list(product(*(range(counts[index]) for index in group)))
            drafts = self._decoder.decode([template.excerpt(_with(best, group, part), group) for part in parts])
            ranked = sorted(zip(drafts, parts, strict=True), key=lambda pair: -pair[0].merit)
            best = _with(best, group, ranked[0][1])
            runners_up += [(ranked[0][0].merit - draft.merit, group, part) for draft, part in ranked[1:]]
            passes += max(draft.passes for draft in drafts)
        runners_up.sort(key=lambda entry: entry[0])
        return [best, *(_with(best, group, part) for _, group, part in runners_up[: self._count - 1])], passes


def _groups(counts: Sequence[int]) -> Iterator[range]:
    """Runs of blanks whose combinations are few enough to try together."""
    start, combinations = 0, 1
    for index, count in enumerate(counts):
        if count > 1 and combinations > 1 and combinations * count > _JOINT_SHAPES:
            yield range(start, index)
            start, combinations = index, 1
        combinations *= count
    yield range(start, len(counts))


def _with(shape: Shape, group: range, part: Shape) -> Shape:
    return shape[: group.start] + part + shape[group.stop :]
