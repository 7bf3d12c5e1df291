"""What a user can declare about a table."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from mqsrun.datasets import limits

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class ReadOptions(BaseModel):
    """How to read a table. Whatever is left out is worked out from the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    target: str | None = None
    drop: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    ordered: dict[str, tuple[str, ...]] = {}  # each column's levels, from low to high
    missing: tuple[str, ...] | None = None  # markers of a missing cell, beside the usual ones
    value: tuple[str, ...] = ()  # texts that are results, though they are usual markers
    rename: dict[str, dict[str, str]] = {}  # in each column, the new text for some values
    header: bool = True
    header_row: int | None = Field(default=None, ge=1, le=limits.ROWS)  # its line, or sheet row
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    encoding: str | None = None
    format: str | None = None  # in place of the one that the file's ending tells
    transpose: bool = False  # whether the file has a row for each attribute
    genotypes: bool | None = None  # whether each cell is a call, or else no result
    calls: Literal["alleles", "dosages"] | None = None  # what a call of one number means
    long: tuple[str, str, str] | None = None  # the columns of the sample, the marker and the call
    alleles: int | None = Field(default=None, ge=1, le=8)  # the adjacent columns of one locus
    keep_filtered: bool = False  # whether to read a VCF's variants that failed a filter
    bases: bool = True  # whether to spell the calls of VCF and DArT with bases, not numbers

    @field_validator("long", mode="before")
    @classmethod
    def _three_columns(cls, long: object) -> object:
        names = [name.strip() for name in long.split(",")] if isinstance(long, str) else long
        if isinstance(names, list | tuple) and not len(names) == len(set(map(str, names))) == 3:
            raise ValueError("the long form needs three columns: the sample, the marker, the call")
        return names

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = _SEPARATOR_NAMES.get(separator or "", separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError("the separator must be one character, or 'tab' or 'space'")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode("utf-8" if encoding is None else encoding)
        except (LookupError, ValueError):
            examples = "utf-8, cp1250, latin-1 and shift-jis"
            raise ValueError(f"unknown encoding {encoding!r}; examples are {examples}") from None
        return encoding

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.header_row and not self.header:
            raise ValueError("a table with no header cannot have a header's row")
        for name, levels in self.ordered.items():
            if not levels or len(set(levels)) < len(levels):
                raise ValueError(f"ordered column {name!r} must list each of its levels once")
        if any("\0" in new for values in self.rename.values() for new in values.values()):
            raise ValueError("a value cannot be renamed to one with a NUL character")
        return self
