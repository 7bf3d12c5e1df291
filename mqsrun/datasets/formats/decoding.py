"""The encoding of a text file that a user saved."""

import math

import charset_normalizer

from mqsrun.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ADVICE = "save it as plain text in UTF-8"


def encoding_of(source: str, content: bytes, advice: str = _ADVICE) -> str:
    # Tables and configs are not prose. Left to judge how plausible the text is, the library
    # rejects those full of symbols and prefers Windows-1252 for UTF-8 such as "°C".
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError(f"{source}: not text in UTF-8, UTF-16 or Windows-1252; {advice}")
    refuse_nul(source, str(match), advice)
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


def refuse_nul(source: str, text: str, advice: str, first_line: int = 1) -> None:
    if (nul := text.find("\0")) >= 0:
        line = first_line + text.count("\n", 0, nul)
        raise InputError(f"{source}, line {line}: not text, as it has a NUL character; {advice}")
