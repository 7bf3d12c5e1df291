"""The document as plain text, without its figures and its detailed tables."""

import textwrap

from tabulate import tabulate

from mqsrun.phrases import terminal_width
from mqsrun.report.document import Block, Bullets, Document, Entry, Figure, Number, Table, text_of

_LINE = 100
_TABLE_ROOM = 120
_WIDEST_TEXT = 60


def to_text(document: Document) -> str:
    parts = [_underlined(document.title, "=")]
    parts += [_wrapped(f"Notice: {notice}") for notice in document.notices]
    for section in document.sections:
        if shown := [text for block in section.blocks if (text := _block(block))]:
            parts += [_underlined(section.heading, "-"), *shown] if section.heading else shown
    # No name may smuggle in a control sequence.
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in "\n\n".join(parts))


def _block(block: Block) -> str:
    match block:
        case Bullets():
            return "\n".join(_wrapped(f"- {item}", indent="  ") for item in block.items)
        case Table():
            return "" if block.detail else _table(block)
        case Figure():
            return ""
    return _wrapped(block)


def _table(table: Table) -> str:
    header, *rows = cells = [list(map(_entry, row)) for row in [table.header, *table.rows]]
    widths = [max(map(terminal_width, column)) for column in zip(*cells, strict=True)]
    # A trailing * would put numbers out of line if they were flush right.
    sides = ["right" if right and not table.has_best else "left" for right in table.flush_right]
    parts = [
        tabulate(
            [[row[c] for c in part] for row in rows],
            [header[c] for c in part],
            colalign=[sides[c] for c in part],
            maxcolwidths=_WIDEST_TEXT if max(widths) > _WIDEST_TEXT else None,  # wrapping is slow
            disable_numparse=True,
        )
        for part in table.parts([min(width, _WIDEST_TEXT) + 2 for width in widths], _TABLE_ROOM)
    ]
    caption = table.caption + (" A * marks the best." if table.has_best else "")
    return _wrapped(caption, _TABLE_ROOM) + "\n" + "\n\n".join(parts)


def _entry(entry: Entry) -> str:
    if isinstance(entry, Number) and entry.best:
        entry = entry._replace(text=f"{entry.text}*")
    return text_of(entry)


def _wrapped(text: str, width: int = _LINE, indent: str = "") -> str:
    return textwrap.fill(
        text_of(text),
        width,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _underlined(text: str, rule: str) -> str:
    return f"{text_of(text)}\n{rule * terminal_width(text)}"
