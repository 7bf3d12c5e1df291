"""A report's files in a folder that may hold an earlier report, and anything else."""

import re
from collections.abc import Mapping
from pathlib import Path

from mqsrun.errors import InputError
from mqsrun.files import write_whole
from mqsrun.report.document import Document, Figure, Table
from mqsrun.report.formats.html import to_html
from mqsrun.report.formats.latex import to_latex
from mqsrun.report.formats.markdown import to_markdown
from mqsrun.report.formats.spreadsheet import to_csv

_REPORT_FILE = re.compile(r"((tables|figures)/)?[\w-]+\.(csv|tex|txt|png|pdf|md|html)")


def files_of(
    document: Document, stem: str, names: Mapping[str, str] | None = None, view: str | None = None
) -> dict[str, str | bytes]:
    """`names` and `view` are for `to_latex`."""
    files: dict[str, str | bytes] = {}
    for table in document.every(Table):
        files[f"tables/{table.name}.csv"] = to_csv(table)
        files[f"tables/{table.name}.tex"] = to_latex(table, names, view)
    for figure in document.every(Figure):
        files[f"figures/{figure.name}.png"] = figure.png
        files[f"figures/{figure.name}.pdf"] = figure.pdf
    return files | {f"{stem}.md": to_markdown(document), f"{stem}.html": to_html(document)}


def replace_files(folder: Path, stem: str, files: Mapping[str, str | bytes]) -> None:
    """Write the files, and remove those that the last call with this stem wrote and this does not.

    The folder keeps a list of what was written, so that no other file is ever removed.
    """
    record = folder / f".{stem}-files"
    try:
        lines = record.read_text("ascii", "replace").split() if record.is_file() else []
        for name in set(filter(_REPORT_FILE.fullmatch, lines)) - set(files):
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be replaced: {error.strerror}") from error
    # The list comes first, so that it is complete even if the writing is interrupted.
    write_whole(record, "".join(f"{name}\n" for name in sorted(files)))
    for name, content in files.items():
        write_whole(folder / name, content)
