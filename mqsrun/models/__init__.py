"""A model is a fitted tree with the facts of its table. These are the forms to export it in."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mqsrun.trees.tree import Tree

# Each turns a tree into lines of text. It is imported on first use, so that `--help` is quick.
EXPORTERS = {
    "text": "mqsrun.trees.text:outline",
    "rules": "mqsrun.trees.text:rules",
    "key": "mqsrun.trees.couplets:couplets",
    "dot": "mqsrun.trees.drawing:dot",
    "svg": "mqsrun.trees.drawing:svg",
    "sql": "mqsrun.trees.sql:sql",
    "python": "mqsrun.trees.python:python",
}


def export_lines(tree: "Tree", form: str, **options: object) -> Iterable[str]:
    return resolve_name(EXPORTERS[form])(tree, **options)
