"""What a user can act on. The command line prints these as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_MAX_NAMES_LISTED = 20


class InputError(ValueError):
    """Input that the user must mend; the message names the place and the cause."""


class DownloadError(Exception):
    """A file could not be fetched; the message names each address tried and what went wrong."""


class InputWarning(UserWarning):
    """Input that was accepted but may not be what the user meant."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and suggest the nearest one or list them."""
    spellings = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), spellings, n=1):
        return f"unknown {kind} {name!r}; did you mean {spellings[nearest[0]]!r}?"
    listed = ", ".join(list(spellings.values())[:_MAX_NAMES_LISTED])
    more = ", ..." if len(spellings) > _MAX_NAMES_LISTED else ""
    return f"unknown {kind} {name!r}; choose from {listed}{more}"
