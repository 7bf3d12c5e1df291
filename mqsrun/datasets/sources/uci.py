"""The UCI Machine Learning Repository, asked as its own client, ucimlrepo, asks it."""

import csv
import hashlib

from pydantic import BaseModel

from mqsrun.datasets.names import told_apart
from mqsrun.datasets.sources.cache import Pin
from mqsrun.datasets.sources.download import Downloader, FetchError
from mqsrun.phrases import listed
from mqsrun.schema.spelling import tidy

API = "https://archive.ics.uci.edu/api/dataset?id={}"
_MISSING = ["?", "NaN", "nan"]  # UCI's CSV files are written by pandas from the donors' files


class _Variable(BaseModel):
    name: str
    role: str
    type: str | None = None


class _Description(BaseModel):
    name: str
    data_url: str | None
    variables: list[_Variable]
    creators: list[str] | None = None
    year_of_dataset_creation: int | None = None
    dataset_doi: str | None = None
    missing_values_symbol: str | None = None


class _Reply(BaseModel):
    status: int
    message: str | None = None
    data: _Description | None = None


def download(number: int, client: Downloader) -> tuple[Pin, bytes]:
    reply = client.json(API.format(number), _Reply)
    if reply.status != 200 or not (about := reply.data):
        raise FetchError(f"UCI has no such data set: {reply.message or f'status {reply.status}'}")
    if not about.data_url:
        raise FetchError(
            f"UCI offers no CSV file of {about.name!r}; declare one of its own files in a config, "
            "with `url` and `sha256`"
        )
    content = client.get(about.data_url)
    header = _checked_header(content, about)
    variables = about.variables
    for one, apart in zip(variables, told_apart(tidy(one.name) for one in variables), strict=True):
        if apart != tidy(one.name) and apart in header:  # columns of one name may differ in role
            one.name = apart
    pin = Pin(
        url=about.data_url,
        sha256=hashlib.sha256(content).hexdigest(),
        title=about.name,
        credit=_credit(about),
        targets=[one.name for one in variables if one.role == "Target"],
        features=[one.name for one in variables if one.role == "Feature"],
        nominal=[one.name for one in variables if one.type in ("Categorical", "Binary")],
        numeric=[one.name for one in variables if one.type in ("Integer", "Continuous")],
        missing=[*_MISSING, *filter(None, [about.missing_values_symbol])],
        warnings=[
            f"UCI calls the target {one.name!r} continuous, but each value is taken as a class"
            for one in variables
            if (one.role, one.type) == ("Target", "Continuous")
        ],
    )
    return pin, content


def _checked_header(content: bytes, about: _Description) -> set[str]:
    """UCI gives no checksum, so this is what keeps an error page from being pinned as data."""
    first_line, _, rows = content.partition(b"\n")
    try:
        names = next(csv.reader([first_line.decode("utf-8-sig")]), [])
    except (UnicodeError, csv.Error):
        names = []
    header = set(told_apart(map(tidy, names)))
    if absent := [repr(one.name) for one in about.variables if tidy(one.name) not in header]:
        raise FetchError(f"the file lacks columns that UCI describes: {listed(absent, 5)}")
    if not rows.strip():
        raise FetchError("the file has no rows")
    return header


def _credit(about: _Description) -> str:
    year = about.year_of_dataset_creation
    parts = (
        about.name,
        " ".join(filter(None, [listed(about.creators or ()), f"({year})" if year else ""])),
        "UCI Machine Learning Repository",
        about.dataset_doi and f"doi:{about.dataset_doi}",
    )
    return ", ".join(filter(None, parts))
