"""Reading known profiles and new samples, so that equal cells mean the same in both."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.table import absent_texts
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.panels.account import tallied
from mqsrun.panels.frames import as_cells
from mqsrun.panels.markers import states_of
from mqsrun.phrases import counted, listed
from mqsrun.schema.number import number
from mqsrun.trees.schema import as_text

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Meaning: TypeAlias = Callable[[str], str | None]  # from a cell to its state, or to no result

MISSING_AMONG_NUMBERS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_GUARD = re.compile(r"^'(?=\s*[-=+@])")  # what `files.csv_text` puts before a formula
_KINDS = {"letters": "bases or other letters", "allele numbers": "allele numbers, such as 0/1"}
_OTHER_STRAND = str.maketrans("ACGT", "TGCA")


class Typed(NamedTuple):
    """The names of some rows, and for each marker their states."""

    names: list[str]
    states: dict[str, pd.Categorical]

    def take(self, rows: np.ndarray) -> "Typed":
        states = {name: cells[rows] for name, cells in self.states.items()}
        return Typed([self.names[row] for row in rows], states)


class Tables(NamedTuple):
    profiles: Typed
    samples: Typed  # with those of the profiles' markers that can be compared


def read_tables(
    profiles: Source, samples: Source, options: ReadOptions, either: str | None, measured: bool
) -> Tables:
    known = _cells(profiles, "profiles", ReadOptions(bases=True))
    markers = [name for name in known.header[1:] if name not in known.ignored]
    if not markers:
        raise InputError(f"{known.source}: there must be a column of names, and then the markers")
    ours = {name: known.categorical(known.find(name), absent_texts(known)) for name in markers}
    counts = _count(ours.values())
    in_bases = options.bases or "letters" in map(calls.kind, counts)
    new = _cells(
        samples, "samples", options.model_copy(update={"genotypes": False, "bases": in_bases})
    )
    columns = _shared_columns(new, markers, options)
    absent = absent_texts(new) | set(MISSING_AMONG_NUMBERS).difference(counts)
    theirs = {name: new.categorical(column, absent) for name, column in columns.items()}

    is_declared = options.genotypes or known.genotypes or new.genotypes
    meanings = None if either or measured else _as_calls(ours, counts, is_declared)
    if are_calls := meanings is not None:
        _check_kinds(known.source, counts, new.source, _count(theirs.values()))
    meanings = meanings or _as_written(ours, new.hints.decimal or new.hints.evident_decimal or ".")
    profiled = Typed(known.text(0), _read(known, ours, meanings))
    typed = Typed(
        new.text(_name_column(new, known, columns, options)), _read(new, theirs, meanings)
    )
    if are_calls:
        for name in _on_other_strand(new.source, profiled, typed):
            del typed.states[name]
        _warn_of_other_sizes(new.source, profiled, typed)
    elif not measured:
        _warn_of_new_states(new.source, profiled, typed, either)
    return Tables(profiled, typed)


def _cells(source: Source, role: str, options: ReadOptions) -> Table:
    if isinstance(source, pd.DataFrame):
        is_numbered = isinstance(source.index, pd.RangeIndex) and source.index.name is None
        frame = source if is_numbered else source.reset_index(allow_duplicates=True)
        if frame.empty:
            raise InputError(f"{role}: the table is empty")
        cells = as_cells(frame, role).hinted(options)
    elif isinstance(source, str | os.PathLike):
        cells = read_table(os.fspath(source), options)
    else:
        raise InputError(f"{role} must be a path or a DataFrame, not {type(source).__name__}")
    return replace(
        cells,
        header=tuple(_GUARD.sub("", name) for name in cells.header),
        columns=[column.map(lambda text: _GUARD.sub("", text)) for column in cells.columns],
    )


def _shared_columns(new: Table, markers: list[str], options: ReadOptions) -> dict[str, int]:
    left_out = {*new.ignored, *(new.header[new.find(name)] for name in options.drop)}
    present = {name.casefold() for name in new.header if name not in left_out}
    columns = {name: new.find(name) for name in markers if name.casefold() in present}
    if not columns:
        raise InputError(
            f"{new.source}: it has none of the profiles' markers, {listed(markers, 4)}. It "
            f"has {listed(new.header, 4)}. A marker needs the same name in both files. If the "
            f"markers are in rows, use {option('transpose')}; if each row is one call, use "
            f"{option('long')}"
        )
    if lacking := [name for name in markers if name not in columns]:
        warn(f"{new.source}: it lacks {counted(len(lacking), 'marker')}: {listed(lacking, 6)}")
    return columns


def _name_column(new: Table, known: Table, markers: dict[str, int], options: ReadOptions) -> int:
    if options.target:
        return new.find(options.target)
    if 0 not in markers.values():
        return 0
    if known.header[0] in new.header:
        return new.find(known.header[0])
    raise InputError(
        f"{new.source}: its first column must name the samples, but {new.header[0]!r} is a marker; "
        f"name their column with {option('target')}"
    )


def _count(columns: Iterable[pd.Categorical]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for cells in columns:
        found = np.bincount(cells.codes + 1, minlength=len(cells.categories) + 1)[1:]
        counts.update(dict(zip(cells.categories.tolist(), found.tolist(), strict=True)))
    return +counts


def _as_calls(
    profiles: dict[str, pd.Categorical], counts: Counter[str], is_declared: bool
) -> dict[str, Meaning] | None:
    """Each marker's grammar. None if nothing says, or shows, that the profiles are genotypes."""
    letters, numbers = calls.letter_notation(counts), calls.number_notation(counts)

    def meaning(texts: list[str]) -> Meaning:
        if {"+-", "-A", "-C", "-G", "-T"}.intersection(texts) or (
            not is_declared and letters is calls.BASES and "--" in texts
        ):
            return calls.BASES_AND_GAPS.state
        if any(map(letters.state, texts)) or not any(map(numbers.state, texts)):
            return letters.state
        if isinstance(numbers, calls.Numbers) and not any(map(calls.is_dosage, texts)):
            return calls.NO_DOSAGES.state
        return numbers.state

    meanings = {name: meaning(cells.categories.tolist()) for name, cells in profiles.items()}
    if is_declared:
        return meanings
    for name, cells in profiles.items():
        states = [meanings[name](t) for t in cells.categories if t not in MISSING_AMONG_NUMBERS]
        if None in states or len(set(states)) < len(states):
            return None
    texts = counts.keys() - MISSING_AMONG_NUMBERS
    has_alleles = any(len(text) > 1 and not calls.is_dosage(text) for text in texts)
    is_measured = any("." in text and "/" not in text for text in texts)
    return meanings if (has_alleles and not is_measured) or texts <= {"-1", "0", "1", "2"} else None


