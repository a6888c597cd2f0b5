"""Rewrites texts that are all in memory, as one corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from maskwright.deidentification.replace.key import make_key
from maskwright.deidentification.texts import check_redacted_labels, find_identifiers, prepare_replacer, withheld
from maskwright.model.resources import Resources
from maskwright.result import Result
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.driver import Driver, Outcome, Source
from maskwright.rewrite.goal import Goal
from maskwright.tasks.arguments import chunks, for_each_text, warn_of_missing_labels


def index_of(goal: Goal, sources: Sequence[Source], one: bool = False, has_tokens: bool = False) -> CorpusIndex:
    """What the goal needs from these rows. Unless there is only `one` text, an error names its number."""
    index = goal.corpus_index(has_tokens)
    for_each_text(one, range(len(sources)), lambda i: index.add(sources[i].record.passages, sources[i].label))
    warn_of_missing_labels("replace", goal.replace, [source.record.passages[0][1] for source in sources])
    return index


def rewrite_texts(resources: Resources, goal: Goal, index: CorpusIndex, sources: Sequence[Source]) -> Iterator[Outcome]:
    """For each source, which has one text and one variant, the outcome."""
    replacer = None
    if hiding := goal.hiding:
        key, records = make_key(hiding.key_file), [source.record for source in sources]
        check_redacted_labels(records, hiding)
        if hiding.detection:
            records = find_identifiers(records, hiding.detection, resources.settings)
        sources = [source._replace(record=record) for source, record in zip(sources, records, strict=True)]
        replacer = prepare_replacer(records, hiding, key)
    driver = Driver(resources, goal, index, replacer)
    for chunk in chunks([source.record.passages[0][0] for source in sources]):
        yield from (outcome for (outcome,) in driver.rewrite([sources[i] for i in chunk]))


def result_of(goal: Goal, number: int, source: Source, outcome: Outcome) -> Result:
    """The result for a caller. Its `label` is a `Label`, which the writer turns back into the caller's own value."""
    if not outcome.documents:
        ((text, spans),) = source.record.passages
        return withheld(number, source.record, outcome.fault) if goal.hiding else Result(text, spans=spans)
    (document,) = outcome.documents
    if verdict := document.verdict:
        return replace(document.result(), label=verdict.label, confidence=verdict.confidence)
    return document.result()
