"""What a report says, apart from how it is written down. All text here is plain, never markup."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

GAP, PARTIAL = "–", "†"
BETTER, WORSE = "○", "●"  # than the control, as Weka's Experimenter marks them
MARKS = {BETTER: "better", WORSE: "worse"}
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
        return joined(self.text, self.sd_text and f"± {self.sd_text}", self.mark)


Entry = Number | str | None  # None is a gap
Row = Sequence[Entry]


def number(value: float, digits: int = 0, sd: float | None = None) -> Number:
    """The standard deviation is shown only if it would not read as 0."""
    sd_text = f"{sd:.{digits}f}" if sd and round(sd, digits) else ""
    return Number(value, f"{value:z.{digits}f}", sd, sd_text)


def mean_of(values: Sequence[float] | np.ndarray, digits: int) -> Number | None:
    """With the sample standard deviation."""
    if not (sample := np.asarray(values, dtype=float)).size:
        return None
    sd = float(sample.std(ddof=1)) if sample.min() < sample.max() else 0.0
    return number(float(sample.mean()), digits, sd)


def best_marked(entries: Sequence[Number | None], lower_is_better: bool) -> list[Number | None]:
    """Mark the best of several, and all that look the same once they are rounded."""
    if len(present := list(filter(None, entries))) < 2:
        return list(entries)
    best = (min if lower_is_better else max)(present).text.rstrip(PARTIAL)
    return [entry and entry._replace(best=entry.text.rstrip(PARTIAL) == best) for entry in entries]


def joined(*sentences: str) -> str:
    """One text of those that are not empty."""
    return " ".join(filter(None, sentences))


def mention(method: str) -> str:
    return f"\ue000{method}\ue001"


def text_of(entry: Entry, best: str = "{}") -> str:
    """An entry on one line. `best` is the form of the best number."""
    if isinstance(entry, Number) and entry.best:
        entry = entry._replace(text=best.format(entry.text))
    return GAP if entry is None else " ".join(MENTION.sub(r"\1", str(entry)).split())


def file_stem(name: str) -> str:
    """A user's name for a metric, made safe for a file's name and a LaTeX label."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda char: f"-{ord(char[0]):x}-", name)


@dataclass
class Table:
    name: str  # of its files
    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    keys: int = 1  # the leading columns, which say what a row is about
    detail: bool = False  # kept off the terminal, and folded on the page
    ruled: Sequence[int] = ()  # the rows with a line above them, as before a table's means
    two_column: bool = False  # its LaTeX may be as wide as a page with two columns
    filed: bool = False  # a study's page only names its files

    def __bool__(self) -> bool:
        return bool(self.rows)

    @cached_property
    def numbers(self) -> list[Number]:
        return [entry for row in self.rows for entry in row if isinstance(entry, Number)]

    @cached_property
    def flush_right(self) -> list[bool]:
        """Columns of numbers are, unless a spread or mark would put the means out of line."""
        has_spreads = any(entry.sd_text or entry.mark for entry in self.numbers)
        return [
            not has_spreads and not any(isinstance(entry, str) for entry in column)
            for column in zip(*self.rows, strict=True)
        ]

    def full_caption(self, best: str = "The best is in bold.") -> str:
        """With the meaning of the signs that its numbers have."""
        partial = f"A mean with {PARTIAL} leaves out the runs for which the metric is undefined."
        return joined(
            self.caption,
            partial * any(PARTIAL in entry.text for entry in self.numbers),
            best * any(entry.best for entry in self.numbers),
        )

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


@dataclass
class Figure:
    name: str  # of its files
    caption: str
    png: bytes
    pdf: bytes
    filed: bool = False  # left off a study's page


Block = str | list[str] | Table | Figure  # a text is a paragraph, and a list has bullets
Kind = TypeVar("Kind", Table, Figure)


@dataclass
class Section:
    heading: str  # may be empty in the terminal
    blocks: Sequence[Block]
    folded: bool = False  # on the page


@dataclass
class Document:
    title: str
    notices: Sequence[str]
    sections: Sequence[Section]

    def __post_init__(self) -> None:
        """Drop empty blocks and sections here, so that no section or format has to check."""
        sections = (section for section in self.sections if any(section.blocks))
        self.sections = [replace(each, blocks=list(filter(None, each.blocks))) for each in sections]

    def every(self, kind: type[Kind]) -> list[Kind]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, kind)]
