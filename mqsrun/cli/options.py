"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import note
from mqsrun.errors import InputError, invalid
from mqsrun.phrases import grouped

if TYPE_CHECKING:
    from mqsrun.datasets.dataset import Dataset
    from mqsrun.datasets.options import ReadOptions

Command = Callable[..., None]

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    """Names with commas between them; the option may also be repeated."""
    found = [name.strip() for text in given for name in text.split(",") if name.strip()]
    return found if given else None


def pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for text in given:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} is not {option.metavar}")
    return {key.strip(): value.strip() for key, value in (text.split("=", 1) for text in given)}


def _levels(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict:
    levels = pairs(ctx, option, given)
    return {column: names(ctx, option, (text,)) for column, text in levels.items()}


def _renamings(_: click.Context, __: click.Parameter, given: tuple[tuple, ...]) -> dict:
    by_column = grouped((column, (old, new)) for column, old, new in given)
    return {column: dict(values) for column, values in by_column.items()}


def _repeated(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": f"{help} Repeatable.", "multiple": True, **more}


# The fields of `ReadOptions` as flags. They stand here, as `--help` must not wait for pydantic.
FILE_FORM: dict[str, dict[str, Any]] = {
    "value": _repeated("TEXT", "A text that is a value, though it looks missing."),
    "rename": _repeated("COL OLD NEW", "Replace a value.", callback=_renamings, nargs=3),
    "header_row": {"type": int, "metavar": "N", "help": "The line or row that names the columns."},
    "separator": {"metavar": "CHAR", "help": "Between cells: a character, tab or space."},
    "decimal": {"metavar": "CHAR", "help": "The decimal mark: . or ,"},
    "date_order": {"metavar": "dmy|mdy", "help": "Whether the day or the month comes first."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "encoding": {"metavar": "NAME", "help": "The text encoding, such as cp1250."},
    "format": {"metavar": "NAME", "help": "The file's format, if its ending does not tell."},
    "transpose": {"is_flag": True, "help": "The file has a row for each attribute."},
}
GENOTYPE_FORM: dict[str, dict[str, Any]] = {
    "genotypes": {"default": None, "help": "Whether the cells are genotype calls."},
    "calls": {"metavar": "alleles|dosages", "help": "What a call of one number means."},
    "long": {"metavar": "SAMPLE,MARKER,CALL", "help": "The columns, if each row is one call."},
    "alleles": {"type": int, "metavar": "N", "help": "So many adjacent columns are one locus."},
    "keep_filtered": {"is_flag": True, "help": "Keep a VCF's variants that failed a filter."},
    "bases": {"default": None, "help": "Spell the calls of VCF and DArT as AG, not as 0/1."},
}
_READ_OPTIONS: dict[str, dict[str, Any]] = {
    "target": {"metavar": "COL", "help": "The column of classes."},
    "drop": _repeated("COL", "Leave this column out."),
    "nominal": _repeated("COL", "Read this column as categories."),
    "numeric": _repeated("COL", "Read this column as numbers."),
    "ordered": _repeated("COL=LOW,...,HIGH", "A column's levels in order.", callback=_levels),
    "missing": _repeated("TEXT", "A marker of missing values, beside ? and NA."),
    "header": {"default": True, "help": "Whether a row names the columns."},
    **FILE_FORM,
    **GENOTYPE_FORM,
}


def reads_table(*keys: str, **renamed: str) -> Callable[[Command], Command]:
    """Add the named fields of `ReadOptions` (or all) as options, and pass them as `reading`.

    `renamed` gives another flag to a field whose own means something else in this command.
    """
    wanted = [key for key in _READ_OPTIONS if key in keys or not keys]
    flags = {key: renamed.get(key, f"--{key.replace('_', '-')}") for key in wanted}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_reading(**given: Any) -> None:
            from pydantic import ValidationError

            from mqsrun.datasets.messages import advising_flags
            from mqsrun.datasets.options import ReadOptions

            values = {key: given.pop(f"_{key}") for key in flags}
            try:
                reading = ReadOptions(**{k: v for k, v in values.items() if v not in (None, ())})
            except ValidationError as error:
                raise InputError(invalid(error)) from None
            with advising_flags(flags):
                command(reading=reading, **given)

        for key in reversed(flags):
            flag = f"--{key}/--no-{key}" if "default" in _READ_OPTIONS[key] else flags[key]
            hidden = key in GENOTYPE_FORM and not keys  # `panel --help` has them
            click.option(flag, f"_{key}", hidden=hidden, **_READ_OPTIONS[key])(with_reading)
        return with_reading

    return decorate


def read_dataset(file: str, reading: "ReadOptions", **roles: Any) -> "Dataset":
    from mqsrun.datasets.load import load_dataset

    dataset = load_dataset(file, reading, **roles)
    note(dataset.describe())
    return dataset
