"""New samples in the terms of some profiles or of a key, so that equal cells mean the same."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TypeAlias

import numpy as np
import pandas as pd

from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.genotypes import calls, no_results, states
from mqsrun.datasets.genotypes.reshape import reshaped, without_ending
from mqsrun.datasets.genotypes.samples import new_samples, with_new_calls
from mqsrun.datasets.genotypes.signs import refuse_other_layouts
from mqsrun.datasets.genotypes.table import Columns, fixed_of, named_columns, tallied, tally
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError, warn
from mqsrun.panels.encoding import arrays_of, as_cells, is_continuous, slashed
from mqsrun.panels.options import reading_for
from mqsrun.phrases import counted, listed
from mqsrun.schema.cells import NULL, Cells
from mqsrun.schema.number import is_number, number
from mqsrun.schema.spelling import matcher, told_apart
from mqsrun.trees.schema import as_text
from mqsrun.trees.tree import Tree

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_GUARD = re.compile(r"^'(?=\s*[-=+@])")  # what `files.csv_text` puts before a formula
_FIRST_ALLELE = re.compile(r"(?i)([\W_]|allele)[1a]$|\da$")
_OTHER_STRAND = str.maketrans("ACGT", "TGCA")
_SEVERAL = 3  # samples or tests


class Reference:
    """The known states of some markers. Samples are read by their coding, and decide nothing."""

    def __init__(self, source: str, known: Columns, options: ReadOptions) -> None:
        """`options` are those of the samples. What they say about calls holds for both."""
        self._source, self._options, found = source, options, None
        has_signs = any("+" in cells.texts for cells in known.values())  # and so perhaps v or ND
        missing = options.missing if has_signs else None
        own = options.model_copy(update={"alleles": None, "missing": missing})
        if options.genotypes is not False:
            with suppress(InputError):  # then the cells are compared as they are written
                gaps = states.gapped(known, lone=not options.genotypes)
                found = states.read_calls(source, known, own, gaps)
        self._notations = found.notations if found else {}
        self.states = {name: states.present(cells, own) for name, cells in known.items()}
        self.states |= found.states if found else {}
        self._texts = {text for cells in self.states.values() for text in cells.texts}
        in_bases = any(isinstance(each, calls.Letters) for each in self._notations.values())
        # For the file of samples. Only the user can vouch that its allele numbers mean the same.
        self.reading = options.model_copy(update={"bases": in_bases or options.bases})

    def find(self, table: Table, whose: str, ignored: Collection[str] = ()) -> dict[str, str]:
        """The heading of each known marker that the table has, if each cell is a whole call."""
        options, known, found = self._options, self.states, {}
        columns = named_columns(table, {*ignored, *map(table.named, options.drop)})
        for name in known:
            locus = without_ending(name) if _FIRST_ALLELE.search(name) else name  # as once saved
            heading = name if table.has(name) or locus in known else locus
            if table.has(heading) and table.named(heading) in columns:
                found[name] = table.named(heading)
        is_laid_out = options.alleles or options.long or fixed_of(table)
        if options.genotypes is not False and not is_laid_out:
            mixed = {found[n] for n in found if any(map(_has_two_numbers, known[n].texts))}
            refuse_other_layouts(table.source, columns, options, mixed if found else None)
        if known and not found:
            raise InputError(
                f"{table.source}: it has none of {whose} markers, {listed(known, 4)}. It has "
                f"{listed(table.header, 4)}. A marker needs the same name in both files. If the "
                f"markers are in rows, use {option('transpose')}; if each row is one call, use "
                f"{option('long')}; if each allele has a column, use {option('alleles')}"
            )
        return found

    def read(self, table: Table, headings: Mapping[str, str]) -> dict[str, Cells]:
        """The samples' states of every known marker. One that cannot be compared has none."""
        source, mark = table.source, table.hints.decimal or table.hints.evident_decimal or "."
        samples = {name: table.columns[table.find(heading)] for name, heading in headings.items()}
        if fixed_of(table):
            self._refuse_allele_numbers(source, samples)
        self._refuse_other_calls(source, samples)
        found, lost = {}, Counter[str]()
        for name, cells in samples.items():
            found[name] = cells.map(state := self._meaning(name, mark))
            lost.update({text: n for text, n in cells.counts().items() if not state(text)})
        if codes := {t: n for t, n in lost.items() if not states.is_absent(t, self._options)}:
            states.refuse_unbinned(source, codes)
            warn(f"{source}: read as no result: {tallied(codes)}")
        for name in self._on_other_strand(source, found):
            del found[name]
        self._check_overlap(source, found)
        self._refuse_other_words(source, found)
        return dict.fromkeys(self.states, Cells((), np.full(len(table), NULL))) | found

    def refuse_plain_text(self) -> None:
        """Profiles do not say how `panel` compared cells such as 1/3 or 0.25, so the user must."""
        if self._notations or self._options.genotypes is not None:
            return
        codes = no_results.among_states(self._texts) if "+" in self._texts else set()
        for name, cells in self.states.items():
            states.refuse_unbinned(self._source, sorted({*cells.texts} - {*self._options.value}))
            if text := slashed(cells.texts):
                advice = f"If the slash in {quoted(text)} means 'or', use {option(either='/')}"
            elif text := next((t for t in cells.texts if "," in t and calls.numbers(t)), None):
                advice = f"If {quoted(text)} is a list of alleles, use {option(calls='alleles')}"
            elif is_continuous(as_numbers(cells.texts)):
                advice = f"If it has measurements, use {option('min_difference')}"
            elif found := sorted(codes.intersection(cells.texts).difference(self._options.value)):
                advice = f"If {quoted(found[0])} is no result, use {option(missing=found)}"
            else:
                continue
            cause = f"column {name!r} can be compared in two ways"
            raise InputError(f"{self._source}: {cause}. {advice}. {states.as_written()}")

    def _meaning(self, name: str, mark: str) -> Callable[[str], str | None]:
        """A word's or a number's spelling does not count, unless it tells two states apart."""
        if name in self._notations:
            return states.meaning(self._notations[name], self._options)
        known = {_plain(text, "."): text for text in self.states[name].texts}
        is_exact, spelt = len(known) < len(self.states[name].texts), matcher(known)

        def state(text: str) -> str | None:
            is_new = text not in self._texts and text not in self._options.value
            is_code = is_new and text in no_results.among_states({text, *self._texts})
            if is_code or states.is_absent(text, self._options):
                return None
            if is_exact or text in self.states[name].texts:
                return text
            return known.get(spelt(plain := _plain(text, mark)), plain if is_number(text) else text)

        return state

    def _refuse_allele_numbers(self, source: str, samples: Columns) -> None:
        """0/0 is another base in a file that swaps REF and ALT, and would give a wrong name."""
        for name, cells in samples.items():
            ours = [text for text in self.states[name].texts if calls.numbers(text)]
            are_dosages = isinstance(self._notations.get(name), calls.Dosages)
            if ours and not are_dosages and "letters" in map(calls.form, cells.texts):
                raise InputError(
                    f"{self._source} has allele numbers such as {quoted(ours[0])}, which do not "
                    f"say what bases they stand for in {source}. Save it again with `panel`, "
                    "which now keeps the bases. If both are from VCF or DArT files with the same "
                    f"REF and ALT, use {option(bases=False)}"
                )

    def _refuse_other_calls(self, source: str, samples: Columns) -> None:
        ours = tally(self.states[name] for name in samples if name in self._notations)
        del ours[""]
        theirs, strays = Counter[str](), Counter[str]()
        for name in filter(self._notations.__contains__, samples):
            notation = self._notations[name]
            for text, count in samples[name].counts().items():
                is_dosage = notation == calls.INDICES and calls.is_dosage(text)
                if calls.form(text) and not states.is_absent(text, self._options):
                    (theirs if notation.state(text) and not is_dosage else strays)[text] += count
        if theirs:
            strays = Counter({t: n for t, n in strays.items() if not no_results.among_calls(t)})
        if any(map(calls.numbers, theirs)) and states.are_large(ours) != states.are_large(theirs):
            strays = theirs
        if 3 * strays.total() > theirs.total():
            advice = ". For profiles from a VCF or DArT file, save them again with `panel`"
            advice *= "0/0" in ours
            raise InputError(
                f"{source} has calls such as {quoted(strays.most_common(1)[0][0])}, and "
                f"{self._source} has calls such as {quoted(ours.most_common(1)[0][0])}. They "
                f"cannot be compared, as neither says which allele is which{advice}"
            )
        if {"-1"} <= self._texts <= {"-1", "0", "1"} and "2" in tally(samples.values()):
            raise InputError(
                f"{source} counts from 0 to 2, and {self._source} from -1. They cannot be compared"
            )

    def _on_other_strand(self, source: str, samples: Columns) -> list[str]:
        """The markers whose bases in the samples are only the complements of the known ones.

        If there are any, also those of A/T and C/G, whose strand cannot be seen.
        """
        flipped, unseen, n_alike = [], [], 0
        for name in filter(self._notations.__contains__, samples):
            ours, theirs = (set("".join(each[name].texts)) for each in (self.states, samples))
            other = set("".join(ours).translate(_OTHER_STRAND))
            if theirs and len(ours) == 2 and ours.isdisjoint(other):
                flipped += [name] * (theirs <= other)
                n_alike += not theirs <= other
            unseen += [name] * (ours | theirs in ({"A", "T"}, {"C", "G"}))
        found = (
            f"{source}: the bases of {counted(len(flipped), 'marker')} are those of the other "
            f"strand: {listed(flipped, 6)}"
        )
        if len(flipped) > n_alike:
            raise InputError(f"{found}. The files cannot be compared until both are on one strand")
        if not flipped:
            return []
        warn(f"{found}. They are left out, as are those of A/T and C/G, where it cannot show")
        return flipped + unseen

    def _check_overlap(self, source: str, samples: Columns) -> None:
        """A new variety may have states of its own, but hardly all of several samples."""
        foreign = [
            name
            for name, cells in samples.items()
            if _share_nothing(cells, self.states[name])
            and set(cells.texts).isdisjoint(self._options.value)
        ]
        found = f"{source}: {self._source} has none of its states in {listed(foreign, 6)}"
        if any(np.sum(samples[name].codes >= 0) >= _SEVERAL for name in foreign):
            examples = sorted({samples[name].texts[0] for name in foreign})
            raise InputError(
                f"{found}. If the cause is other words or another instrument, make the files "
                f"agree. If these are really new states, use {option(value=examples)}"
            )
        if foreign:
            warn(f"{found}. Other words or another instrument can cause that")

    def _refuse_other_words(self, source: str, samples: Columns) -> None:
        """A word that the profiles never use is hardly a new state of several tests at once."""
        known = {part for text in self._texts for part in (text, *text.split("/"))}
        strays = Counter(
            text
            for name, cells in samples.items()
            if name not in self._notations and not any(map(is_number, self.states[name].texts))
            for text in cells.texts
            if known.isdisjoint(text.split("/")) and text not in self._options.value
        )
        if words := sorted(text for text, n_tests in strays.items() if n_tests >= _SEVERAL):
            raise InputError(
                f"{source}: several tests have {listed(map(quoted, words))}, which "
                f"{self._source} never has. Write the results as they are there. For no result, "
                f"use {option(missing=words)}; for new states, use {option(value=words)}"
            )


