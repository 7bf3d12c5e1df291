"""A report's files in a folder that may hold an earlier report, and anything else."""

from collections.abc import Mapping
from pathlib import Path

from mqsrun.files import Ledger
from mqsrun.report.document import Document, Figure, Table
from mqsrun.report.formats.html import to_html
from mqsrun.report.formats.latex import to_latex
from mqsrun.report.formats.markdown import to_markdown
from mqsrun.report.formats.spreadsheet import to_csv

_USUAL_FILES = ("report.md", "report.html", "runs.csv", "protocol.tex")
_USUAL_TABLES = ("results", "overview", "accuracy", "quality", "cost", "datasets", "methods")


def files_of(
    document: Document,
    stem: str,
    names: Mapping[str, str] | None = None,
    view: str | None = None,
    page: Document | None = None,
) -> dict[str, str | bytes]:
    """`names` and `view` are for `to_latex`. `page` is the part to show, if not all."""
    files: dict[str, str | bytes] = {}
    for table in document.every(Table):
        files[f"tables/{table.name}.csv"] = to_csv(table)
        files[f"tables/{table.name}.tex"] = to_latex(table, names, view)
    for figure in document.every(Figure):
        files[f"figures/{figure.name}.png"] = figure.png
        files[f"figures/{figure.name}.pdf"] = figure.pdf
    page = page or document
    return files | {f"{stem}.md": to_markdown(page), f"{stem}.html": to_html(page)}


def check_study_folder(folder: Path) -> None:
    """Stop before the runs if their report would replace a file of the user's.

    The names of the rarer tables depend on the results. `replace_files` guards those too.
    """
    ledger = Ledger(folder, "report")
    earlier = (name for name, _ in ledger.entries if "/" in name)
    tables = (f"tables/{name}.{ending}" for name in _USUAL_TABLES for ending in ("csv", "tex"))
    ledger.check({*_USUAL_FILES, *tables, *earlier})


def has_file(folder: Path, name: str) -> bool:
    """Whether the last report wrote this file, and it is still there."""
    return name in dict(Ledger(folder, "report").entries) and (folder / name).exists()


def replace_files(folder: Path, stem: str, files: Mapping[str, str | bytes]) -> None:
    """Write these in place of the last call's with this stem, or stop before the first."""
    Ledger(folder, stem).write(files)
