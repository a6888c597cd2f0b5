"""The n variants of each row, which differ from it and from each other wherever that can be."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from maskwright.config.limits import MAX_VARIANTS
from maskwright.decode.decoder import Decoder
from maskwright.io.corpus import Item, Variant
from maskwright.result import Edit, Result
from maskwright.rewrite.pipeline import Job, Rewriter
from maskwright.rewrite.redaction import blank_out
from maskwright.rewrite.sources import Original
from maskwright.text.batches import batched

# A variant that repeats another is drawn again with new masks, with no old word allowed back, and ever more boldly.
_RETRY_TEMPERATURES = (0.7, 0.7, 1.0, 1.0, 1.5, 2.0, 4.0, 10.0)
_GUIDED_RETRIES = 3  # these come first, with new masks alone, so that no word is forced out where none is like it
_BATCH_CHARACTERS = 200_000


def make_variants(
    rewriter: Rewriter, decoder: Decoder, items: Sequence[Item], count: int, longest: int | None
) -> list[list[Variant]]:
    """`count` variants of each item, with no text over `longest`. One that cannot differ has only its redactions."""
    sources = [rewriter.sources.prepare(item.passages) for item in items]
    variants = [[Variant([[] for _ in item.passages])] * count for item in items]
    seen = [{_digest([passage.text for passage in item.passages])} for item in items]
    changeable = [row for row, fields in enumerate(sources) if any(map(rewriter.can_change, fields))]
    wanted = [(row, number) for row in changeable for number in range(count)]
    gentle = [None] * _GUIDED_RETRIES * bool(decoder.picker.steer)
    for attempt, temperature in enumerate((None, *gentle, *_RETRY_TEMPERATURES)):
        if temperature:
            bolder = replace(
                decoder.picker, temperature=max(temperature, decoder.picker.temperature), top_p=1, novelty=1
            )
            decoder = replace(decoder, picker=bolder)
        repeats = []
        for batch in batched(wanted, lambda job: _size(sources[job[0]]), _BATCH_CHARACTERS):
            jobs = [
                Job(source, number + attempt * MAX_VARIANTS, items[row].label)
                for row, number in batch
                for source in sources[row]
            ]
            results = iter(rewriter.rewrite(jobs, decoder))
            for row, number in batch:
                fields = [next(results) for _ in sources[row]]
                digest = _digest([result.text for result in fields])
                if digest in seen[row] or (longest and any(len(result.text) > longest for result in fields)):
                    repeats.append((row, number))
                    if any(original.hidden for original in sources[row]):
                        variants[row][number] = Variant(list(map(_redactions, sources[row])))
                else:
                    seen[row].add(digest)
                    variants[row][number] = _variant(fields)
        wanted = repeats
    return variants


def _variant(fields: Sequence[Result]) -> Variant:
    scores = [result.score for result in fields if result.passes]
    return Variant([result.edits for result in fields], fmean(scores) if scores else None)


def _redactions(original: Original) -> list[Edit]:
    return blank_out(original.text, original.hidden, original.secrets, 0)


def _size(fields: Sequence[Original]) -> int:
    return sum(len(source.text) for source in fields)


def _digest(texts: Sequence[str]) -> bytes:
    return hashlib.blake2b(ascii(texts).encode(), digest_size=16).digest()
