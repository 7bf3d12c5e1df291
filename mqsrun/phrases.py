"""Counts, lists and long texts as they stand in a message."""

import unicodedata
from collections.abc import Iterable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], most: int = 12) -> str:
    """As in "a, b and c"; a long list ends in "and 4 more"."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shortened(text: str, limit: int) -> str:
    """The text, without its middle if it has more than `limit` characters."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]} [{counted(len(text) - 2 * half, 'character')} left out] {text[-half:]}"


def span(values: Iterable[float], form: str = "g") -> str:
    """As in "3 to 5", or "3" if that is all."""
    ordered = sorted(values)
    low, high = format(ordered[0], form), format(ordered[-1], form)
    return low if low == high else f"{low} to {high}"


def grouped(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    """The values of each key, all in the order given, so that what they share is said once."""
    groups: dict[Key, list[Value]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def on_which(pairs: Iterable[tuple[str, str]]) -> str:
    """Pairs of a method and a data set, as in "a and b on x; c on x and y"."""
    methods = grouped((listed(datasets), method) for method, datasets in grouped(pairs).items())
    return "; ".join(f"{listed(names)} on {datasets}" for datasets, names in methods.items())


def terminal_width(text: str) -> int:
    """The columns that it fills: two for an East Asian letter, and none for a combining mark."""
    shown = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1 for letter in shown)
