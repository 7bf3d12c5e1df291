"""OpenML, asked as scikit-learn's `fetch_openml` asks it."""

import hashlib
import re
from collections.abc import Collection

from pydantic import AliasPath, BaseModel, Field

from mqsrun.datasets.sources.cache import Pin
from mqsrun.datasets.sources.download import Downloader, FetchError, Transient, WrongHash
from mqsrun.phrases import listed

API = "https://www.openml.org/api/v1/json/data/{}"
_BUSY = 107
_CAUSES = {
    _BUSY: "OpenML is busy; try again later",
    111: "OpenML has no such data set",
    112: "this data set is private on OpenML",
    271: "OpenML has no such data set",
    273: "OpenML has not yet processed this data set; try again later",
}


class _Description(BaseModel):
    name: str
    version: int
    status: str
    url: str
    md5_checksum: str
    creator: str | list[str] | None = None
    licence: str | None = None
    default_target_attribute: str | list[str] | None = None
    ignore_attribute: str | list[str] | None = None
    row_id_attribute: str | list[str] | None = None
    warning: str | None = None
    error: str | None = None


class _DescriptionReply(BaseModel):
    data_set_description: _Description


class _Column(BaseModel):
    name: str
    data_type: str
    is_target: bool
    is_ignore: bool
    is_row_identifier: bool


class _ColumnsReply(BaseModel):
    columns: list[_Column] = Field(validation_alias=AliasPath("data_features", "feature"))


def download(number: int, client: Downloader) -> tuple[Pin, bytes]:
    about = client.json(API.format(number), _DescriptionReply, _refusal).data_set_description
    columns = client.json(API.format(f"features/{number}"), _ColumnsReply, _refusal).columns
    content = client.get(about.url, explain=_refusal)
    found = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if found != about.md5_checksum:
        raise WrongHash(f"wrong MD5: got {found}, but OpenML states {about.md5_checksum}")
    targets, features, warnings = _roles(about, columns)
    warnings += [f"OpenML notes: {note}" for note in (about.warning, about.error) if note]
    if about.status != "active":
        warnings.append(f"OpenML marks this version as {about.status}; look for a newer one")
    warnings += [
        f"OpenML calls the target {column.name!r} numeric, but each value is taken as a class"
        for column in columns
        if column.name in targets and column.data_type == "numeric"
    ]
    pin = Pin(
        format=2,
        url=about.url,
        sha256=hashlib.sha256(content).hexdigest(),
        title=about.name,
        credit=_credit(about, number),
        targets=targets,
        features=features,
        warnings=warnings,
    )
    return pin, content


def _refusal(status: int, body: bytes) -> FetchError | None:
    """OpenML has one status for every error of its own. The body, JSON or XML, tells which."""
    if status != 412:
        return None
    text = body.decode(errors="replace")
    if not (found := re.search(r"\bcode\W+([0-9]{1,9})", text)):
        return FetchError("OpenML has no such data set, or cannot offer it (HTTP 412)")
    code, message = int(found[1]), re.search(r'\bmessage\W+([^"<]{1,200})', text)
    cause = _CAUSES.get(code, f"OpenML refuses: {message[1]!r}" if message else "OpenML refuses")
    return (Transient if code == _BUSY else FetchError)(f"{cause} (HTTP 412, code {code})")


def _roles(about: _Description, columns: list[_Column]) -> tuple[list[str], list[str], list[str]]:
    """The targets, the attributes, and warnings. The description and the flags may disagree."""
    names = dict.fromkeys(column.name for column in columns)
    flagged = [column.name for column in columns if column.is_target]
    described = _names(about.default_target_attribute, names)
    excluded = _names(about.ignore_attribute, names) + _names(about.row_id_attribute, names)
    excluded += [column.name for column in columns if column.is_ignore or column.is_row_identifier]
    targets = [name for name in described if name in names] or flagged or described
    warnings = [
        f"OpenML's description names {name!r} as {role}, but there is no such column"
        for role, listing in (("the target", described), ("a column to leave out", excluded))
        for name in listing
        if name not in names
    ]
    if rivals := [name for name in flagged if name not in targets]:
        warnings.append(
            f"OpenML's description names the target {listed(map(repr, targets))}, but its list of "
            f"columns flags {listed(map(repr, rivals))}; what is only flagged is left out"
        )
    left_out = {*targets, *flagged, *excluded}
    return targets, [name for name in names if name not in left_out], warnings


def _names(field: str | list[str] | None, columns: Collection[str]) -> list[str]:
    """The columns in a field, which uploaders type: with commas, quotes or another letter case."""
    spelling = {name.strip().casefold(): name for name in columns}
    found = []
    for text in [field] if isinstance(field, str) else field or []:
        for part in [text] if text in columns else text.split(","):
            name = part if part in columns else part.strip(" \t'\"")
            found.append(name if name in columns else spelling.get(name.casefold(), name))
    return list(dict.fromkeys(filter(None, found)))


def _credit(about: _Description, number: int) -> str:
    parts = (
        f"{about.name} (version {about.version})",
        listed(about.creator) if isinstance(about.creator, list) else about.creator,
        f"OpenML data set {number}",
        about.licence and f"licence: {about.licence}",
    )
    return ", ".join(filter(None, parts))