def _as_written(profiles: dict[str, pd.Categorical], mark: str) -> dict[str, Meaning]:
    """Letter case and a number's spelling do not count, unless they tell two profiles apart."""

    def folded(text: str) -> str:
        found = [number(text, each) for each in (mark, ".")]
        return next((as_text(n) for n in found if not np.isnan(n)), text.casefold())

    def meaning(texts: list[str]) -> Meaning:
        spelling = {folded(text): text for text in texts}
        if len(spelling) < len(texts):
            return str
        return lambda text: spelling.get(key := folded(text), key if key[-1].isdigit() else text)

    return {name: meaning(cells.categories.tolist()) for name, cells in profiles.items()}


def _read(
    table: Table, columns: dict[str, pd.Categorical], meanings: dict[str, Meaning]
) -> dict[str, pd.Categorical]:
    read, strays = {}, Counter[str]()
    for name, cells in columns.items():
        texts = cells.categories.tolist()
        codes, states = pd.factorize(np.array([*map(meanings[name], texts), None], dtype=object))
        read[name] = pd.Categorical.from_codes(codes[cells.codes], pd.Index(states, dtype=object))
        if (codes[:-1] < 0).any():
            strays += _count([cells[read[name].isna()]])
    strays.update({text: count for text, count in getattr(table, "no_results", {}).items() if text})
    if strays:
        warn(f"{table.source}: read as no result: {tallied(strays)}")
    return read


