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