def read_profiles(source: Source, options: ReadOptions) -> tuple[str, list[str], Reference]:
    """The heading of the names, the names, and their states. `options` are those of the samples."""
    table = _table(source, "profiles", ReadOptions())
    if not (columns := named_columns(table, {table.header[0], *table.ignored})):
        raise InputError(f"{table.source}: there must be a column of names, and then the markers")
    _refuse_marker_as_names(table, columns, options)
    return table.header[0], table.text(0), Reference(table.source, columns, options)


def _refuse_marker_as_names(table: Table, others: Columns, options: ReadOptions) -> None:
    """In a table of calls, the first column has calls too, and another one has names."""
    first = table.header[0]
    if options.genotypes is False or states.is_headed(first, states.NAME):
        return
    forms = states.Survey(named_columns(table), options).forms
    names = [name for name in others if not forms[name] and states.are_names(others[name])]
    if names and forms[first] in calls.PAIRS and 2 * sum(map(bool, forms.values())) > len(forms):
        raise InputError(
            f"{table.source}: its first column must name the profiles, but {first!r} looks like a "
            f"marker. If {names[0]!r} has the names, move it to the front. {states.as_written()}"
        )


def read_samples(source: Source, known: Reference, heading: str) -> tuple[list[str], Columns]:
    """Their names, which are in the first column or under the profiles' `heading`, and states."""
    options = known.reading
    table = new_samples(_table(source, "samples", options), options)
    found = known.find(table, "the profiles'", table.ignored)
    if lacking := [name for name in known.states if name not in found]:
        warn(f"{table.source}: it lacks {counted(len(lacking), 'marker')}: {listed(lacking, 6)}")
    known.refuse_plain_text()
    first, is_marker = table.columns[0], table.header[0] in found.values()
    # It may also be a marker that is not in the panel.
    has_calls = all(calls.form(text) or no_results.among_calls(text) for text in first.texts)
    is_marker |= has_calls and "letters" in map(calls.form, first.texts)
    is_doubtful = is_marker or (has_calls and not states.are_names(first))
    if options.target or (is_doubtful and table.has(heading)):
        first = table.columns[table.find(options.target or heading)]
    elif is_marker:
        raise InputError(
            f"{table.source}: its first column must name the samples, but {table.header[0]!r} is "
            f"a marker; name their column with {option('target')}"
        )
    return first.tolist(), known.read(table, found)


