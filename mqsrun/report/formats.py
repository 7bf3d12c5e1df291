"""A document written down in each format, with all text escaped for it. LaTeX is kept apart."""

import re
import textwrap
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from tabulate import tabulate

from mqsrun.files import csv_text
from mqsrun.phrases import terminal_width
from mqsrun.report.document import MARKS, Block, Document, Entry, Figure, Number, Table, text_of
from mqsrun.report.latex import to_latex

# What could start Markdown inside a line, and then at the start of one.
_INLINE = re.compile(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|#$")
_LEADING = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+#>])")
_LINE, _TABLE_ROOM, _WIDEST_TEXT = 100, 120, 60  # in the terminal

_JINJA = Environment(
    loader=PackageLoader("mqsrun", "report"), autoescape=True, undefined=StrictUndefined
)
_JINJA.trim_blocks = _JINJA.lstrip_blocks = True
_JINJA.filters |= {"text": text_of, "base64": lambda content: b64encode(content).decode()}
_JINJA.filters["kind"] = lambda value: type(value).__name__


def files_of(
    document: Document,
    stem: str,
    names: Mapping[str, str] | None = None,
    view: str | None = None,
    page: Document | None = None,
) -> dict[str, str | bytes]:
    """By path in the folder. `names` and `view` are for LaTeX. `page` is the part to show."""
    page = page or document
    files: dict[str, str | bytes] = {f"{stem}.md": to_markdown(page), f"{stem}.html": to_html(page)}
    for table in document.every(Table):
        files[f"tables/{table.name}.csv"] = to_csv(table)
        files[f"tables/{table.name}.tex"] = to_latex(table, names, view)
    for figure in document.every(Figure):
        files[f"figures/{figure.name}.png"] = figure.png
        files[f"figures/{figure.name}.pdf"] = figure.pdf
    return files


def to_csv(table: Table) -> str:
    """A column of means is followed by their standard deviations, and by any marks in words."""
    columns: list[list[object]] = []
    for heading, *entries in zip(table.header, *table.rows, strict=True):
        columns.append([heading, *(e.value if isinstance(e, Number) else e for e in entries)])
        spreads = [entry.sd if isinstance(entry, Number) else None for entry in entries]
        if any(spread is not None for spread in spreads):
            columns.append([f"{heading} sd", *spreads])
        marks = [MARKS.get(entry.mark) if isinstance(entry, Number) else None for entry in entries]
        if any(marks):
            columns.append([f"{heading} mark", *marks])
    return csv_text(map(_field, row) for row in zip(*columns, strict=True))


def records_csv(columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    return csv_text([columns, *(map(_field, map(record.get, columns)) for record in records)])


def _field(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else value


def to_html(document: Document) -> str:
    """One page that needs no other file and runs no script."""
    return _JINJA.get_template("page.html").render(document=document)


def to_markdown(document: Document) -> str:
    """As GitHub reads it."""
    links, body = [], []
    for section in document.sections:
        anchor = re.sub(r"[^\w -]", "", section.heading.lower()).replace(" ", "-")
        links.append(f"[{_escaped(section.heading)}](#{anchor})")
        blocks = "\n\n".join(map(_markdown_block, section.blocks))
        body.append(f"## {_escaped(section.heading)}")
        body.append(_folded("this section", blocks) if section.folded else blocks)
    notices = (f"> **Notice.** {_escaped(notice)}" for notice in document.notices)
    contents = f"Contents: {' · '.join(links)}"
    return "\n\n".join([f"# {_escaped(document.title)}", *notices, contents, *body]) + "\n"


def _markdown_block(block: Block) -> str:
    match block:
        case list():
            return "\n".join(f"- {_markdown_block(item)}" for item in block)
        case Figure(name, caption):
            return f"![{name}](figures/{name}.png)\n\n{_markdown_block(caption)}"
        case Table():
            rows = [list(map(_escaped, row)) for row in [block.header, *block.rows]]
            rows.insert(1, ["--:" if is_right else "---" for is_right in block.flush_right])
            lines = (f"| {' | '.join(row)} |" for row in rows)
            text = "\n".join([_markdown_block(block.full_caption()), "", *lines])
            return _folded(f"table {block.name}", text) if block.detail else text
    return _LEADING.sub(r"\1\\\2", _escaped(block))


def _folded(what: str, body: str) -> str:
    return f"<details><summary>Show {what}</summary>\n\n{body}\n\n</details>"


def _escaped(entry: Entry) -> str:
    if isinstance(entry, Number):
        return text_of(entry, best="**{}**")
    text = _INLINE.sub(r"\\\g<0>", text_of(entry))
    return re.sub("<(?!=? )", "&lt;", re.sub("&(?! )", "&amp;", text))


def to_text(document: Document) -> str:
    """For the terminal, without the figures and the detailed tables."""
    parts = [_underlined(document.title, "=")]
    parts += [_wrapped(f"Notice: {notice}") for notice in document.notices]
    for section in document.sections:
        if shown := list(filter(None, map(_text_block, section.blocks))):
            parts += [_underlined(section.heading, "-"), *shown] if section.heading else shown
    # No name may smuggle in a control sequence.
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in "\n\n".join(parts))


def _text_block(block: Block) -> str:
    match block:
        case str():
            return _wrapped(block)
        case list():
            return "\n".join(_wrapped(f"- {item}", subsequent_indent="  ") for item in block)
        case Table(detail=False):
            return _text_table(block)
    return ""


def _text_table(table: Table) -> str:
    cells = [[text_of(entry, best="{}*") for entry in row] for row in [table.header, *table.rows]]
    widths = [max(map(terminal_width, column)) for column in zip(*cells, strict=True)]
    # A trailing * would put numbers out of line if they were flush right.
    has_best = any(entry.best for entry in table.numbers)
    parts = [
        tabulate(
            [[row[c] for c in part] for row in cells],
            headers="firstrow",
            colalign=["right" if table.flush_right[c] and not has_best else "left" for c in part],
            maxcolwidths=_WIDEST_TEXT if max(widths) > _WIDEST_TEXT else None,  # wrapping is slow
            disable_numparse=True,
        )
        for part in table.parts([min(width, _WIDEST_TEXT) + 2 for width in widths], _TABLE_ROOM)
    ]
    caption = _wrapped(table.full_caption("A * marks the best."), _TABLE_ROOM)
    return caption + "\n" + "\n\n".join(parts)


def _wrapped(text: str, width: int = _LINE, subsequent_indent: str = "") -> str:
    wrapper = textwrap.TextWrapper(width, break_on_hyphens=False, break_long_words=False)
    wrapper.subsequent_indent = subsequent_indent
    return wrapper.fill(text_of(text))


def _underlined(text: str, rule: str) -> str:
    return f"{text_of(text)}\n{rule * terminal_width(text)}"
