"""OpenML, asked as scikit-learn's `fetch_openml` asks it."""

import hashlib

from pydantic import AliasPath, BaseModel, Field

from mqsrun.datasets.sources.client import Client
from mqsrun.datasets.sources.download import Failure
from mqsrun.datasets.sources.pins import Pin
from mqsrun.phrases import listed

API = "https://www.openml.org/api/v1/json/data/{}"


class _Description(BaseModel):
    name: str
    version: int
    status: str
    url: str
    md5_checksum: str
    creator: str | list[str] | None = None
    licence: str | None = None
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


def download(number: int, client: Client) -> tuple[Pin, bytes]:
    try:
        about = client.json(API.format(number), _DescriptionReply).data_set_description
        columns = client.json(API.format(f"features/{number}"), _ColumnsReply).columns
    except Failure as failure:
        if str(failure).startswith("HTTP 412"):  # OpenML's status for every error of its own
            raise Failure("OpenML has no such data set, or cannot offer it (HTTP 412)") from None
        raise
    content = client.data(about.url)
    found = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if found != about.md5_checksum:
        raise Failure(f"wrong MD5: got {found}, but OpenML states {about.md5_checksum}")
    targets = [column for column in columns if column.is_target]
    warnings = [f"OpenML notes: {note}" for note in (about.warning, about.error) if note]
    if about.status != "active":
        warnings.append(f"OpenML marks this version as {about.status}; look for a newer one")
    warnings += [
        f"OpenML calls the target {target.name!r} numeric, but each value is taken as a class"
        for target in targets
        if target.data_type == "numeric"
    ]
    pin = Pin(
        url=about.url,
        sha256=hashlib.sha256(content).hexdigest(),
        title=about.name,
        credit=_credit(about, number),
        targets=[target.name for target in targets],
        features=[
            column.name
            for column in columns
            if not (column.is_target or column.is_ignore or column.is_row_identifier)
        ],
        warnings=warnings,
    )
    return pin, content


def _credit(about: _Description, number: int) -> str:
    parts = (
        f"{about.name} (version {about.version})",
        listed(about.creator) if isinstance(about.creator, list) else about.creator,
        f"OpenML data set {number}",
        about.licence and f"licence: {about.licence}",
    )
    return ", ".join(filter(None, parts))
