"""The codes that laboratories usually write for a test that gave no result."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache

# Without case, spaces and full stops. The last line has chewBBACA's codes for a locus.
_ANYWHERE = re.compile(
    r"[-\u2010-\u2015?*_/|:]*|\#?n/?a|nan|null|n/?[cdt]|no(call|result|data|amp|signal)|ntc"
    r"|not(tested|determined|done|called|available|applicable|found)|missing|unk(nown)?|fail(ed)?"
    r"|invalid|uncall(able|ed)|undet(ermined)?|indeterminate|inconclusive|equivocal|variable"
    r"|lnf|niph(em)?|plot[35]|lotsc|alm|asm|pama"
)
# In another table these may well be states.
_AMONG_CALLS = re.compile(
    r"([nxuz0]|-1|-9+)(\1)?|[acgt][-n0]|[-n0][acgt]|bad|short|over|dupe|empty|unused|none|ol|dp=0"
)
_AMONG_SIGNS = re.compile(r"[vd±]|\+/?-|-/\+")
_DASH = re.compile(r"[-\u2010-\u2015]+")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?")
_CODES = (-1, 5, 9, -9, 99, -99, 999, -999, 9999, -9999)
_TWO_RESULTS = (
    {"+", "-"},
    {"pos", "neg"},
    {"positive", "negative"},
    {"yes", "no"},
    {"y", "n"},
    {"true", "false"},
    {"present", "absent"},
    {"detected", "notdetected"},
    {"reactive", "nonreactive"},
)


def _bare(text: str) -> str:
    return re.sub(r"[\s.]|(?<=\w)[-_](?=\w)", "", text.casefold())


@lru_cache(maxsize=2**16)
def among_calls(text: str) -> bool:
    """Also if only one allele has failed, as in ./1. But 0/1 is a call."""
    parts = {_bare(text), *map(_bare, re.split("[/|:]", text))}
    if len(parts) > 2:
        parts.discard("0")
    return any(codes.fullmatch(part) for part in parts for codes in (_ANYWHERE, _AMONG_CALLS))


def among_states(states: Collection[str]) -> set[str]:
    """Those among a table's states. Beside a plus, a dash is a result, and v is for variable."""
    values = {text: float(text) for text in states if _NUMBER.fullmatch(text)}
    apart = numbers(values.values())
    found = {text for text, value in values.items() if value in apart}
    found |= {text for text in states if text not in values and _ANYWHERE.fullmatch(_bare(text))}
    if not any(text.startswith("+") for text in states):
        return found
    variable = {text for text in states if _AMONG_SIGNS.fullmatch(_bare(text))}
    return variable | {text for text in found if not _DASH.fullmatch(text)}


def beside_two_results(states: Collection[str], table: Mapping[str, int]) -> set[str]:
    """Any third state of a test that is positive or negative. `table` counts all columns' states.

    A column is such a test if it has both results, or one of two that fill most of the table.
    """
    own, counts = set(map(_result, states)), Counter[str]()
    for text, count in table.items():
        counts[_result(text)] += count
    for pair in _TWO_RESULTS:
        is_usual = pair <= counts.keys() and 2 * sum(counts[each] for each in pair) > counts.total()
        if pair <= own or (pair & own and is_usual):
            return {text for text in states if _result(text) not in pair}
    return set()


@lru_cache(maxsize=2**16)
def _result(text: str) -> str:
    """A grade, such as ++, is its sign."""
    return re.sub(r"\++", "+", _DASH.sub("-", _bare(text).replace("\u2212", "-")))


def numbers(found: Collection[float]) -> set[float]:
    """Those among a table's numbers: far from all others, as 9 from 0, 1 and 2, or alone below 0.

    But -1 belongs to 0 and 1, and a number beside a single other one is a result.
    """
    plain, codes = set(found).difference(_CODES), set[float]()
    for code in filter(set(found).__contains__, _CODES):
        reach = max(map(abs, plain), default=0)
        is_apart = abs(code) > 2 * reach or (code < 0 <= min(plain) and reach != -code)
        (codes if is_apart and len(plain) > 1 else plain).add(code)
    return codes
