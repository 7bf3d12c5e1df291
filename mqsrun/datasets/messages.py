"""The wording that the readers' errors and warnings share."""

import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

# While a command runs, the flag for each of its reading options.
_FLAGS: ContextVar[Mapping[str, str] | None] = ContextVar("flags", default=None)

_LONGEST_QUOTE = 60

Value = str | int | list[str]


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


@contextmanager
def advising_flags(flags: Mapping[str, str]) -> Iterator[None]:
    token = _FLAGS.set(flags)
    try:
        yield
    finally:
        _FLAGS.reset(token)


def option(*keys: str, **settings: Value) -> str:
    """Reading options as the user would type them: flags in a command, and keys elsewhere."""
    if (flags := _FLAGS.get()) is None:
        parts = [*keys, *(f"{key}: {_in_yaml(value)}" for key, value in settings.items())]
        return f"`{', '.join(parts)}`"
    named = {key: flags.get(key, f"--{key.replace('_', '-')}") for key in (*keys, *settings)}
    return f"`{' '.join(_in_shell(flag, settings.get(key, True)) for key, flag in named.items())}`"


def header_row_hint(line: int | None = None) -> str:
    if line is None:
        return f"if the header is on another line, give its number with {option('header_row')}"
    return f"if that is the header, use {option(header_row=line)}"


def _in_yaml(value: Value) -> str:
    return value if isinstance(value, str) and value.isidentifier() else json.dumps(value)


def _in_shell(flag: str, value: Value) -> str:
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    values = value if isinstance(value, list) else [str(value)]
    return " ".join(f"{flag} {shlex.quote(each)}" for each in values)
