"""Writing a study's report: its files, and the part that the terminal shows."""

import stat
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mqsrun import progress
from mqsrun.files import Ledger
from mqsrun.phrases import counted
from mqsrun.report import contents, latex, records, varied
from mqsrun.report.contents import Additions
from mqsrun.report.document import Document, Figure, Section, Table, joined
from mqsrun.report.formats import files_of, to_text
from mqsrun.report.sections import protocol
from mqsrun.report.summary import Summary
from mqsrun.study.results import MethodInfo, Results

_MAX_LINES = 150


def write_report(
    study: Results,
    folder: Path,
    add: Callable[[Summary], Additions] | None = None,
    *,
    full: bool = False,
    predictions: bool = False,
    view: str | None = None,
    remark: str = "",
    warned: Sequence[str] = (),
) -> str:
    """Write every file of the report into the folder, and return the text for the terminal.

    `add` is for a study with no variable. The name of a view goes into its LaTeX labels.
    `remark` ends every caption. The terminal has already shown the notices in `warned`.
    """
    if study.variable:
        levels = varied.Levels(study)
        added, document, paragraph = Additions(), levels.compose(), levels.paragraph()
    else:
        summary = Summary(study)
        added = add(summary) if add else Additions()
        document, paragraph = contents.compose(summary, added), protocol.paragraph(summary)
    for block in document.every(Table) + document.every(Figure):
        block.caption = joined(added.titles.get(block.name, ""), block.caption, remark)

    names = {method.name: _latex_name(method) for method in study.methods}
    page = document if add else contents.page(document)
    files = files_of(document, "report", names, view, page) | dict(added.files)
    files["runs.csv"] = records.runs_csv(study)
    files["protocol.tex"] = latex.paragraph_to_latex(paragraph, names)
    if study.failures:
        files["failures.txt"] = records.failures_text(study)
    ledger = Ledger(folder, "report")
    # Once asked for, the predictions are kept up to date, until the user deletes them.
    is_kept = "predictions.csv" in dict(ledger.entries) and (folder / "predictions.csv").exists()
    if predictions or is_kept:
        progress.update("Writing the predictions")
        files["predictions.csv"] = records.predictions_csv(study)
        files["folds.csv"] = records.folds_csv(study)
    artefact = records.artefact(study) if study.artefact and not view else {}
    ledger.write(files | artefact)
    for name, content in artefact.items():
        if content.startswith(b"#!"):  # a learner starts it
            (folder / name).chmod((folder / name).stat().st_mode | stat.S_IXUSR)

    if warned:  # a line points to them, because the tables may have pushed them off the screen
        pointer = f"Mind the {counted(len(warned), 'warning')} above, from before the runs."
        document.notices = [pointer, *(text for text in document.notices if text not in warned)]
    return terminal_text(document, added, full)


def terminal_text(document: Document, added: Additions, full: bool) -> str:
    """The tables come first, so that the notices and findings are on the screen at the end."""
    # The findings, and the opening sections before them, close the text in reverse order.
    start = [section.heading for section in document.sections].index(contents.FINDINGS) + 1
    closing, body = document.sections[:start][::-1], document.sections[start:]
    closing = [Section("", [f"Notice: {notice}" for notice in document.notices]), *closing]
    if full:
        return to_text(Document(document.title, [], [*body, *closing]))
    prose = [replace(s, blocks=[b for b in s.blocks if not isinstance(b, Table)]) for s in closing]
    shown = Document("", [], [section for section in body if not section.folded]).every(Table)
    leading = [table.name for table in shown if not table.detail and table.name != "overview"]
    choices = [added.printed, leading, leading[:1], ["overview"]]  # the first that fits
    for names in filter(None, choices):
        tables = [table for table in document.every(Table) if table.name in names]
        text = to_text(Document(document.title, [], [Section("", tables), *prose]))
        if text.count("\n") < _MAX_LINES:
            break
    return text


def _latex_name(method: MethodInfo) -> str:
    """The methods of a sweep share the name, so each keeps its setting after it."""
    if method.latex and method.sweep:
        return f"{method.latex}{{}}{latex.escape(method.name.removeprefix(method.sweep.name))}"
    return method.latex or ""
