"""The clauses that a solve has met so far."""

from functools import cached_property

import numpy as np

from mqsrun.cover.bits import pack, sizes, transpose


class Clauses:
    """Sets of columns, shortest first. Every cover hits each of them.

    So the smallest set that hits these clauses gives a lower bound, however few they are.
    """

    def __init__(self, words: np.ndarray, n_columns: int) -> None:
        self.words = words  # clauses × words of columns
        self.n_columns = n_columns

    def __len__(self) -> int:
        return len(self.words)

    def plus(self, more: "Clauses") -> "Clauses":
        words = np.concatenate([self.words, more.words])
        return Clauses(words[np.argsort(sizes(words), kind="stable")], self.n_columns)

    @cached_property
    def hits(self) -> np.ndarray:
        """Columns × words of the clauses that each one hits."""
        return transpose(self.words, self.n_columns)

    @cached_property
    def all_bits(self) -> np.ndarray:
        """The words with a bit for each clause."""
        return pack(np.ones(len(self), dtype=bool))

    @property
    def shortest(self) -> int:
        return int(sizes(self.words[:1]).sum())

    @property
    def steps(self) -> int:
        """The work of setting these clauses up for a search."""
        return 30_000 + 20 * self.words.size
