import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from mqsrun.learners import pcg

random = njit(pcg.random)


@given(seed=st.integers(0, 2**32), stride=st.integers(1, 300))
def test_a_stream_gives_numpys_numbers(seed, stride):
    rng = np.random.default_rng(seed)
    stream = pcg.stream_of(rng, stride)
    expected = rng.random(100 * stride)[stride - 1 :: stride]
    assert [random(stream) for _ in range(100)] == expected.tolist()
