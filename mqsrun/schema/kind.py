"""What all kinds of column share."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from mqsrun.schema.cells import Cells, Values

_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", *_SHEET_ERRORS)
# Among words, these may well be values.
MISSING_AMONG_NUMBERS = (*MISSING, "-", "--", "–", "—", ".", "na", "n.a.", "NAN", "NaT", "None")

Mark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]


class Hints(NamedTuple):
    """What the user and the file say about how its cells are written."""

    missing: tuple[str, ...] = ()  # markers of a missing cell, beside the usual ones
    values: tuple[str, ...] = ()  # usual markers that are values here
    exact: bool = False  # the format has its own sign for a missing cell, so no marker is usual
    decimal: Mark | None = None  # as declared
    evident_decimal: Mark | None = None  # as the file's numbers show it
    usual_decimal: Mark | None = None  # as files of this form have it
    date_order: DateOrder | None = None

    def markers(self, usual: Iterable[str] = MISSING) -> tuple[str, ...]:
        found = dict.fromkeys((*(() if self.exact else usual), *self.missing))
        return tuple(marker for marker in found if marker not in self.values)


class Misfit(Exception):
    """A cell cannot be read. `cure` names the option that would help, if there is one."""

    def __init__(self, text: str, problem: str, cure: str | None = None) -> None:
        super().__init__(f"{text!r} {problem}")
        self.text, self.problem, self.cure = text, problem, cure


class Kind(BaseModel):
    """How a column's cells are read: first `rename`, then `missing`, then the kind's own rule."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rename: dict[str, str] = {}
    missing: tuple[str, ...] = MISSING  # the texts that stand for a missing cell
    gaps: tuple[str, ...] = ()  # those of them that the learned column had

    def read(self, cells: Cells, hints: Hints) -> Values:
        """The values of new cells. The hints are those of the new file."""
        return self._read(cells.renamed(self.rename), hints._replace(exact=False))

    def _read(self, cells: Cells, hints: Hints) -> Values:
        absent = hints.markers(self.missing)
        return cells.spread(self.convert(present(cells.texts, absent), hints))

    def convert(self, texts: Sequence[str | None], hints: Hints) -> Values:
        """The value of each text, where None is a missing one."""
        raise NotImplementedError


def present(texts: Iterable[str], markers: Iterable[str]) -> list[str | None]:
    """The texts with None for each marker, and a last None for a null, as `Cells.spread` needs."""
    absent = frozenset(markers)
    return [*(None if text in absent else text for text in texts), None]
