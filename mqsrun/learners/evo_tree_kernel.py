"""EVO-Tree's inner loops: making, crossing and scoring trees.

A tree is an array of nodes in preorder. A test asks `x > threshold`, and is followed by its yes
side and then its no side. A node's `value` is an index into `Domains.values`: for a test, the
largest value of its column that is at most the threshold, and for a leaf, its class.
"""

from typing import NamedTuple

import numpy as np

from mqsrun.compiled import in_place_kernel, inlined, subroutine
from mqsrun.cover.bits import count_bits
from mqsrun.learners import pcg

NODE = np.dtype([("threshold", "f8"), ("value", "u4"), ("is_test", "i4")], align=True)
# A tree of the population, whose nodes are `pool[start:end]`.
MEMBER = np.dtype([("fitness", "f8"), ("start", "i8"), ("end", "i8"), ("levels", "i8")], align=True)
_MEMBER_WORDS = MEMBER.itemsize // 8
_NONE, _ALL = np.uint64(0), ~np.uint64(0)


class Domains(NamedTuple):
    """What a node can hold. Column c has the sorted `values[starts[c] : starts[c + 1]]`.

    The class is the last column.
    """

    values: np.ndarray
    starts: np.ndarray
    column_of: np.ndarray  # for each value
    testable: np.ndarray  # the attributes that have any value


class BitTable(NamedTuple):
    """The rows as bits, so that one word answers a question for 64 rows.

    A plane holds one binary digit of every row's rank among the values of a column. Column c has
    `planes[starts[c] : starts[c + 1]]`, lowest digit first. A mask for each value is quicker to
    use, but all the masks may not fit in memory. So they are made from the planes, and cached.
    """

    n_rows: int
    planes: np.ndarray
    starts: np.ndarray
    masks: np.ndarray  # the cache, whose length is a power of two
    cached_values: np.ndarray  # the value that each mask is for


class Problem(NamedTuple):
    domains: Domains
    table: BitTable
    height_penalty: float


class Population(NamedTuple):
    members: np.ndarray  # the fittest first, and the older on a tie
    pool: np.ndarray  # the nodes of all the trees, so that making a child allocates nothing
    used: np.ndarray  # one number: the end of the part of the pool that is in use
    # Two stacks for scoring a tree, with an entry for each of its levels.
    mask_stack: np.ndarray
    level_stack: np.ndarray


@in_place_kernel
def plant(
    population: Population,
    problem: Problem,
    count: int,
    split: float,
    max_levels: int,
    stream: np.ndarray,
) -> int:
    """Add random trees, in which a node is a test with probability `split`.

    Returns their number, which is less than `count` if the population needs more room.
    """
    for planted in range(count):
        state, free = (stream[0], stream[1]), population.pool[population.used[0] :]
        size = _draw_shape(free, split, max_levels, population.level_stack, stream)
        if not size:
            stream[0], stream[1] = state
            return planted
        for index in range(size):
            _redraw(free[index], problem.domains, stream)
        _offer(population, free[:size], problem)
    return count


@in_place_kernel
def evolve(
    population: Population,
    problem: Problem,
    parents: np.ndarray,
    tournament: int,
    mutation: float,
    stream: np.ndarray,
    best: np.ndarray,
) -> int:
    """Breed a generation for each entry of `best`, which receives its best fitness.

    Returns their number, which is less if the population needs more room. `parents` is scratch.
    """
    members, pool, used = population.members, population.pool, population.used
    for generation in range(len(best)):
        state, n_nodes, levels = (stream[0], stream[1]), 0, 0
        for index in range(len(parents)):
            parents[index] = parent = members[_tournament(members, tournament, stream)]
            n_nodes, levels = n_nodes + parent.end - parent.start, max(levels, parent.levels)
        if used[0] + n_nodes > len(pool) or 2 * levels > len(population.level_stack):
            stream[0], stream[1] = state
            return generation
        for pair in range(0, len(parents), 2):
            a = pool[parents[pair].start : parents[pair].end]
            b = pool[parents[pair + 1].start : parents[pair + 1].end]
            _breed(population, a, b, mutation, problem, stream)
        best[generation] = members[0].fitness
    return len(best)


@in_place_kernel
def move_trees(old: Population, new: Population) -> None:
    """Copy the members' nodes to a new pool, and so leave those of the dead trees behind."""
    for index in range(len(old.members)):
        member, start = old.members[index], new.used[0]
        new.used[0] = _append(new.pool, start, old.pool[member.start : member.end])
        member.start, member.end = start, new.used[0]


