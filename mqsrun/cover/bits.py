"""Sets of columns, rows or clauses as arrays of 64-bit words.

Kernels visit a word's bits by reading `lowest_bit(word)` and clearing it with `word &= word - ONE`.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic

from mqsrun.compiled import in_place_kernel

Words: TypeAlias = np.ndarray  # one set, or a row for each of several

# In compiled code a plain 1 would turn an unsigned word into a signed one.
ZERO, ONE = np.uint64(0), np.uint64(1)


def pack(flags: np.ndarray) -> Words:
    """Words whose bits are the last axis of `flags`."""
    width = flags.shape[-1]
    octets = np.zeros((*flags.shape[:-1], 8 * -(-width // 64)), dtype=np.uint8)
    octets[..., : -(-width // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return octets.view(np.uint64)


def unpack(words: Words, width: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=width, bitorder="little").view(bool)


def transpose(words: Words, width: int) -> Words:
    """The transpose of a matrix of bits that has `width` columns."""
    transposed = np.zeros((width, -(-len(words) // 64)), dtype=np.uint64)
    _transpose(words, transposed)
    return transposed


@in_place_kernel
def _transpose(words: Words, transposed: Words) -> None:
    for word in range(words.shape[1]):
        for row in range(len(words)):
            rest = words[row, word]
            while rest:
                transposed[64 * word + lowest_bit(rest), row >> 6] |= ONE << np.uint64(row & 63)
                rest &= rest - ONE


def sizes(words: Words) -> np.ndarray:
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int64)


# Two processor instructions that numba has no name for. They can be called from kernels only.


@intrinsic
def _population(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@intrinsic
def _trailing_zeros(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.cttz(
        words[0], context.get_constant(types.boolean, False)
    )


count_bits: Any = _population
lowest_bit: Any = _trailing_zeros
