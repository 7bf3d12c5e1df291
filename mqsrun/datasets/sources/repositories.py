"""UCI, asked as its own client ucimlrepo asks it, and OpenML, asked as scikit-learn asks it."""

import csv
import hashlib
from collections.abc import Collection

from pydantic import AliasPath, BaseModel, Field

from mqsrun.datasets.sources.catalogue import Pin
from mqsrun.datasets.sources.download import Downloader, FetchError, WrongHash
from mqsrun.errors import alike
from mqsrun.phrases import listed
from mqsrun.schema.spelling import tidy, told_apart

UCI_API = "https://archive.ics.uci.edu/api/dataset?id={}"
OPENML_API = "https://www.openml.org/api/v1/json/data/{}"
_UCI_MISSING = ["?", "NaN", "nan"]  # its CSV files are written by pandas from the donors' files
_AS_CLASSES = "{} calls the target {!r} {}, but each value is taken as a class"


class _UciColumn(BaseModel):
    name: str
    role: str
    type: str | None = None


class _UciSet(BaseModel):
    name: str
    data_url: str | None
    variables: list[_UciColumn]
    creators: list[str] | None = None
    year_of_dataset_creation: int | None = None
    dataset_doi: str | None = None
    missing_values_symbol: str | None = None


class _UciReply(BaseModel):
    status: int
    message: str | None = None
    data: _UciSet | None = None


def from_uci(number: int, client: Downloader) -> tuple[Pin, bytes]:
    reply = client.json(UCI_API.format(number), _UciReply)
    if reply.status != 200 or not (about := reply.data):
        raise FetchError(f"UCI has no such data set: {reply.message or f'status {reply.status}'}")
    if not about.data_url:
        raise FetchError(
            f"UCI offers no CSV file of {about.name!r}; declare one of its own files in a config, "
            "with `url` and `sha256`"
        )
    content, names = client.get(about.data_url), [tidy(one.name) for one in about.variables]
    _check_table(content, names)
    columns = dict(zip(told_apart(names), about.variables, strict=True))

    def having(*words: str) -> list[str]:
        return [name for name, one in columns.items() if one.role in words or one.type in words]

    year, doi = about.year_of_dataset_creation, about.dataset_doi
    makers = f"{listed(about.creators or ())} {f'({year})' if year else ''}".strip()
    credits = about.name, makers, "UCI Machine Learning Repository", doi and f"doi:{doi}"
    measured = [name for name in having("Target") if columns[name].type == "Continuous"]
    return Pin(
        url=about.data_url,
        sha256=hashlib.sha256(content).hexdigest(),
        title=about.name,
        credit=", ".join(filter(None, credits)),
        targets=having("Target"),
        features=having("Feature"),
        nominal=having("Categorical", "Binary"),
        numeric=having("Integer", "Continuous"),
        missing=[*_UCI_MISSING, *filter(None, [about.missing_values_symbol])],
        warnings=[_AS_CLASSES.format("UCI", name, "continuous") for name in measured],
    ), content


def _check_table(content: bytes, names: list[str]) -> None:
    """UCI gives no checksum, so this is what keeps an error page from being pinned as data."""
    first_line, _, rows = content.partition(b"\n")
    try:
        header = set(map(tidy, next(csv.reader([first_line.decode("utf-8-sig")]))))
    except (UnicodeError, csv.Error):
        header = set()
    if absent := [repr(name) for name in names if name not in header]:
        raise FetchError(f"the file lacks columns that UCI describes: {listed(absent, 5)}")
    if not rows.strip():
        raise FetchError("the file has no rows")


class _OpenmlSet(BaseModel):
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


class _OpenmlReply(BaseModel):
    data_set_description: _OpenmlSet


class _OpenmlColumn(BaseModel):
    name: str
    data_type: str
    is_target: bool
    is_ignore: bool
    is_row_identifier: bool


class _OpenmlColumns(BaseModel):
    columns: list[_OpenmlColumn] = Field(validation_alias=AliasPath("data_features", "feature"))


def from_openml(number: int, client: Downloader) -> tuple[Pin, bytes]:
    about = client.json(OPENML_API.format(number), _OpenmlReply).data_set_description
    columns = client.json(OPENML_API.format(f"features/{number}"), _OpenmlColumns).columns
    content = client.get(about.url)
    if (found := hashlib.md5(content, usedforsecurity=False).hexdigest()) != about.md5_checksum:
        raise WrongHash(f"wrong MD5: got {found}, but OpenML states {about.md5_checksum}")
    targets, features, warnings = _roles(about, columns)
    warnings += [f"OpenML notes: {note}" for note in (about.warning, about.error) if note]
    if about.status != "active":
        warnings.append(f"OpenML marks this version as {about.status}; look for a newer one")
    measured = [one.name for one in columns if one.name in targets and one.data_type == "numeric"]
    credits = (
        f"{about.name} (version {about.version})",
        listed(about.creator) if isinstance(about.creator, list) else about.creator,
        f"OpenML data set {number}",
        about.licence and f"licence: {about.licence}",
    )
    return Pin(
        format=2,
        url=about.url,
        sha256=hashlib.sha256(content).hexdigest(),
        title=about.name,
        credit=", ".join(filter(None, credits)),
        targets=targets,
        features=features,
        warnings=warnings + [_AS_CLASSES.format("OpenML", name, "numeric") for name in measured],
    ), content


def _roles(about: _OpenmlSet, columns: list[_OpenmlColumn]) -> tuple[list[str], ...]:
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
    found = []
    for text in [field] if isinstance(field, str) else field or []:
        for name in [text] if text in columns else (n.strip(" \t'\"") for n in text.split(",")):
            found += alike(name, columns) or [name]
    return list(dict.fromkeys(filter(None, found)))
