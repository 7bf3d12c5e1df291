"""Turning any value into one that JSON can hold."""

import math
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

_MAX_DEPTH = 50
_MAX_BITS = 13_000  # Python writes and reads whole numbers of up to 4,300 digits


def as_json(
    value: Any, *, strict: bool = False, whole: bool = False, within: tuple[int, ...] = ()
) -> Any:
    """A copy in which arrays are lists, and keys and all other objects are text.

    With `strict`, NaN and infinity are text too. What could not be written, such as a list that
    holds itself, is cut short. `whole` cuts nothing, for values that are hashed or used again.
    `within` has the ids of the containers around the value.
    """
    if not whole and (id(value) in within or len(within) > _MAX_DEPTH):
        return "..."
    if isinstance(value, float | np.floating):
        return str(value) if strict and not math.isfinite(value) else float(value)
    if not whole and isinstance(value, int) and value.bit_length() > _MAX_BITS:
        return f"a whole number of {value.bit_length():,} bits"
    if value is None or isinstance(value, int) or (whole and isinstance(value, str)):
        return value
    inner = partial(as_json, strict=strict, whole=whole, within=(*within, id(value)))
    as_text = str if whole else _printable
    if isinstance(value, dict):
        return {as_text(key): inner(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(inner, value))
    with suppress(Exception):  # most objects are no arrays
        return inner(value.tolist())
    return as_text(value)


def _printable(value: Any) -> str:
    try:
        return str(value).encode(errors="replace").decode()
    except Exception:  # a user's object may raise anything
        return type(value).__name__
