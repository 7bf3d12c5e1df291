import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.evaluation.splitters import Split
from mqsrun.study.estimators.encoding import StudyData, encoded_inputs, make_inputs
from mqsrun.trees.schema import encode, learn_schema


@given(st.integers(0, 1000))
def test_a_split_is_encoded_as_its_own_tables_would_be(seed):
    rng = np.random.default_rng(seed)

    def cells(values, ordered=False):
        return pd.Categorical.from_codes(rng.integers(-1, len(values), 8), values, ordered)

    X = pd.DataFrame(
        {
            "nominal": cells(list("abcd")),
            "declared": cells(list("dcba")),
            "ordered": cells(list("badc"), ordered=True),
            "spellings": cells(["0", "1", "1.0", "True"]),
            "many": cells([f"v{number}" for number in range(128)]),
            "numeric": rng.choice([0.5, 2, np.nan], 8),
        }
    )
    data = StudyData("key", X, np.array(list("ab") * 4, dtype=object), frozenset({"declared"}))
    split = Split(*np.split(rng.permutation(8), [3, 5]))
    tables, coded = make_inputs(data, split, "none", None), encoded_inputs(data, split)
    schema, codes = learn_schema(tables.learning)
    assert coded.learning.schema == coded.holdout.schema == schema
    np.testing.assert_array_equal(coded.learning.codes, codes)
    np.testing.assert_array_equal(coded.holdout.codes, encode(schema, tables.holdout))
