"""The document as one page that needs no other file and runs no script."""

from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from mqsrun.report.document import Bullets, Document, Figure, Number, Table, text_of


def to_html(document: Document) -> str:
    return _template().render(document=document)


@cache
def _template() -> Template:
    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters |= {"text": text_of, "base64": lambda content: b64encode(content).decode()}
    for kind in (Bullets, Figure, Number, Table):
        jinja.tests[kind.__name__] = lambda value, kind=kind: isinstance(value, kind)
    return jinja.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
