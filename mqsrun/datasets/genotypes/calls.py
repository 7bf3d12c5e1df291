"""The grammar of genotype calls. A cell is a set of alleles or a dosage; all else is no result.

Each call has one spelling, its *state*: `AG` for letters, `120/124` or `A/ATT` for longer alleles
and numbers, and `2` for a dosage. A marker's *notation* says which alleles there are.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

MAX_PLOIDY = 8

_BETWEEN = re.compile(r"\s*[/|:,;]\s*|\s+")
# 9.3 is nine repeats and three bases. chewBBACA writes INF- before an allele that is new.
_NUMBER = re.compile(r"(?:INF-)?([0-9]{1,9}(?:\.0*)?|[1-9][0-9]?\.[1-9])")
_SIZE = r"\d{2,3}([.,]\d\d?)?"
_DASHED = re.compile(r"([5-9]|[1-5]\d)\d-[1-5]\d\d")  # in base pairs; 10-19 and 24-001 are not
_DATE = re.compile(r"\d\d?/\d\d?/\d{4}|\d{4}/\d\d?/\d\d?")
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}

is_dosage = re.compile(r"-?[0-9]{1,9}(?:\.0*)?").fullmatch
# Sizes as the instrument measured them, such as 161.1/164.9. One alone may be any measurement.
is_unbinned = re.compile(rf"(?=.*\d{{3}}[.,]0?[1-9]){_SIZE}([ /|:;]+{_SIZE})+").fullmatch
is_dominant = re.compile(r"(?i:([a-z])\1)(?<![a-z]{2})(?<![A-Z]{2})").fullmatch  # as Aa is


@dataclass(frozen=True, eq=False)
class Letters:
    """Alleles that are letters. One allele alone is a homozygote."""

    allele: str  # a pattern
    codes: Mapping[str, str]  # what a lone character stands for, if not for itself

    def state(self, text: str) -> str | None:
        parts = _BETWEEN.split(text.upper().removeprefix("[").removesuffix("]"))
        if len(parts) == 1:
            parts = list(self.codes.get(parts[0], parts[0]))
        fits = all(re.fullmatch(self.allele, part) for part in parts) and not is_dominant(text)
        return spelled(parts) if fits and 0 < len(parts) <= MAX_PLOIDY else None


@dataclass(frozen=True)
class Numbers:
    """Alleles that are numbered from 0, or else sizes. A peak does not show its copies."""

    are_sizes: bool

    def state(self, text: str) -> str | None:
        found = set(numbers(text)) if self.are_sizes else numbers(text)
        return spelled(found) if found and not (self.are_sizes and "0" in found) else None


@dataclass(frozen=True)
class Dosages:
    """The copies of one allele."""

    allowed: range

    def state(self, text: str) -> str | None:
        return str(found) if is_dosage(text) and (found := dosage(text)) in self.allowed else None


Notation: TypeAlias = Letters | Numbers | Dosages
Form = Literal["letters", "letter", "numbers", "number"]  # the plural is for two alleles or more

BASES = Letters("[ACGT]+|[ID]|INS|DEL", _IUPAC | {"I": "", "D": ""})
# For a marker that is known to have a deletion. Elsewhere a dash means that the test failed.
BASES_AND_GAPS = Letters(f"{BASES.allele}|[-+]", _IUPAC | {"0": "+-"})
PAIRS_WITH_GAPS = Letters(BASES_AND_GAPS.allele, {"-": "", "--": ""})  # a deletion is -:- here
A_AND_B = Letters("[AB]", {"H": "AB"})
SEXES = Letters("[XY]", {})  # for amelogenin; elsewhere a lone X marks a failed test
LETTERS = (BASES, A_AND_B, Letters("[XY]", {"X": "", "Y": ""}))
INDICES, SIZES, BINARY = Numbers(are_sizes=False), Numbers(are_sizes=True), Dosages(range(2))
PAIRS: tuple[Form, ...] = ("letters", "numbers")


@lru_cache(maxsize=2**16)
def form(text: str) -> Form | None:
    """How a cell is written, if it is a call in any notation."""
    if any(notation.state(text) for notation in LETTERS):
        return "letters" if len(text) > 1 else "letter"
    if len(numbers(text)) > 1:
        return None if _DATE.fullmatch(text) else "numbers"
    return "number" if numbers(text) or is_dosage(text) else None


def spelled(found: Iterable[str]) -> str:
    """The state of a call. Order tells nothing, and nor does ploidy: 1, 1/1 and 1/1/1 are alike."""
    copies = Counter(found)
    divisor = math.gcd(*copies.values())
    are_numbers = all(map(_NUMBER.fullmatch, copies))
    ordered = sorted(copies, key=float) if are_numbers else sorted(copies)
    parts = [allele for allele in ordered for _ in range(copies[allele] // divisor)]
    between = "/" if are_numbers or max(map(len, parts)) > 1 else ""
    return between.join(parts if len(parts) > 1 else 2 * parts)


def spellings(known: Collection[str], states: Iterable[str]) -> dict[str, str]:
    """For each state that a model knows only by another spelling, such as 1 for 1/1, that one."""
    found = {INDICES.state(text) or BASES_AND_GAPS.state(text): text for text in known}
    return {state: found[state] for state in states if state in found and state not in known}


def numbers(text: str) -> list[str]:
    """The alleles of a cell that has only numbers, none of them negative."""
    parts = text.split("-") if _DASHED.fullmatch(text) else _BETWEEN.split(text)
    found = list(map(_NUMBER.fullmatch, parts))
    are_alleles = all(found) and not is_unbinned(text)  # in 165,3/167,1 the comma is decimal
    return [f"{float(each[1]):.12g}" for each in found if each] if are_alleles else []


def dosage(state: str) -> int:
    return int(float(state))


def dosage_range(states: Iterable[str]) -> range:
    """From the least dosage to the ploidy, given all the states of a table."""
    found = [dosage(state) for state in states if is_dosage(state)]
    return range(min([0, *found]), max([1, *found]) + 1)


@lru_cache(maxsize=4096)
def alleles(state: str, dosages: range = range(3)) -> tuple[str, ...]:
    """A state's alleles, each as often as the sample has it. A dosage counts the allele 1."""
    if is_dosage(state):
        ones = dosage(state) - dosages.start
        return ("0",) * (len(dosages) - 1 - ones) + ("1",) * ones
    return tuple(state.split("/") if "/" in state else state)
