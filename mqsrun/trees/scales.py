"""What the codes of a numeric column stand for: numbers, dates or times.

Each scale has steps, such as whole days. Every cell is put on a step, in `fit` and afterwards, so
a threshold can be shown as the last step that it lets through: `visit <= 2024-01-30`.
"""

import math
import re
from typing import Literal

import numpy as np
import pandas as pd

# float32: numbers of single precision. date: days since 1970. datetime: seconds since then.
# time: seconds since midnight, or of a duration.
Scale = Literal["float64", "float32", "date", "datetime", "time"]

_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_TYPES = {"datetime64", "datetime", "date", "period"}
_TIME_TYPES = {"timedelta64", "timedelta", "time"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?")
_DAY = 86_400
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def scale_of(cells: pd.Series) -> Scale | None:
    """None if the cells are categories."""
    found = pd.api.types.infer_dtype(cells)
    if found in _NUMBER_TYPES:
        is_single = getattr(cells.dtype, "numpy_dtype", cells.dtype) == np.float32
        return "float32" if is_single else "float64"
    if found in _DATE_TYPES or (found == "string" and _are_iso_dates(cells)):
        return "datetime" if (to_codes(cells, "datetime") % _DAY > 0).any() else "date"
    return "time" if found in _TIME_TYPES else None


def to_codes(cells: pd.Series, scale: Scale) -> np.ndarray:
    """NaN where a cell is missing. Raises ValueError or TypeError if one is not on the scale."""
    found = pd.api.types.infer_dtype(cells)
    if scale in ("float64", "float32"):
        if found in _DATE_TYPES | _TIME_TYPES:
            raise TypeError("it has dates or times")
        numbers = cells.to_numpy(dtype=float, na_value=np.nan)
        if scale == "float64" or np.isinf(numbers).any():
            return numbers
        return numbers.clip(-_FLOAT32_MAX, _FLOAT32_MAX).astype(np.float32).astype(float)
    if found in _NUMBER_TYPES and cells.notna().any():
        raise TypeError("it has numbers")
    moments = _durations(cells) if scale == "time" else _moments(cells)
    steps = moments.astype(f"{moments.dtype.kind}8[{'D' if scale == 'date' else 's'}]")
    return np.where(np.isnat(steps), np.nan, steps.astype(np.int64))


def to_value(code: float, scale: Scale) -> str | float:
    """The last step that is not above the code, as the user would write it."""
    if scale == "float64":
        return float(code)
    if scale == "float32":
        return float(str(_float32_at_most(code)))
    if scale == "time":
        minutes, seconds = divmod(abs(math.floor(code)), 60)
        return f"{'-' if code < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    moment = np.datetime64(math.floor(code), "D" if scale == "date" else "s")
    return str(moment).replace("T", " ")


def _float32_at_most(code: float) -> np.float32:
    nearest = np.float32(code)
    return nearest if float(nearest) <= code else np.nextafter(nearest, np.float32("-inf"))


def _are_iso_dates(cells: pd.Series) -> bool:
    """As `pandas.read_csv` leaves them."""
    if not _ISO_DATE.fullmatch(next((cell for cell in cells if isinstance(cell, str)), "")):
        return False
    try:
        _moments(cells)
    except ValueError:
        return False
    return True


def _moments(cells: pd.Series) -> np.ndarray:
    """In UTC, if they name a time zone. Of text, only ISO 8601 is never in doubt."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind != "M":
        cells = cells.astype(object)
        for cell in cells.unique():
            if isinstance(cell, str) and cell and not _ISO_DATE.fullmatch(cell):
                raise ValueError(f"{cell!r} is neither a datetime nor a text like 2024-01-30")
    return pd.to_datetime(cells, format="ISO8601", utc=True).dt.tz_localize(None).to_numpy()


def _durations(cells: pd.Series) -> np.ndarray:
    texts = cells if cells.dtype.kind == "m" else cells.astype(object).map(str, na_action="ignore")
    return pd.to_timedelta(texts).to_numpy()
