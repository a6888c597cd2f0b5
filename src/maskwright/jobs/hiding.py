"""The part of a `synth` run that hides text: its key, the detector's pass, and the search of the other columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import OptionError
from maskwright.io.corpus import Corpus, ParsedRow
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.jobs.identifying import Findings, Identify, size_of, with_identifiers
from maskwright.jobs.leaks import LeakCheck
from maskwright.jobs.resumable import Progress
from maskwright.jobs.survey import Survey, survey
from maskwright.rewrite.hiding.key import Pseudonyms, derive, make_key

_EARLY_ROWS = 200  # these are searched as soon as they can be, so that most refusals do not wait for the detector


class Hiding:
    """In a run that hides nothing, it does nothing."""

    def __init__(self, settings: RewriteSettings, files: CorpusSettings, progress: Progress) -> None:
        for name in ("identifiers_column", "subject_column"):
            if getattr(files, name) and not settings.hides:
                raise OptionError(f"{name} is only for goal 'share' or redact. Pass --goal share, or leave it out.")
        if files.include_original and settings.hides:
            what = "the identifiers" if settings.goal == "share" else "what is redacted"
            raise OptionError(f"--include-original would write {what}. Leave one of the two out.")
        for name in ("hide", "detector") if files.identifiers_column else ():
            if getattr(settings, name) != getattr(RewriteSettings, name):
                raise OptionError(
                    f"No detector runs with identifiers_column, so {name} would do nothing. Leave it out."
                )
        self._settings, self._progress, self._key = settings, progress, make_key(settings.key_file)
        self.detects = settings.goal == "share" and not files.identifiers_column
        self.counts: Counter[str] = Counter()  # of the hidden mentions, by label
        self._findings: Findings | None = None

    def key_entries(self, before: Mapping[str, Any]) -> dict[str, Any]:
        """For the resume file: a random key, or only a check of the user's. A stopped run's key is taken over."""
        if self._settings.key_file:
            return {"key_check": derive(self._key, "check").hex()}
        self._key = bytes.fromhex(before.get("key", "")) or self._key
        return {"key": self._key.hex()} if self._settings.hides else {}

    def survey(self, corpus: Corpus, settings: RewriteSettings) -> Survey:
        if not isinstance(corpus, SensitiveCorpus):
            return survey(corpus, settings)
        corpus.pseudonym = Pseudonyms(self._key)
        found = survey(corpus, settings, self._key)
        self._corpus, self._index, self._check = corpus, found.index, LeakCheck(corpus, found.index.hider)
        if self.detects:
            for item in self._corpus.usable_rows():
                self._check(item)
        else:
            self._finish(self._corpus.usable_rows())
        return found

    def detect(self, identify: Identify, scratch: Path, run: dict[str, Any], work: int) -> None:
        if not self.detects:
            return
        done = 0

        def add(item: ParsedRow) -> None:
            nonlocal done
            self._index.hider.add(item.passages, item.identifiers)
            if item.number < _EARLY_ROWS:
                self._check(item)
            self._progress("detecting", done := done + size_of(item), work)

        self._findings = Findings(scratch)
        self._findings.collect(self._corpus.usable_rows(), identify, run, add)
        self._finish(self.attach(self._corpus.usable_rows()))

    def detect_in(self, items: list[ParsedRow], identify: Identify) -> list[ParsedRow]:
        """For a preview."""
        if self.detects:
            items = list(map(with_identifiers, *next(identify(iter([items])))))
            for item in items:
                self._index.hider.add(item.passages, item.identifiers)
            self._finish(items)
        return items

    def attach(self, items: Iterator[ParsedRow]) -> Iterator[ParsedRow]:
        return self._findings.attach(items) if self._findings else items

    def _finish(self, items: Iterable[ParsedRow]) -> None:
        """Once every secret is known."""
        self._index.close()
        for item in items:
            row = self._check(item)
            self._index.hider.add_to_subject(row)
            self.counts.update(span.label for spans in row.hidden for span in spans)
