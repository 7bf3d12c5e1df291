"""The document as GitHub's Markdown."""

import html
import re

from mqsrun.report.document import Block, Bullets, Document, Entry, Figure, Number, Table, text_of

# What could start markup inside a line, and then at the start of one.
_INLINE = re.compile(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|#$")
_LEADING = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+#>])")


def to_markdown(document: Document) -> str:
    parts = [f"# {_escape(document.title)}"]
    parts += [f"> **Notice.** {_escape(notice)}" for notice in document.notices]
    parts.append("Contents: " + " · ".join(_link(each.heading) for each in document.sections))
    for section in document.sections:
        body = "\n\n".join(map(_block, section.blocks))
        parts.append(f"## {_escape(section.heading)}")
        parts.append(_folded(section.contents, body) if section.folded else body)
    return "\n\n".join(parts) + "\n"


def _folded(what: str, body: str) -> str:
    return f"<details><summary>Show {html.escape(what)}</summary>\n\n{body}\n\n</details>"


def _link(heading: str) -> str:
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")  # as GitHub makes it
    return f"[{_escape(heading)}](#{anchor})"


def _block(block: Block) -> str:
    match block:
        case Bullets():
            return "\n".join(f"- {_line(item)}" for item in block.items)
        case Table():
            return _folded(f"table {block.name}", _table(block)) if block.detail else _table(block)
        case Figure():
            return f"![{block.name}](figures/{block.name}.png)\n\n{_line(block.caption)}"
    return _line(block)


def _table(table: Table) -> str:
    rows = [
        map(_escape, table.header),
        ("--:" if is_right else "---" for is_right in table.flush_right),
        *(map(_entry, row) for row in table.rows),
    ]
    caption = _line(table.caption) + (" The best is in bold." if table.has_best else "")
    return "\n".join([caption, "", *(f"| {' | '.join(row)} |" for row in rows)])


def _entry(entry: Entry) -> str:
    if isinstance(entry, Number) and entry.best:
        return str(entry._replace(text=f"**{entry.text}**"))
    return _escape(text_of(entry))


def _line(text: str) -> str:
    return _LEADING.sub(r"\1\\\2", _escape(text))


def _escape(text: str) -> str:
    text = _INLINE.sub(r"\\\g<0>", text_of(text))
    return re.sub("<(?!=? )", "&lt;", re.sub("&(?! )", "&amp;", text))
