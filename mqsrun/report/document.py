"""What a report says, apart from how it is written down. All text here is plain, never markup."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from mqsrun.phrases import counted, listed

GAP = "–"
BETTER, WORSE = "○", "●"  # than the control, as Weka's Experimenter marks them
_SMALLEST_P = 0.0001
# In a sentence, two characters of private use enclose a method's name that LaTeX spells otherwise.
# A search for the name would not do, since a method may be called "tree" or "mean".
MENTION = re.compile("\ue000(.*?)\ue001", re.DOTALL)


class Number(NamedTuple):
    value: float
    text: str
    sd: float | None = None  # None if the value is no mean of runs
    sd_text: str = ""  # empty if the runs do not vary
    best: bool = False
    mark: str = ""  # BETTER, WORSE or nothing

    def __str__(self) -> str:
        spread = f"± {self.sd_text}" if self.sd_text else ""
        return " ".join(filter(None, [self.text, spread, self.mark]))


Entry = Number | str | None  # None is a gap


def number(value: float, digits: int = 0) -> Number:
    return Number(value, f"{value:z.{digits}f}")


def mean_of(values: np.ndarray, digits: int) -> Number | None:
    """With the sample standard deviation, which is shown only if it would not read as 0."""
    if not values.size:
        return None
    sd = float(values.std(ddof=1)) if values.min() < values.max() else 0.0
    sd_text = number(sd, digits).text if round(sd, digits) else ""
    return number(float(values.mean()), digits)._replace(sd=sd, sd_text=sd_text)


def p_number(p: float) -> Number:
    return Number(p, f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.4f}")


def p_clause(p: float) -> str:
    return f"p < {_SMALLEST_P}" if p < _SMALLEST_P else f"p = {p:.4f}"


def best_marked(entries: Sequence[Number | None], lower_is_better: bool) -> list[Number | None]:
    """Mark the best of several, and all that look the same once they are rounded."""
    present = [entry for entry in entries if entry]
    if len(present) < 2:
        return list(entries)
    best = (min if lower_is_better else max)(present, key=lambda entry: entry.value)
    return [entry and entry._replace(best=entry.text == best.text) for entry in entries]


def mention(method: str) -> str:
    return f"\ue000{method}\ue001"


def text_of(entry: Entry) -> str:
    """An entry on one line."""
    return GAP if entry is None else " ".join(MENTION.sub(r"\1", str(entry)).split())


def file_stem(name: str) -> str:
    """A user's name for a metric, made safe for a file's name and a LaTeX label."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda char: f"-{ord(char[0]):x}-", name)


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    keys: int = 1  # the leading columns, which say what a row is about
    detail: bool = False  # kept off the terminal, and folded on the page
    ruled: Sequence[int] = ()  # the rows with a line above them, as before a table's means
    two_column: bool = False  # its LaTeX may be as wide as a page with two columns

    @cached_property
    def flush_right(self) -> list[bool]:
        """Columns of numbers are, unless a spread or mark would put the means out of line."""
        numbers = (entry for row in self.rows for entry in row if isinstance(entry, Number))
        has_spreads = any(entry.sd_text or entry.mark for entry in numbers)
        return [
            not has_spreads and not any(isinstance(entry, str) for entry in column)
            for column in zip(*self.rows, strict=True)
        ]

    @cached_property
    def has_best(self) -> bool:
        return any(isinstance(entry, Number) and entry.best for row in self.rows for entry in row)

    def opens_group(self, row: int) -> bool:
        """Whether this row's first key is new, in a table where several rows share one."""
        return self.keys > 1 and row > 0 and self.rows[row][0] != self.rows[row - 1][0]

    def parts(self, widths: Sequence[float], room: float) -> list[list[int]]:
        """The columns of each part, if the table is cut to fit the room. Each part has the keys."""
        keys = list(range(self.keys))
        parts = [keys.copy()]
        for column in range(self.keys, len(widths)):
            if parts[-1] != keys and sum(widths[c] for c in [*parts[-1], column]) > room:
                parts.append(keys.copy())
            parts[-1].append(column)
        return parts


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    caption: str
    png: bytes
    pdf: bytes


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


Block = str | Bullets | Table | Figure  # a str is a paragraph
Kind = TypeVar("Kind", Table, Figure)


@dataclass(frozen=True)
class Section:
    heading: str  # may be empty in the terminal
    blocks: Sequence[Block]
    folded: bool = False  # on the page

    @property
    def contents(self) -> str:
        """As in "2 tables and 1 figure", for a reader who sees the section folded."""
        counts = Counter(type(block) for block in self.blocks)
        kinds = {"paragraph": str, "list": Bullets, "table": Table, "figure": Figure}
        return listed(counted(counts[kind], noun) for noun, kind in kinds.items() if counts[kind])


@dataclass(frozen=True)
class Document:
    title: str
    notices: Sequence[str]
    sections: Sequence[Section]

    def __post_init__(self) -> None:
        """Drop empty blocks and sections here, so that no section or format has to check."""
        sections = [
            replace(section, blocks=blocks)
            for section in self.sections
            if (blocks := [block for block in section.blocks if _says_something(block)])
        ]
        object.__setattr__(self, "sections", sections)

    def with_captions_ending(self, sentence: str) -> Self:
        def ended(block: Block) -> Block:
            if isinstance(block, Table | Figure):
                return replace(block, caption=f"{block.caption} {sentence}")
            return block

        sections = [replace(each, blocks=list(map(ended, each.blocks))) for each in self.sections]
        return replace(self, sections=sections)

    def every(self, kind: type[Kind]) -> list[Kind]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, kind)]


def _says_something(block: Block) -> bool:
    match block:
        case Table():
            return bool(block.rows)
        case Bullets():
            return bool(block.items)
    return bool(block)
