"""Keeping passwords and keys among a learner's parameters out of all that mqsrun writes."""

import re
from collections.abc import Iterator
from typing import Any

MASK = "***"
_IN_FILES = "MASKED"  # YAML would read the stars as an alias
_SHORTEST_IN_CODE = 12
_SHORTEST = 6  # a shorter secret, looked for in a sentence, would also match other words

# By its last word, so that `api_key` and `hfToken` are secret, but `max_tokens` is not.
_PASSWORD = "pass(word|wd|phrase)|pwd|secrets?|credentials?"
_KEY = "(api|access|auth)?(key|token)|api_?keys|auth(orization)?|sig(nature)?|cookies?"
_SETTING = re.compile(
    r"""(?P<start>\b(?P<name>[\w-]{1,99})["']?\]?(?: *: *str)? *[:=] *)"""
    r"""(?P<value>"[^"\n]*"|'[^'\n]*'|[^\s,#'"\[\]{}]+)"""
)
_NO_SECRET = re.compile(r"(?i)null|none|true|false|~|\d{1,5}|\$.*")
_SECRET_NAME = re.compile(rf"({_PASSWORD}|(^|_)({_KEY}))$")


def masked(value: Any, secrets: Any = None) -> Any:
    """A copy without the secrets that it holds, or that the parameters in `secrets` hold."""
    return _without(value, sorted({*_found(value), *_found(secrets)}, key=len, reverse=True))


def masked_file(text: str, params: Any, is_code: bool) -> str:
    """A config, settings or code, without the secrets that it sets or that `params` hold."""

    def hidden(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"].strip("'\"")
        is_text = value != match["value"] or not (is_code or _NO_SECRET.fullmatch(value))
        # In code, `key="age"` is far more common than so short a secret.
        is_short = (
            is_code and len(value) < _SHORTEST_IN_CODE and not re.search(_PASSWORD, name.lower())
        )
        if value and is_text and not is_short and _is_secret(name, value):
            return match["start"] + match["value"].replace(value, _IN_FILES)
        return match[0]

    for secret in sorted({*_found(params), *_found(text.split())}, key=len, reverse=True):
        text = text.replace(secret, _IN_FILES)
    return _SETTING.sub(hidden, text)


def _without(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {
            key: MASK if _is_secret(key, item) else _without(item, secrets)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = [_without(item, secrets) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, MASK)
    return value


def _is_secret(key: Any, value: Any) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", str(key)).lower()
    if value is None or isinstance(value, bool) or not _SECRET_NAME.search(words):
        return False
    return not isinstance(value, int | float) or bool(re.search(_PASSWORD, words))


def _found(value: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _found(item, is_secret or _is_secret(key, item))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _found(item, is_secret)
    elif is_secret and len(str(value)) >= _SHORTEST:
        yield str(value)
    elif isinstance(value, str) and "://" in value:
        yield from re.findall(r"://([^/@\s]+)@", value)
        yield from _found(dict(re.findall(r"[?&]([^=&]+)=([^&#\s'\",}]+)", value)))
