"""The notation of some markers, from the counts of their cells. It never discards many of them."""

from collections import Counter
from collections.abc import Mapping

from mqsrun.datasets.genotypes import calls, no_results
from mqsrun.datasets.genotypes.calls import MAX_PLOIDY, Dosages, Indices, Letters, Sizes
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError

_FAILURES = 0.2  # a larger share of the cells is not taken for failed tests
_SLIPS = 0.01  # nor a larger one for typing errors

Counts = Mapping[str, int]


def of_letters(cells: Counts) -> Letters:
    """The letters that spell most of the cells."""
    return max(calls.LETTERS, key=lambda each: sum(n for t, n in cells.items() if each.state(t)))


def are_large(cells: Counts) -> bool:
    """Whether most alleles, apart from 0, are sizes: too large to count copies or to be indices."""
    largest = {text: max(map(float, calls.numbers(text)), default=0) for text in cells}
    large = sum(n for text, n in cells.items() if largest[text] > MAX_PLOIDY)
    return 2 * large > sum(n for text, n in cells.items() if largest[text])


def of_pairs(source: str, cells: Counts) -> Indices | Sizes:
    """For cells such as 0/1 and 120/124, where 0 is either an allele or a failed test."""
    found: Counter[frozenset[float]] = Counter()
    for text, count in cells.items():
        found[frozenset(map(float, calls.numbers(text)))] += count
    zeros, _ = found.pop(frozenset({0}), 0), found.pop(frozenset(), 0)
    mixed = [call for call in found if len(call) > 1]
    if are_large(cells):
        return Sizes()
    if any(0 in call for call in mixed) or (zeros and len(set().union(*found)) < 2):
        return Indices()
    if zeros <= sum(map(found.__getitem__, mixed)):
        return Sizes()
    raise InputError(
        f"{source}: the allele 0 is in no heterozygote. If 0/0 marks a failed test, use "
        f"{option(calls='alleles')}; if it is a result, use {option(value=['0/0'])}"
    )


def of_numbers(source: str, cells: Counts, declared: str | None) -> Dosages | Sizes:
    """For cells of one number, which either counts the copies of an allele or names one."""
    found: Counter[int] = Counter()
    for text in filter(calls.is_dosage, cells):
        found[calls.dosage(text)] += cells[text]
    plain = found.keys() - no_results.numbers(found)
    top = max((number for number in plain if number <= MAX_PLOIDY), default=0)
    dosages = Dosages(range(-1, 2) if -1 in plain and top < 2 else range(max(top, 2) + 1))
    large = sum(found[number] for number in plain if number > MAX_PLOIDY)
    if declared == "dosages" or (
        top <= 2 and not large and (found[0] or max(found, default=0) < 3)
    ):
        return dosages
    has_other_codes = max(found) > max(plain)
    can_count = large <= _SLIPS * found.total() and bool(found[0] or has_other_codes)
    can_name = found[0] <= _FAILURES * found.total() or are_large(cells)
    if can_name != can_count and (can_name or top != 3):
        return Sizes() if can_name else dosages
    code = f". If 3 marks a failed test, use {option(missing=['3'])}" * (top == 3)
    raise InputError(
        f"{source}: the calls are numbers from {min(found)} to {max(found)}, which can be read in "
        f"two ways. If each names an allele, and 0 is no result, use {option(calls='alleles')}; "
        f"if it counts the copies of one allele, use {option(calls='dosages')}{code}"
    )
