"""Keeping passwords and keys among a learner's parameters out of all that mqsrun writes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

MASK = "***"
_IN_FILES = "MASKED"  # YAML would read the stars as an alias
_SHORTEST = 6  # a shorter secret, looked for in a sentence, would also match other words

# A name is known by its last word, so `hfToken` is secret and `max_tokens` is not.
_PASSWORD = re.compile("(pass(word|wd|phrase)|pwd|secrets?|credentials?)$")
_TOKEN = re.compile(
    "(^|_)((api|access|auth|secret|private|licen[cs]e)_?(keys?|token)|token|auth(orization)?"
    "|sig(nature)?|cookies?)$"
)
# Any other key, such as `sort_key`, is secret only if its value looks like one.
_KEY, _RANDOM = re.compile("(^|_)key$"), re.compile(r"(?=.*\d)\S{8,}|\S{20,}")
_SETTING = re.compile(
    r"""(?P<start>\b(?P<name>[\w-]{1,99})(?:["'],|["']?\]?(?: *: *str)? *[:=]) *)"""
    r"""(?P<value>"[^"\n]*"|'[^'\n]*'|[^\s,#'"\[\]{}]+)"""
)
_BEARER = re.compile(r"\bBearer +([\w.~+/=-]{8,})")
_NO_SECRET = re.compile(r"(?i)null|none|true|false|~|\d{1,5}|\$.*")


def masked(value: Any, secrets: Any = None) -> Any:
    """A copy without the secrets that it holds, or that the parameters in `secrets` hold."""
    return _without(value, _longest_first([value, secrets]))


def masked_file(text: str, ending: str, params: Any) -> str:
    """A config, settings or code, without the secrets that it sets or that `params` hold."""

    def hidden(match: re.Match[str]) -> str:
        value = match["value"].strip("'\"")
        is_text = value != match["value"] or not (ending == ".py" or _NO_SECRET.fullmatch(value))
        is_listed = match["start"].rstrip().endswith(",") and not _RANDOM.fullmatch(value)
        if value and is_text and not is_listed and _is_secret(match["name"], value):
            return match["start"] + match["value"].replace(value, _IN_FILES)
        return match[0]

    if ending in (".yaml", ".yml", ".json"):
        with suppress(yaml.YAMLError):
            spans = {span for node in yaml.compose_all(text) for span in _spans(node, set())}
            for start, end in sorted(spans, reverse=True):
                rest = text[start + len(text[start:end].rstrip()) :]
                text = f'{text[:start]}"{_IN_FILES}"{rest}'
    for secret in _longest_first([params, text.split(), {"token": _BEARER.findall(text)}]):
        text = text.replace(secret, _IN_FILES)
    return _SETTING.sub(hidden, text)


def _spans(node: Any, seen: set[int], name: str = "") -> Iterator[tuple[int, int]]:
    """Where the secret values stand in the text."""
    if id(node) in seen:  # an alias
        return
    seen.add(id(node))
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _spans(value, seen, str(key.value))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _spans(item, seen, name)
    elif _is_secret(name, node.value) and not _NO_SECRET.fullmatch(node.value or "~"):
        yield node.start_mark.index, node.end_mark.index


def _without(value: Any, secrets: list[str], name: Any = "") -> Any:
    if isinstance(value, list | tuple):
        items = [_without(item, secrets, name) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    if _is_secret(name, value):
        return MASK
    if isinstance(value, dict):
        return {key: _without(item, secrets, key) for key, item in value.items()}
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, MASK)
    return value


def _is_secret(name: Any, value: Any) -> bool:
    if not name or value is None or isinstance(value, bool):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", str(name)).lower()
    if _PASSWORD.search(words):
        return True
    is_key = _KEY.search(words) and _RANDOM.fullmatch(str(value))
    return not isinstance(value, int | float) and bool(is_key or _TOKEN.search(words))


def _longest_first(params: Any) -> list[str]:
    return sorted(set(_found(params)), key=len, reverse=True)


def _found(value: Any, name: Any = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _found(item, name if _is_secret(name, value) else key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _found(item, name)
    elif _is_secret(name, value) and len(str(value)) >= _SHORTEST:
        yield from (str(value), *_BEARER.findall(str(value)))
    elif isinstance(value, str) and "://" in value:
        yield from re.findall(r"://([^/@\s]+)@", value)
        yield from _found(dict(re.findall(r"[?&]([^=&]+)=([^&#\s'\",}]+)", value)))
