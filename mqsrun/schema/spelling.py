"""Which texts are one value, and how equal names are told apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

# Each row is one way to write false and true. A letter is read only beside its own word.
TRUTH_WORDS = (("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t"), ("0", "1"))
_TRUTH = {word: bool(index) for pair in TRUTH_WORDS for index, word in enumerate(pair)}
_TRUTH_FAMILIES = (
    {"no", "yes", "n", "y"},
    {"false", "true", "f", "t"},
    {"no", "yes", "false", "true", "0", "1"},
)
# Letter case tells such codes apart: A and a, Aa and aa, AaBb and aabb.
_CODE = re.compile(r"(?!no$|ok$)(?:..?|(?:([a-z])\1)+)", re.IGNORECASE)
_PAIRS = re.compile(r"(?:([a-z])\1)+")
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]0{1,2}")


def tidy(text: str) -> str:
    """Without surrounding space, and with one spelling for accents that have two."""
    return unicodedata.normalize("NFC", text.strip())


def fold(text: str) -> str:
    """What the spellings of one value share: all but case, spacing, quotes, a last dot or `.0`."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if len(text) > 2 and text[0] + text[-1] in ("''", "\u2018’", "“”"):
        text = text[1:-1]
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    if text.endswith(".") and text[-2:-1].isalnum():
        text = text[:-1]
    return text if _CODE.fullmatch(text) else text.casefold()


def caseless(text: str) -> str:
    return fold(text).casefold()


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(fold(text)))


def _case_counts(known: Collection[str]) -> bool:
    """Whether two codes differ only in case, or the codes look like genotypes: Aa, or AA and AB."""
    codes = [code.casefold() for code in set(map(fold, known)) if _CODE.fullmatch(code)]
    pairs = list(filter(_PAIRS.fullmatch, codes))
    has_two_alleles = set(map(len, codes)) == {2} and len(set("".join(codes))) <= 2
    are_calls = bool(pairs) and (has_two_alleles or pairs == codes)
    return are_calls or len(set(codes)) < len(codes)


def truth(text: str) -> bool | None:
    """What the text means in a column of truth values."""
    return _TRUTH.get(caseless(text))


def are_truths(texts: Collection[str]) -> bool:
    """Whether they spell true and false, and nothing else."""
    if any(truth(text) is None for text in texts):
        return False
    words = set(map(caseless, texts))
    is_one_family = any(words <= family for family in _TRUTH_FAMILIES)
    return is_one_family and len(set(map(truth, words))) == 2


def merged(texts: Collection[str]) -> dict[str, str]:
    """For each text that spells the same value as an earlier one, the earliest."""
    key: Callable[[str], object] = truth if are_truths(texts) else fold
    first: dict[object, str] = {}
    return {text: name for text in texts if (name := first.setdefault(key(text), text)) != text}


def matcher(known: Collection[str]) -> Callable[[str], str]:
    """A function from a text to the one known value that it spells, or else to itself."""
    key: Callable[[str], object] = fold if _case_counts(known) else caseless
    # A box that is ticked with "yes", or left empty, holds truth values too. A lone T need not.
    is_ticked = len(known) == 1 and all(len(one) > 1 and truth(one) is not None for one in known)
    key = truth if is_ticked or are_truths(known) else key
    keys = {value: key(value) for value in known}
    sharing = Counter(keys.values())
    value_of = {each: value for value, each in keys.items() if sharing[each] == 1}
    return lambda text: text if text in keys else value_of.get(key(text), text)


def told_apart(names: Iterable[str]) -> Iterator[str]:
    """A name that comes again gets #2, #3 and so on."""
    seen: Counter[str] = Counter()
    for name in names:
        while seen[name]:
            seen[name] += 1
            name = f"{name}#{seen[name]}"
        seen[name] = 1
        yield name
