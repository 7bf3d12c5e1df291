"""What all kinds of column share."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
from pandas.api.extensions import take
from pydantic import BaseModel, ConfigDict

from mqsrun.schema.cells import NULL, Cells, Values

_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
NA_TEXTS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", *_SHEET_ERRORS)
# Among words, these may well be values.
NA_AMONG_NUMBERS = (*NA_TEXTS, "-", "--", "–", "—", ".", "na", "n.a.", "NAN", "NaT", "None")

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
    has_shares: bool = False  # the file stores 85% as 0.85, and so other programs load it as that

    def markers(self, usual: Iterable[str] = NA_TEXTS) -> tuple[str, ...]:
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
    missing: tuple[str, ...] = NA_TEXTS  # the texts that stand for a missing cell
    gaps: tuple[str, ...] = ()  # those of them that the learned column had

    def read(self, cells: Cells, hints: Hints) -> Values:
        """The values of new cells. The hints are those of the new file."""
        cells = cells.renamed(self.rename)
        return cells.spread(self.by_text(cells.texts, hints))

    def markers(self, hints: Hints) -> tuple[str, ...]:
        return hints._replace(exact=False).markers(self.missing)

    def by_text(self, texts: Sequence[str], hints: Hints) -> Values:
        """The value of each text, and a last one for a null, as `Cells.spread` needs them."""
        markers = set(self.markers(hints))
        is_value = np.array([*(text not in markers for text in texts), False])
        values = self.convert(list(compress(texts, is_value)), hints)
        return take(values, np.where(is_value, is_value.cumsum() - 1, NULL), allow_fill=True)

    def convert(self, texts: list[str], hints: Hints) -> Values:
        """The values of texts, of which none marks a missing cell."""
        raise NotImplementedError
