"""`--per-class`: how many variants each row needs, so that every class reaches a number of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator

from maskwright.config.limits import MAX_VARIANTS
from maskwright.errors import OptionError, quote
from maskwright.io.corpus import ParsedRow
from maskwright.jobs.survey import is_empty
from maskwright.text.classes import LabelScheme


class Balance:
    """The rows of a class share its missing rows equally. A row of several classes serves the one that needs most."""

    def __init__(self, items: Iterable[ParsedRow], per_class: int, replaces_rows: bool) -> None:
        """Counts the classes. With `replaces_rows` the originals are not written, so each needs one variant more."""
        counts, self._sources, self._least = Counter[str](), Counter[str](), int(replaces_rows)
        for item in items:
            counts.update(item.label)
            self._sources.update(() if is_empty(item) else item.label)
        if LabelScheme([(name,) for name in counts]).quantity:
            raise OptionError("--per-class needs classes, and the label is a quantity. Name their --label-column.")
        self._missing = {name: max(per_class - count, 0) for name, count in counts.items()}
        for name, missing in self._missing.items():
            if missing > (MAX_VARIANTS - self._least) * self._sources[name]:
                raise OptionError(
                    f"--per-class {per_class:,} needs {missing:,} new rows of {quote(name)}, "
                    f"from {self._sources[name]:,} with text. The limit is {MAX_VARIANTS:,} from each."
                )
        self.larger = sum(count > per_class for count in counts.values())

    def attach(self, items: Iterable[ParsedRow]) -> Iterator[ParsedRow]:
        """The same rows again, each with its number of variants."""
        seen = Counter[str]()
        for item in items:
            classes = () if is_empty(item) else item.label
            yield item._replace(
                variants=self._least + max((self._share(name, seen[name]) for name in classes), default=0)
            )
            seen.update(classes)

    def _share(self, name: str, place: int) -> int:
        missing, sources = self._missing[name], self._sources[name]
        return missing * (place + 1) // sources - missing * place // sources
