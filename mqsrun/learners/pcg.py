"""NumPy's default random generator, PCG64, for use inside kernels.

It gives the same numbers as `Generator.random`. numba can call a `Generator`, but more slowly, and
cannot make one skip numbers. A 128-bit number is two words here, the high one first.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mqsrun.compiled import subroutine

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


def stream_of(rng: np.random.Generator, stride: int = 1) -> np.ndarray:
    """The generator's state, and the multiplier and increment that take it `stride` numbers on."""
    inner = rng.bit_generator.state["state"]
    multiplier = pow(_MULTIPLIER, stride, (_MULTIPLIER - 1) << 128)
    increment = (multiplier - 1) // (_MULTIPLIER - 1) * inner["inc"]  # a geometric series
    numbers = inner["state"], multiplier, increment
    return np.array([word for n in numbers for word in divmod(n % 2**128, 2**64)], np.uint64)


@subroutine
def random(stream: np.ndarray) -> float:
    """Advance the stream, and return a number from 0 up to 1."""
    high, low = stream[0], stream[1]
    high = high * stream[3] + low * stream[2] + _high_word_of_product(low, stream[3]) + stream[4]
    low = low * stream[3] + stream[5]
    high += np.uint64(low < stream[5])  # the carry
    stream[0], stream[1] = high, low
    bits, turn = high ^ low, high >> np.uint64(58)
    bits = bits >> turn | bits << (np.uint64(64) - turn & np.uint64(63))
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@intrinsic
def _high_product(_context: Any, _a: Any, _b: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, words: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(word, wide) for word in words))
        return builder.trunc(builder.lshr(product, wide(64)), words[0].type)

    return types.uint64(types.uint64, types.uint64), generate


_high_word_of_product: Any = _high_product
