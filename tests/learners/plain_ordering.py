"""The paper's Algorithm 1 as it is printed: the twin of the ordering kernel.

A row is a pair of its answers and its class. A tree is a class, or (query, no side, yes side).
"""


def build_tree(rows, order):
    classes = {label for _, label in rows}
    if len(classes) == 1:
        return classes.pop()
    for query in order:
        no = [row for row in rows if not row[0][query]]
        yes = [row for row in rows if row[0][query]]
        if no and yes:
            return query, build_tree(no, order), build_tree(yes, order)
    raise ValueError("the queries are no cover")


def classify(tree, answers):
    while isinstance(tree, tuple):
        query, no, yes = tree
        tree = yes if answers[query] else no
    return tree


def count_errors(train, tune, order):
    tree = build_tree(train, order)
    return sum(classify(tree, answers) != label for answers, label in tune)


def partially_mapped(mother, father, start, end):
    """Goldberg and Lingle's crossover, by following the mapping."""
    stretch = father[start:end]
    child = []
    for place, gene in enumerate(mother):
        if start <= place < end:
            gene = father[place]
        else:
            while gene in stretch:
                gene = mother[father.index(gene)]
        child.append(gene)
    return child


class PlainSearch:
    """Algorithm 2, which scores every child. It draws the same random numbers as the product."""

    def __init__(self, errors_of, seed):
        self.errors_of, self.state = errors_of, seed

    def draw(self, bound):
        """SplitMix64."""
        self.state = bits = (self.state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return (bits >> 32) * bound >> 32

    def two_positions(self, length):
        positions = list(range(length))
        return sorted([positions.pop(self.draw(length)), positions.pop(self.draw(length - 1))])

    def run(self, orders, iterations, tournament, mutation):
        """Breed `orders` in place, and return every order met."""
        met = list(orders)
        for _ in range(iterations):
            entrants = {}
            while len(entrants) < tournament:
                entrants.setdefault(self.draw(len(orders)))
            ranked = sorted(entrants, key=lambda member: self.errors_of(orders[member]))
            child, father = list(orders[ranked[0]]), orders[ranked[1]]
            if child != father:
                start, last = self.two_positions(len(child))
                child = partially_mapped(child, father, start, last + 1)
            if self.draw(2**31) < mutation * 2**31:
                one, other = self.two_positions(len(child))
                child[one], child[other] = child[other], child[one]
            orders[ranked[-1]] = child
            met.append(child)
        return met