@inlined
def _breed(
    population: Population,
    a: np.ndarray,
    b: np.ndarray,
    mutation: float,
    problem: Problem,
    stream: np.ndarray,
) -> None:
    """Two parents exchange a subtree, with the two quirks of the authors' program."""
    # Of the 2L − 1 nodes of a tree with L leaves, only the first L can be cut.
    cut_a, cut_b = _draw(len(a) // 2 + 1, stream), _draw(len(b) // 2 + 1, stream)
    # A first parent that is cut at its root replaces all of the second, and so is copied.
    for tree, cut, donor, root in ((a, cut_a, b, cut_b), (b, cut_b if cut_a else 0, a, cut_a)):
        free = population.pool[population.used[0] :]
        size = _graft(free, tree, cut, donor, root)
        for index in range(size):
            if pcg.random(stream) < mutation:
                _redraw(free[index], problem.domains, stream)
        _offer(population, free[:size], problem)


@inlined
def _draw_shape(
    nodes: np.ndarray, split: float, max_levels: int, pending: np.ndarray, stream: np.ndarray
) -> int:
    """Decide which nodes are tests. Returns the tree's size, or 0 if it does not fit in `nodes`."""
    pending[0], top = 1, 0  # a stack of the levels of the nodes still to come
    for index in range(len(nodes)):
        level = pending[top]
        nodes[index].is_test = level < max_levels and pcg.random(stream) < split
        pending[top] = pending[top + 1] = level + 1
        top += 2 * nodes[index].is_test - 1
        if top < 0:
            return index + 1
    return 0


@inlined
def _draw(bound: int, stream: np.ndarray) -> int:
    return int(pcg.random(stream) * bound)


@inlined
def _redraw(node: np.record, domains: Domains, stream: np.ndarray) -> None:
    """Give a leaf a random class, or a test a random column and threshold."""
    values, starts = domains.values, domains.starts
    if not node.is_test:
        node.value = starts[-2] + _draw(starts[-1] - starts[-2], stream)
        return
    column = domains.testable[_draw(len(domains.testable), stream)]
    first, count = starts[column], starts[column + 1] - starts[column]
    low, high, share = values[first], values[first + count - 1], pcg.random(stream)
    node.threshold = threshold = min(max(low * (1 - share) + high * share, low), high)
    while count > 1:  # binary search
        half = count // 2
        first += half * (values[first + half] <= threshold)
        count -= half
    node.value = first


@inlined
def _tournament(members: np.ndarray, size: int, stream: np.ndarray) -> int:
    winner, best = 0, np.inf
    for _ in range(size):
        entrant = _draw(len(members), stream)
        winner = entrant if members[entrant].fitness < best else winner
        best = min(best, members[entrant].fitness)
    return winner


@inlined
def _graft(child: np.ndarray, tree: np.ndarray, cut: int, donor: np.ndarray, root: int) -> int:
    """Copy `tree` with the donor's subtree at `root` in place of its own; return the size."""
    size = 0
    for piece in (
        tree[:cut],
        donor[root : _subtree_end(donor, root)],
        tree[_subtree_end(tree, cut) :],
    ):
        size = _append(child, size, piece)
    return size


@inlined
def _append(nodes: np.ndarray, end: int, more: np.ndarray) -> int:
    rest = nodes[end:]
    for index in range(len(more)):
        rest[index] = more[index]
    return end + len(more)


@inlined
def _subtree_end(tree: np.ndarray, index: int) -> int:
    unread = 1
    while unread:
        unread += 2 * tree[index].is_test - 1
        index += 1
    return index


@inlined
def _offer(population: Population, tree: np.ndarray, problem: Problem) -> None:
    """Let a tree at the start of the free pool replace the worst member, if it is fitter."""
    members, used = population.members, population.used
    errors, levels = _score(tree, problem, population.mask_stack, population.level_stack)
    fitness = errors / problem.table.n_rows + problem.height_penalty * levels
    if fitness >= members[-1].fitness:
        return
    rank, count = 0, len(members)
    while count > 1:  # binary search
        half = count // 2
        rank += half * (members[rank + half - 1].fitness <= fitness)
        count -= half
    words, width = members[rank:].view(np.int64), _MEMBER_WORDS
    for index in range(len(words) - width - 1, -1, -1):  # so written, it becomes one block move
        words[np.uint64(index + width)] = words[np.uint64(index)]
    new = members[rank]
    new.fitness, new.start, new.end, new.levels = fitness, used[0], used[0] + len(tree), levels
    used[0] = new.end


@inlined
def _score(
    tree: np.ndarray, problem: Problem, correct: np.ndarray, levels: np.ndarray
) -> tuple[int, int]:
    """The tree's errors and levels.

    Read backwards, preorder is a stack program on masks of the rows that a subtree gets right. A
    leaf pushes the rows of its class, and a test replaces the masks of its two sides by one.
    """
    table, top = problem.table, 0
    for index in range(len(tree) - 1, -1, -1):
        value = tree[index].value
        entry = value & (len(table.masks) - 1)
        mask = table.masks[entry]
        if table.cached_values[entry] != value:
            table.cached_values[entry] = value
            _fill_mask(mask, tree[index], problem)
        if tree[index].is_test:
            top -= 1
            yes, no = correct[top], correct[top - 1]
            for word in range(len(mask)):
                no[word] = mask[word] & yes[word] | ~mask[word] & no[word]
            levels[top - 1] = 1 + max(levels[top], levels[top - 1])
        else:
            for word in range(len(mask)):
                correct[top, word] = mask[word]
            levels[top] = 1
            top += 1
    correct[0, -1] &= _ALL >> np.uint64(-table.n_rows % 64)  # the last word is padded
    errors = table.n_rows
    for word in range(correct.shape[1]):
        errors -= count_bits(correct[0, word])
    return errors, levels[0]


@subroutine
def _fill_mask(mask: np.ndarray, node: np.record, problem: Problem) -> None:
    """The rows above a test's threshold, or those of a leaf's class."""
    domains, table = problem.domains, problem.table
    column = domains.column_of[node.value]
    rank = node.value - domains.starts[column]
    for word in range(len(mask)):
        mask[word] = _NONE if node.is_test else _ALL
    for digit, plane in enumerate(range(table.starts[column], table.starts[column + 1])):
        own = _ALL if rank >> digit & 1 else _NONE
        for word in range(len(mask)):
            differs = table.planes[plane, word] ^ own
            mask[word] &= ~differs
            if node.is_test:  # a digit that differs overrules the lower ones
                mask[word] |= differs & ~own
