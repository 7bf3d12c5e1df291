"""The wording that the readers' errors and warnings share."""

import json
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from mqsrun.errors import InputWarning

# While a command runs, the flag for each of its reading options.
_FLAGS: ContextVar[Mapping[str, str] | None] = ContextVar("flags", default=None)

_LONGEST_QUOTE = 60
_MAX_REPEATS = 3

Value = str | bool | list[str]


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def warn_of_each(source: str, messages: Sequence[str], others: str) -> None:
    """Give the first few of many warnings of one kind, and count the `others`."""
    shown = len(messages) if len(messages) <= _MAX_REPEATS + 1 else _MAX_REPEATS
    for message in messages[:shown]:
        warn(message)
    if len(messages) > shown:
        warn(f"{source}: {len(messages) - shown:,} more {others}")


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
    named = {key: flags.get(key, f"--{key}") for key in (*keys, *settings)}
    return f"`{' '.join(_in_shell(flag, settings.get(key, True)) for key, flag in named.items())}`"


def _in_yaml(value: Value) -> str:
    return value if isinstance(value, str) and value.isidentifier() else json.dumps(value)


def _in_shell(flag: str, value: Value) -> str:
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    values = [value] if isinstance(value, str) else value
    return " ".join(f"{flag} {shlex.quote(each)}" for each in values)
