"""The grammar of genotype calls. A cell is a set of alleles or a dosage; all else is no result.

Each call has one spelling, its *state*: `AG` for letters, `120/124` or `A/ATT` for longer alleles
and numbers, and `2` for a dosage. A table's *notation* says which alleles there are.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

_BETWEEN = re.compile(r"\s*[/|:,;]\s*|\s+")
_DOSAGE = re.compile(r"-?[0-9]{1,9}(?:\.0*)?")
_SIZE = re.compile(r"[0-9]{1,9}(?:\.[0-9]+)?")
_MAX_PLOIDY = 8
_USUAL_PLOIDY = 4
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}


@dataclass(frozen=True, eq=False)
class Letters:
    """Alleles that are letters. One allele alone is a homozygote."""

    allele: str  # a pattern
    codes: Mapping[str, str]  # what a lone character stands for, if not for itself

    def state(self, text: str) -> str | None:
        text = text.upper().removeprefix("[").removesuffix("]")
        parts = _BETWEEN.split(text)
        if len(parts) == 1:
            parts = list(self.codes.get(text, text))
        fits = all(re.fullmatch(self.allele, part) for part in parts)
        return spelled(parts) if fits and 0 < len(parts) <= _MAX_PLOIDY else None


@dataclass(frozen=True)
class Numbers:
    """Alleles that are numbered from 0, as in VCF, and dosages."""

    dosages: range = range(_USUAL_PLOIDY + 1)

    def state(self, text: str) -> str | None:
        if _DOSAGE.fullmatch(text):
            return str(dosage) if (dosage := int(float(text))) in self.dosages else None
        return spelled(found) if len(found := _numbers(text)) > 1 else None


@dataclass(frozen=True)
class Sizes:
    """Alleles that are numbers above 0. A peak does not show how many copies it has."""

    def state(self, text: str) -> str | None:
        sizes = set(_numbers(text))
        return spelled(sizes) if sizes and "0" not in sizes else None


BASES = Letters("[ACGT]+|[ID]|INS|DEL", _IUPAC | {"I": "", "D": ""})
# For a marker that is known to have a deletion. Elsewhere a dash means that the test failed.
BASES_AND_GAPS = Letters(f"{BASES.allele}|[-+]", _IUPAC | {"0": "+-"})
PAIRS_WITH_GAPS = Letters(BASES_AND_GAPS.allele, {"-": "", "--": ""})  # a deletion is -:- here
A_AND_B = Letters("[AB]", {"H": "AB"})
NO_DOSAGES = Numbers(range(0))
LETTERS = (BASES, A_AND_B, Letters("[XY]", {"X": "", "Y": ""}))


def spelled(found: Iterable[str]) -> str:
    """The state of a call. Order tells nothing, and nor does ploidy: 1, 1/1 and 1/1/1 are alike."""
    copies = Counter(found)
    divisor = math.gcd(*copies.values())
    are_numbers = all(map(_SIZE.fullmatch, copies))
    ordered = sorted(copies, key=float) if are_numbers else sorted(copies)
    parts = [allele for allele in ordered for _ in range(copies[allele] // divisor)]
    between = "/" if are_numbers or max(map(len, parts)) > 1 else ""
    return between.join(parts if len(parts) > 1 else 2 * parts)


def spellings(known: Collection[str], states: Iterable[str]) -> dict[str, str]:
    """For each state that a model knows only by another spelling, such as 1 for 1/1, that one."""
    found = {_numbered(text) or BASES_AND_GAPS.state(text): text for text in known}
    return {state: found[state] for state in states if state in found and state not in known}


def _numbered(text: str) -> str | None:
    return spelled(found) if (found := _numbers(text)) else None


def is_state(value: object) -> bool:
    """Whether it is a call in its one spelling, in any notation."""
    notations = (*LETTERS, BASES_AND_GAPS, Numbers(range(-1, _MAX_PLOIDY + 1)))
    return isinstance(value, str) and any(each.state(value) == value for each in notations)


def is_dosage(state: str) -> bool:
    return bool(_DOSAGE.fullmatch(state))


def dosage_range(states: Iterable[str]) -> range:
    """From the least dosage to the ploidy, given all the states of a table."""
    found = [int(float(state)) for state in states if is_dosage(state)]
    return range(min([0, *found]), max([1, *found]) + 1)


@lru_cache(maxsize=4096)
def alleles(state: str, dosages: range = range(3)) -> tuple[str, ...]:
    """A state's alleles, each as often as the sample has it. A dosage counts the allele 1."""
    if is_dosage(state):
        ones = int(float(state)) - dosages.start
        return ("0",) * (len(dosages) - 1 - ones) + ("1",) * ones
    return tuple(state.split("/") if "/" in state else state)


def kind(text: str) -> str | None:
    """What a cell would be among others like it. Zeros alone show nothing: they may be failures."""
    if any(notation.state(text) for notation in LETTERS):
        return "letters"
    if not (largest := max(map(float, _numbers(text)), default=0)):
        return None
    if largest > _MAX_PLOIDY:
        return "allele sizes"
    return "dosages" if is_dosage(text) else "allele numbers"


def letter_notation(cells: Mapping[str, int]) -> Letters:
    """The letters that spell most of a table's cells, which are counted by their text."""
    return max(LETTERS, key=lambda each: sum(n for text, n in cells.items() if each.state(text)))


def number_notation(cells: Mapping[str, int]) -> Numbers | Sizes:
    """Sizes, if most numbers are too large to count copies, or if 0 is never in a heterozygote."""
    calls = {text: set(map(float, _numbers(text))) for text in cells}
    large = sum(cells[text] for text, call in calls.items() if max(call, default=0) > _MAX_PLOIDY)
    small = sum(cells[text] for text, call in calls.items() if any(call)) - large
    mixed = [call for call in calls.values() if len(call) > 1]
    if large > small or (mixed and not any(0 in call for call in mixed)):
        return Sizes()
    found = {int(float(text)) for text in cells if is_dosage(text)}
    if -1 in found and not found & {2, 3, 4}:
        return Numbers(range(-1, 2))  # a usual way to write 0, 1 and 2
    ploidy = _USUAL_PLOIDY
    while ploidy < _MAX_PLOIDY and {ploidy, ploidy + 1} & found and found & {3, 4}:
        ploidy += 2  # so that 5 or 9 among 0, 1 and 2 is no result
    return Numbers(range(ploidy + 1))


def _numbers(text: str) -> list[str]:
    """The alleles of a cell that has only numbers, none of them negative."""
    parts = _BETWEEN.split(text)
    return [f"{float(part):.12g}" for part in parts] if all(map(_SIZE.fullmatch, parts)) else []
