"""Finding the table among a file's rows: titles, the header, blank rows and columns, widths."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from statistics import mode

from mqsrun.datasets import limits
from mqsrun.datasets.parsing.cells import Cells, quoted, tidy, warn
from mqsrun.datasets.parsing.texts import Row, gather
from mqsrun.errors import InputError
from mqsrun.phrases import counted

HEAD = 100  # the rows that are looked at to learn a file's form
NO_HEADER_HINT = "if the file has no header, set `header` to false"


def find_table(source: str, rows: Iterable[Row], *, header: bool, line_word: str = "line") -> Cells:
    rows = (row for row in rows if not is_blank(row[1]))
    head = []
    for row in islice(rows, HEAD):
        limits.check(source, len(row[1]), limits.COLUMNS, "columns")
        head.append(row)
    if not head:
        raise InputError(f"{source}: the table is empty")
    where = f"{source}, {line_word}"
    head = _without_titles(where, head, header)
    usual = mode(len(cells) for _, cells in head)
    line, names = head.pop(0) if header else (0, [""] * usual)
    names = [tidy(name) for name in names]
    columns, lines = gather(source, _even(where, chain(head, rows), names, usual), len(names))
    kept = [place for place, name in enumerate(names) if name or not columns[place].is_blank()]
    if header:
        _check_names(f"{where} {line}", {place + 1: names[place] for place in kept})
    titles = tuple(names[place] or f"column{place + 1}" for place in kept)
    return Cells(source, titles, tuple(columns[place] for place in kept), lines, line_word)


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _without_titles(where: str, head: list[Row], header: bool) -> list[Row]:
    full = max(count_filled(cells) for _, cells in head)
    usual = mode(len(cells) for _, cells in reversed(head))
    for place, ((line, cells), (next_line, _)) in enumerate(pairwise(head)):
        filled, misfit = count_filled(cells), len(cells) != usual
        set_apart = cells[0].startswith("#") or (next_line > line + 1 and filled < full)
        if header:
            unnamed_first = len(cells) == full == 2 and not cells[0].strip()  # as pandas writes
            is_title = (filled * 2 <= full and not unnamed_first) or (misfit and set_apart)
        else:  # a row with many empty cells is data
            is_title = misfit and (filled == 1 or set_apart)
        if not is_title:
            return head[place:]
        if filled > 1 or not header:
            text = quoted(" ".join(cells).strip())
            warn(f"{where} {line}: {text} was taken for a title and left out")
    return head[-1:]


def _even(where: str, rows: Iterable[Row], names: list[str], usual: int) -> Iterator[Row]:
    """Rows as wide as the header. Only a separator that ends most lines may differ from it."""
    width = len(names)
    named = max((place + 1 for place, name in enumerate(names) if name), default=width)
    for line, cells in rows:
        if len(cells) != width:
            if (
                len(cells) not in (named, usual)
                or len(cells) < named
                or count_filled(cells[named:])
            ):
                expected = "the header has" if any(names) else "most rows have"
                found = counted(len(cells), "cell")
                raise InputError(f"{where} {line}: the row has {found}, but {expected} {named}")
            cells = (cells + [""] * width)[:width]
        yield line, cells


def _check_names(where: str, names: dict[int, str]) -> None:
    first: dict[str, int] = {}
    for number, name in names.items():
        title = name or f"column{number}"
        if first.setdefault(title, number) != number:
            raise InputError(
                f"{where}: the column name {quoted(title)} is repeated, in columns {first[title]} "
                f"and {number}; rename one, or {NO_HEADER_HINT}"
            )
        if not name and number > 1:  # programs leave the column of row names unnamed
            warn(f"{where}: column {number} has no name and is called {title}")
