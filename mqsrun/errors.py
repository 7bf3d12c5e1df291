"""What a user can act on. The command line prints these as one message, with no traceback."""

import warnings
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError  # slow to import, and `--help` does not need it

_MAX_NAMES_LISTED = 20


class InputError(ValueError):
    """Input that the user must mend; the message names the place and the cause."""


class DownloadError(Exception):
    """A file could not be fetched; the message names each address tried and what went wrong."""

    def __init__(self, message: str, wrong_hashes: Collection[str] = ()) -> None:
        super().__init__(message)
        self.wrong_hashes = wrong_hashes  # its lines on files that arrived, with other content


class InputWarning(UserWarning):
    """Input that was accepted but may not be what the user meant."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and suggest the nearest one or list them."""
    spellings = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), spellings, n=1):
        return f"unknown {kind} {name!r}; did you mean {spellings[nearest[0]]!r}?"
    listed = ", ".join(list(spellings.values())[:_MAX_NAMES_LISTED])
    more = ", ..." if len(spellings) > _MAX_NAMES_LISTED else ""
    return f"unknown {kind} {name!r}; choose from {listed}{more}"


def alike(name: str, known: Collection[str]) -> list[str]:
    """The known names that `name` may mean: itself, or else those in another letter case."""
    return [name] if name in known else [one for one in known if one.casefold() == name.casefold()]


def spelled(kind: str, name: str, known: Collection[str], where: object = "") -> str:
    """The one known name that `name` means. Otherwise an error, which starts with `where`."""
    found = alike(name, known)
    if len(found) == 1:
        return found[0]
    either = " or ".join(map(repr, found))
    cause = f"{name!r} could be {kind} {either}" if found else unknown(kind, name, known)
    raise InputError(f"{where}: {cause}" if where else cause)


def invalid(error: "ValidationError", subject: str | None = None) -> str:
    """Say what pydantic refused first, as in "'depth' cannot be 0: it should be ...".

    `subject` names the value in place of its keys; give "" where the caller names it.
    """
    first = error.errors()[0]
    if first["type"] == "value_error":  # from a validator of ours, which words it in full
        return str(first["ctx"]["error"])
    if subject is None:
        subject = repr(".".join(map(str, first["loc"]))) if first["loc"] else "the content"
    if first["type"] == "missing":
        return f"{subject} is missing".lstrip()
    given = "empty" if first["input"] is None else f"{first['input']!r:.60}"
    return f"{subject} cannot be {given}: {reworded(first['msg'])}".lstrip()


def reworded(message: str) -> str:
    """One of pydantic's messages, fit to follow the name of the value."""
    _, should, rule = message.partition(" should ")
    return f"it should {rule}" if should else message
