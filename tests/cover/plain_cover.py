"""Stage 1 by brute force, on lists of rows."""

from itertools import combinations


def is_cover(table, y, columns):
    class_of = {}
    return all(
        class_of.setdefault(tuple(row[column] for column in columns), label) == label
        for row, label in zip(table, y, strict=True)
    )


def minimum_covers(table, y):
    """All of them, from the first of any columns that split the rows alike or oppositely."""
    first = {}
    for place, column in enumerate(zip(*table, strict=True)):
        yes = frozenset(row for row, answer in enumerate(column) if answer)
        first.setdefault(frozenset({yes, frozenset(range(len(table))) - yes}), place)
    for size in range(len(first) + 1):
        sets = [one for one in combinations(first.values(), size) if is_cover(table, y, one)]
        if sets:
            return sets
    return []


def clauses(table, y):
    """For each pair of rows of different class, the columns in which they differ."""
    return [
        frozenset(place for place, (a, b) in enumerate(zip(one, other, strict=True)) if a != b)
        for (one, label), (other, other_label) in combinations(zip(table, y, strict=True), 2)
        if label != other_label
    ]


def swap(sets, start, swaps):
    """After so many swaps: whether all sets are hit, the queries (spare last), the weights."""
    chosen, weights, newest = list(start), [1] * len(sets), None

    def unhit(queries):
        return [place for place, one in enumerate(sets) if one.isdisjoint(queries)]

    def loss(place):
        return sum(weights[lost] for lost in unhit(chosen[:place] + chosen[place + 1 :]))

    for turn in range(1, swaps + 2):
        others = [place for place, query in enumerate(chosen) if query != newest]
        dropped = min(others, key=loss, default=-1)
        chosen[dropped], chosen[-1] = chosen[-1], chosen[dropped]
        missed = unhit(chosen[:-1])
        for place in missed:
            weights[place] += 1
        if turn <= swaps:
            offered = sorted(sets[missed[turn * 2654435761 // 4096 % len(missed)]] - {chosen[-1]})
            gains = {
                q: sum(weights[place] for place in missed if q in sets[place]) for q in offered
            }
            chosen[-1] = newest = max(gains, key=gains.get, default=chosen[-1])
    return not missed, chosen, weights


def every_answer(rows, *, equality, thresholds):
    """The answers to every query on rows of numbers. None is missing, and below every number."""
    columns = []
    for cells in zip(*rows, strict=True):
        columns.append([cell is None for cell in cells])
        for value in set(cells) - {None}:
            if equality:
                columns.append([cell == value for cell in cells])
            if thresholds:
                columns.append([cell is None or cell <= value for cell in cells])
    return list(zip(*columns, strict=True))


def distinct(rows, y, duplicates):
    labels = {}
    for row, label in zip(rows, y, strict=True):
        labels.setdefault(tuple(row), []).append(label)
    return {
        row: seen[0] if duplicates == "first" else max(seen, key=seen.count)
        for row, seen in labels.items()
    }
