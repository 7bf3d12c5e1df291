"""Names that repeat."""

from collections import Counter
from collections.abc import Iterable, Iterator


def told_apart(names: Iterable[str]) -> Iterator[str]:
    """A name that comes again gets #2, #3 and so on."""
    seen: Counter[str] = Counter()
    for name in names:
        while seen[name]:
            seen[name] += 1
            name = f"{name}#{seen[name]}"
        seen[name] = 1
        yield name