def for_key(
    key: Tree, params: Mapping[str, object], options: ReadOptions
) -> tuple[ReadOptions, Callable[[Table], Table]]:
    """How to read specimens for a key, and a function that spells their cells as the key does."""
    asked = (key.schema[index] for index in key.columns_used)
    known = {each.name: Cells.of(each.values) for each in asked if each.kind != "numeric"}
    reading = reading_for(options, params.get("either"), params.get("min_difference"))
    reference = Reference("the key", known, reading)

    def respelled(written: Table) -> Table:
        table = _as_saved(written, options)
        found = reference.find(table, "the key's")
        headings = {name: found.get(name) or table.named(name) for name in known}
        header, columns = list(table.header), list(table.columns)
        for name, read in reference.read(table, headings).items():
            own = dict(zip(reference.states[name].tolist(), known[name].tolist(), strict=True))
            header[column := table.find(headings[name])] = name
            columns[column] = Cells.of(  # an old key may tell two spellings of a state apart
                text if text in known[name].texts else own.get(state, state) if state else None
                for text, state in zip(columns[column].tolist(), read.tolist(), strict=True)
            )
        return replace(table, header=tuple(header), columns=columns)

    return reference.reading, respelled


def _table(source: Source, role: str, options: ReadOptions) -> Table:
    if isinstance(source, str | os.PathLike):
        return _as_saved(read_table(os.fspath(source), options), options)
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"{role} must be a path or a DataFrame, not {type(source).__name__}")
    is_numbered = isinstance(source.index, pd.RangeIndex) and source.index.name is None
    frame = source if is_numbered else source.reset_index(allow_duplicates=True)
    if frame.empty:
        raise InputError(f"{role}: the table is empty")
    header = tuple(told_apart(str(name).strip() for name in frame))
    columns = list(as_cells(arrays_of(frame.set_axis(header, axis=1))).values())
    table = Table(role, header, columns, np.arange(1, len(frame) + 1), "row")
    return _as_saved(reshaped(table, options), options)


