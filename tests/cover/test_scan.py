from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mqsrun.cover.budget import Budget
from mqsrun.cover.scan import Scanner
from mqsrun.panels.table import StateTable


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([2, 63, 64, 65, 130]), st.integers(1, 3), st.booleans())
def test_a_scan_equals_a_loop_over_the_pairs(seed, n_rows, redundancy, critical):
    rng = np.random.default_rng(seed)
    cells = rng.choice(np.array([1, 2, 4, 3, 255], dtype=np.uint8), (6, n_rows))
    y, copies = np.sort(rng.integers(rng.choice([2, 200]), size=n_rows)), rng.integers(1, 6, n_rows)
    table = StateTable(list(cells), np.arange(n_rows))
    scanner, rows = Scanner(table, y, Budget(1), redundancy, copies), cells.T.tolist()
    differ = {
        (a, b): [one & other == 0 for one, other in zip(rows[a], rows[b], strict=True)]
        for a, b in combinations(range(n_rows), 2)
        if y[a] != y[b]
    }
    counts = {pair: sum(flags[:5]) for pair, flags in differ.items()}
    expected = [
        (*pair, count < redundancy)
        for pair, count in counts.items()
        if count < redundancy + critical
    ]
    for limit in 10_000, 20:
        scan = scanner.scan(range(5), limit, critical=critical)
        listed = list(zip(scan.first, scan.second, scan.is_unmet, strict=True))
        stride = next(2**power for power in range(20) if len(expected[:: 2**power]) <= limit)
        assert (listed, scan.is_complete) == (expected[::stride], stride == 1)
        assert scan.n_unmet == sum(copies[a] * copies[b] for a, b, unmet in expected if unmet)
    flags = np.array([differ[a, b] for a, b, _ in listed], dtype=bool).reshape(-1, 6)
    weights = rng.integers(9, size=len(flags))
    assert np.array_equal(scanner.separated(range(6), scan.first, scan.second), flags.T)
    assert np.array_equal(table.gains(scan.first, scan.second, weights, Budget(1)), weights @ flags)