def _check_kinds(known: str, profiles: Counter[str], new: str, samples: Counter[str]) -> None:
    def kinds(counts: Counter[str]) -> Counter[str]:
        found: Counter[str] = Counter()
        for text, count in counts.items():
            if kind := calls.kind(text):
                found[kind] += count
        return found

    ours, theirs = kinds(profiles), kinds(samples)
    if "letters" in ours and not theirs and samples.keys() in ({"0"}, {"0/0"}):
        theirs["dosages" if "0" in samples else "allele numbers"] = 1
    if not ours or not theirs:
        return
    (our, _), (their, _) = ours.most_common(1) + theirs.most_common(1)
    if their not in ours:
        advice = ""
        if (our, their) == ("allele numbers", "letters"):
            advice = f". For profiles from a VCF or DArT file, run `panel` with {option('bases')}"
        elif (our, their) == ("dosages", "allele numbers"):
            advice = ". If the profiles are from a haploid VCF, save them again with `panel`"
        raise InputError(
            f"{new} has {_KINDS.get(their, their)}, and {known} has {_KINDS.get(our, our)}. They "
            f"cannot be compared, as neither file says which allele is which{advice}"
        )
    if our == their == "letters":
        letters = calls.letter_notation(profiles)
        if letters is not (other := calls.letter_notation(samples)):
            strays = {t: n for t, n in samples.items() if other.state(t) and not letters.state(t)}
            if 4 * sum(strays.values()) > samples.total() and strays.keys() != {"XX"}:
                raise InputError(
                    f"{new} has calls such as {min(strays)!r}, and {known} has other letters for "
                    "its alleles. They cannot be compared"
                )
    elif our == "dosages" and "-1" in profiles and "2" in samples:
        raise InputError(f"{new} counts from 0 to 2, and {known} from -1. They cannot be compared")


def _on_other_strand(source: str, profiles: Typed, samples: Typed) -> list[str]:
    """The markers whose bases in the samples are only the complements of those in the profiles."""
    flipped, n_alike = [], 0
    for name, cells in samples.states.items():
        ours, theirs = (set("".join(each.categories)) for each in (profiles.states[name], cells))
        other = set("".join(ours).translate(_OTHER_STRAND))
        if theirs and len(ours) == 2 and ours.isdisjoint(other):
            flipped += [name] * (theirs <= other)
            n_alike += not theirs <= other
    found = (
        f"{source}: the bases of {counted(len(flipped), 'marker')} are those of the other strand: "
        f"{listed(flipped, 6)}"
    )
    if len(flipped) > n_alike:
        raise InputError(f"{found}. The files cannot be compared until both are on one strand")
    if flipped:
        warn(f"{found}. They are not compared. Check markers of A/T and C/G, where it cannot show")
    return flipped


def _warn_of_other_sizes(source: str, profiles: Typed, samples: Typed) -> None:
    def sizes(cells: pd.Categorical) -> set[str]:
        states = (state for state in cells.categories if calls.kind(state) == "allele sizes")
        return {size for state in states for size in calls.alleles(state)}

    shifted = [
        name
        for name, cells in samples.states.items()
        if (theirs := sizes(cells)) and theirs.isdisjoint(sizes(profiles.states[name]))
    ]
    if shifted:
        warn(
            f"{source}: no allele size of {listed(shifted, 6)} is in the profiles. Another "
            "instrument or size standard may have shifted the sizes; check with a known sample"
        )


def _warn_of_new_states(source: str, profiles: Typed, samples: Typed, either: str | None) -> None:
    columns = profiles.states.values()
    known = {
        state for cells in columns for text in cells.categories for state in states_of(text, either)
    }
    counts = _count(samples.states.values()).items()
    if new := {text: count for text, count in counts if known.isdisjoint(states_of(text, either))}:
        warn(
            f"{source}: no profile has these states, so they count as mismatches: {tallied(new)}. "
            f"See {option('missing')}, {option('genotypes')}, {option('either')} and "
            f"{option('min_difference')}"
        )
