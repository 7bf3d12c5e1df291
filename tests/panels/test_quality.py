from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun import InputError, InputWarning, minimum_panel
from tests.panels import plain_panel as plain
from tests.panels.tables import frame, seeds

# For each notation, a cell and its alleles.
NOTATIONS = [
    {"AA": "AA", "AG": "AG", "GG": "GG", "CG": "CG"},
    {"0": "aa", "1": "ab", "2": "bb"},
    {"-1": "aa", "0": "ab", "1": "bb"},
    {"0": "aaaa", "1": "aaab", "2": "aabb", "3": "abbb", "4": "bbbb"},
    {"120/120": "aa", "120/124": "ab", "124/130": "bc", "130/130": "cc"},
]


def measures(cells, notation):
    calls = [notation[cell] for cell in cells if cell is not None]
    copies = Counter("".join(calls))
    return (
        Fraction(len(calls), len(cells)),
        1 - Fraction(max(copies.values()), copies.total()),
        Fraction(sum(len(set(call)) > 1 for call in calls), len(calls)),
    )


@pytest.mark.filterwarnings("ignore::mqsrun.InputWarning")
@given(
    seeds,
    st.sampled_from(NOTATIONS),
    st.tuples(*map(st.sampled_from, (["0", "0.8"], ["0", "0.3"], ["1", "0.5"]))),
    st.integers(1, 2),
)
def test_the_panel_is_the_best_of_the_markers_that_pass(seed, notation, limits, redundancy):
    rows = np.random.default_rng(seed).choice([*notation, None], (10, 6)).tolist()
    for row, cell in zip(rows, notation, strict=False):
        row[0] = cell  # so that the table shows its ploidy
    rows[-1] = [next(iter(notation))] * 6
    options = dict(zip(("min_call_rate", "min_maf", "max_heterozygosity"), limits, strict=True))
    found = minimum_panel(
        frame(rows),
        genotypes=True,
        require=["0"],
        redundancy=redundancy,
        tolerance=1,
        **{key: float(limit) for key, limit in options.items()},
    )
    measured = [measures(cells, notation) for cells in zip(*rows, strict=True)]
    left = set(range(6))
    for index, (key, limit) in enumerate(options.items()):
        sign = 1 if key.startswith("min") else -1
        failing = {c for c in left - {0} if sign * measured[c][index] < sign * Fraction(limit)}
        assert found.filtered[key] == len(failing)
        left -= failing
    states = [[notation.get(cell) for cell in row] for row in rows]
    pairs = {pair: c & left for pair, c in plain.separating(states, range(10)).items()}
    pairs = plain.without_waived(pairs, 1)
    assert plain.unresolved(pairs, list(map(int, found.columns)), redundancy) == []
    assert (0, found.cost) == plain.best_score(pairs, dict.fromkeys(left, 1), redundancy, [0])
    assert {int(b.column) for b in found.backups.values() if b.column} <= left
    for name, marker in found.markers.items():
        assert int(name) in left
        own = marker.call_rate, marker.maf, marker.heterozygosity
        assert own == pytest.approx(measured[int(name)])


TABLE = pd.DataFrame({"a": ["AA", "AG", "GG", None], "b": ["CC", "CC", "TT", "TT"]})


@pytest.mark.parametrize("naming", ["require", "check"])
def test_a_named_marker_stays_with_a_warning(naming):
    with pytest.warns(InputWarning, match="`min_call_rate` would remove a, but"):
        found = minimum_panel(TABLE, min_call_rate=0.9, **{naming: ["a", "b"]})
    assert (set(found.columns), found.filtered) == ({"a", "b"}, {"min_call_rate": 0})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_maf": 0.1, "genotypes": False}, "`min_maf` needs genotypes.*`genotypes`"),
        ({"max_heterozygosity": 0, "genotypes": False}, "`max_heterozygosity` needs genotypes"),
        ({"min_call_rate": 90}, "`min_call_rate` cannot be 90"),
        ({"min_maf": 0.6, "genotypes": True}, "leaves no column: the best has 0.5,"),
    ],
)
def test_a_bad_filter_is_explained(options, cause):
    with pytest.raises(InputError, match=cause):
        minimum_panel(TABLE, **options)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("cells", [["AG", "g:a", "TT", "NN"], [1, 1.0, 2, -1]])
def test_genotypes_in_any_spelling(cells, dtype):
    with pytest.warns(InputWarning, match=rf"no result: '{cells[-1]}' \(1\)"):
        found = minimum_panel(pd.DataFrame({"m": cells}, list("abcd"), dtype=dtype), genotypes=True)
    assert sorted(map("".join, found.inseparable)) == ["ab", "ad", "bd", "cd"]


def test_a_panel_that_is_much_worse_than_its_table_draws_a_warning():
    inbred = {f"m{n}": ["AA", "AA", "GG"] if n % 2 else ["AA", "GG", "GG"] for n in range(9)}
    X = pd.DataFrame(inbred | {"faulty": ["AA", "AG", "GG"]})
    with pytest.warns(
        InputWarning, match=r"33\.3% of the panel's calls are heterozygous, .* 3\.3%"
    ):
        assert minimum_panel(X, genotypes=True).columns == ("faulty",)
    assert minimum_panel(X, genotypes=True, max_heterozygosity=0.05).size == 2
