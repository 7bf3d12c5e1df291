"""New samples in the terms of some profiles or of a key, so that equal cells mean the same."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from mqsrun.datasets.genotypes import calls, coding, no_results
from mqsrun.datasets.genotypes.states import gapped, is_absent, meaning, read_calls
from mqsrun.datasets.genotypes.survey import Columns
from mqsrun.datasets.genotypes.table import fixed_of, tally
from mqsrun.datasets.messages import option, quoted, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.panels.account import tallied
from mqsrun.panels.markers import is_continuous, states_of
from mqsrun.phrases import counted, listed
from mqsrun.schema.cells import Cells
from mqsrun.schema.number import is_number, number
from mqsrun.trees.schema import as_text

_OTHER_STRAND = str.maketrans("ACGT", "TGCA")
_SEVERAL = 3  # samples


class Reference:
    """The known states of some markers. Samples are read by their coding, and decide nothing."""

    def __init__(self, source: str, known: Columns, options: ReadOptions) -> None:
        """`options` are those of the samples. What they say about calls holds for both."""
        self._source, self._options, found = source, options, None
        own = options.model_copy(update={"alleles": None, "missing": None})
        if options.genotypes is not False:
            with suppress(InputError):  # then the cells are compared as they are written
                found = read_calls(source, known, own, gapped(known, not options.genotypes))
        self._notations = found.notations if found else {}
        self.states = {
            n: c.map(lambda t: None if is_absent(t, own) else t) for n, c in known.items()
        }
        self.states |= found.states if found else {}
        self._texts = {text for cells in self.states.values() for text in cells.texts}
        in_bases = any(isinstance(each, calls.Letters) for each in self._notations.values())
        self.reading = options.model_copy(update={"bases": in_bases})  # for the file of samples

    def read(self, table: Table, columns: Mapping[str, int]) -> dict[str, Cells]:
        """The states of those markers that can be compared, from these columns of the samples."""
        source, mark = table.source, table.hints.decimal or table.hints.evident_decimal or "."
        samples = {name: table.columns[column] for name, column in columns.items()}
        self._refuse_other_calls(source, samples)
        states, lost = {}, Counter[str]()
        for name, cells in samples.items():
            state = self._meaning(name, mark)
            states[name] = cells.map(state)
            lost.update({text: n for text, n in cells.counts().items() if not state(text)})
        if lost := Counter({t: n for t, n in lost.items() if not is_absent(t, self._options)}):
            warn(f"{source}: read as no result: {tallied(lost)}")
        for name in self._on_other_strand(source, states):
            del states[name]
        are_numbered = not self.reading.bases and not self._texts.isdisjoint(["0/0", "0/1"])
        if fixed_of(table) and are_numbered and self._options.bases is not False:
            warn(  # no error, as the files of release 0.3.0 have nothing else
                f"{self._source} has allele numbers, which fit {source} only if it has the same "
                "REF and ALT. Save it again with `panel`, which keeps the bases"
            )
        self._check_overlap(source, states)
        return states

    def refuse_plain_text(self) -> None:
        """Profiles do not say how `panel` compared cells such as 1/3 or 0.25, so the user must."""
        if self._notations or self._options.genotypes is not None:
            return
        for name, cells in self.states.items():
            plain = {text for text in cells.texts if "/" not in text}
            if mixed := [t for t in cells.texts if "/" in t and states_of(t, "/") & plain]:
                advice = f"If the slash in {quoted(mixed[0])} means 'or', use {option(either='/')}"
            elif all(map(is_number, cells.texts)) and is_continuous(
                np.array([number(text, ".") for text in cells.texts])
            ):
                advice = f"If it has measurements, use {option('min_difference')}"
            else:
                continue
            raise InputError(
                f"{self._source}: column {name!r} can be compared in two ways. {advice}. To "
                f"compare the cells as they are written, use {option(genotypes=False)}"
            )

    def _check_overlap(self, source: str, samples: Columns) -> None:
        """A new variety may have states of its own, but hardly all of several samples."""
        foreign = [
            name
            for name, cells in samples.items()
            if _differ(cells, self.states[name])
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

    def _meaning(self, name: str, mark: str) -> Callable[[str], str | None]:
        """Letter case and a number's spelling do not count, unless they tell two states apart."""
        if name in self._notations:
            return meaning(self._notations[name], self._options)
        known = self.states[name].texts
        spelling = {_folded(text, "."): text for text in known}

        def state(text: str) -> str | None:
            if is_absent(text, self._options) or self._is_code(text):
                return None
            if len(spelling) < len(known) or text in known:
                return text
            return spelling.get(key := _folded(text, mark), key if is_number(text) else text)

        return state

    def _is_code(self, text: str) -> bool:
        """Whether it is a usual code for no result, and no known state."""
        if text in self._texts or text in self._options.value:
            return False
        return text in no_results.among_states({text, *self._texts})

    def _refuse_other_calls(self, source: str, samples: Columns) -> None:
        ours = tally(self.states[name] for name in samples if name in self._notations)
        del ours[""]
        theirs, strays = Counter[str](), Counter[str]()
        for name in samples.keys() & self._notations.keys():
            notation = self._notations[name]
            for text, count in samples[name].counts().items():
                is_dosage = isinstance(notation, calls.Indices) and calls.is_dosage(text)
                if calls.form(text) and not is_absent(text, self._options):
                    (theirs if notation.state(text) and not is_dosage else strays)[text] += count
        if theirs:
            strays = Counter({t: n for t, n in strays.items() if not no_results.among_calls(t)})
        if any(map(calls.numbers, theirs)) and coding.are_large(ours) != coding.are_large(theirs):
            strays = theirs
        if 3 * strays.total() > theirs.total():
            advice = ". For profiles from a VCF or DArT file, save them again with `panel`"
            advice *= "0/0" in ours
            raise InputError(
                f"{source} has calls such as {quoted(strays.most_common(1)[0][0])}, and "
                f"{self._source} has calls such as {quoted(ours.most_common(1)[0][0])}. They "
                f"cannot be compared, as neither says which allele is which{advice}"
            )
        if (
            self._texts <= {"-1", "0", "1"}
            and "-1" in self._texts
            and "2" in tally(samples.values())
        ):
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


def _differ(samples: Cells, profiles: Cells) -> bool:
    """Whether they share no word and no allele's size. Bases and measurements may well not."""
    words = [
        text for text in samples.texts if calls.form(text) != "letters" and not is_number(text)
    ]
    theirs, ours = (
        {part for t in texts for part in t.split("/")} for texts in (words, profiles.texts)
    )
    return bool(theirs and ours) and theirs.isdisjoint(ours)


def _folded(text: str, mark: str) -> str:
    if is_number(text):
        found = (number(text, each) for each in (mark, "."))
        return next((as_text(value) for value in found if not math.isnan(value)), text)
    alleles = set(calls.numbers(text))  # a haploid 1 is 1/1 in a VCF
    return alleles.pop() if len(alleles) == 1 else text.casefold()