def _as_saved(table: Table, options: ReadOptions) -> Table:
    """With the calls of a format of genotypes, or without the apostrophes that guard our CSV."""
    if fixed_of(table):
        return with_new_calls(table, options)
    unguarded = cache(lambda text: _GUARD.sub("", text))
    columns = [cells.map(unguarded) for cells in table.columns]
    return replace(table, header=tuple(map(unguarded, table.header)), columns=columns)


def as_numbers(texts: Iterable[str]) -> np.ndarray:
    """NaN for a text that is none."""
    return np.array([number(text, ".") for text in texts])


def _has_two_numbers(text: str) -> bool:
    return len(set(calls.numbers(text))) > 1


def _share_nothing(samples: Cells, profiles: Cells) -> bool:
    """Whether they share no word and no allele's size. Bases and measurements may well not."""
    words = (t for t in samples.texts if calls.form(t) != "letters" and not is_number(t))
    theirs = {part for text in words for part in text.split("/")}
    ours = {part for text in profiles.texts for part in text.split("/")}
    return bool(theirs and ours) and theirs.isdisjoint(ours)


def _plain(text: str, mark: str) -> str:
    """A number or a minus in its one spelling. A haploid 1 is 1/1 in a VCF."""
    text = text.replace("−", "-")
    if is_number(text):
        found = (number(text, each) for each in (mark, "."))
        return next((as_text(value) for value in found if not math.isnan(value)), text)
    return alleles.pop() if len(alleles := set(calls.numbers(text))) == 1 else text
