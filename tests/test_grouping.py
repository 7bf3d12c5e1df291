import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.grouping import first_rows, group_rows


@given(st.lists(st.tuples(*[st.sampled_from([0.0, -0.0, 1.0, None])] * 3), min_size=1))
def test_equal_rows_share_a_number_in_order_of_appearance(rows):
    distinct = list(dict.fromkeys(rows))
    groups = group_rows(np.array(rows, dtype=float).T, len(rows))
    assert groups.tolist() == [distinct.index(row) for row in rows]
    assert first_rows(groups).tolist() == [rows.index(row) for row in distinct]
