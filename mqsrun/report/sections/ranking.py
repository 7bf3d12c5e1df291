"""The tests over data sets, in words and tables."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from math import isclose, isfinite

from mqsrun.evaluation.statistics import Analysis
from mqsrun.phrases import counted, grouped, listed
from mqsrun.report.document import Block, Entry, Section, Table, number, p_clause, p_number

_MAX_PAIRS_SHOWN = 28


def finding(analysis: Analysis) -> str:
    """Who leads, and whether the tests bear that out."""
    ranks = analysis.mean_ranks
    if (
        len(ranks) > 1
        and isclose(ranks[0], ranks[-1])
        and not any(map(isfinite, analysis.mean_scores))
    ):
        return f"Every method timed out, and none ranks ahead for {analysis.metric.name}."
    sentences = [_standing(analysis), *_left_out(analysis), *_evidence(analysis)]
    return " ".join(sentences)


def short_findings(analyses: Iterable[Analysis]) -> Iterator[str]:
    """For the metrics after the first: who leads, and the test over all methods."""
    for analysis in analyses:
        if any(map(isfinite, analysis.mean_scores)):
            evidence = [] if analysis.p_value is None else list(_evidence(analysis))
            test = evidence[:1] if analysis.friedman else evidence  # Wilcoxon's may lack power
            yield " ".join([_standing(analysis), *_left_out(analysis), *test])


def section(analyses: Mapping[str, Analysis], overview: str, drawn: Container[str]) -> Section:
    """The first analysis is the main one, and those named in `drawn` get a diagram.

    The files of an analysis are named after its key, and those about all of them after `overview`.
    """
    tested = {name: analysis for name, analysis in analyses.items() if analysis.p_value is not None}
    blocks: list[Block] = [
        _ranks([analysis for analysis in analyses.values() if analysis.pairs], f"{overview}-ranks"),
        _friedman(list(tested.values()), f"{overview}-friedman"),
        *(
            _diagram(analysis, f"{name}-critical-difference")
            for name, analysis in tested.items()
            if analysis.friedman and name in drawn
        ),
        *(
            _pairwise_tests(analysis, f"{name}-pairs", detail=index > 0)
            for index, (name, analysis) in enumerate(tested.items())
        ),
    ]
    return Section("Tests over the data sets", blocks)


def _diagram(analysis: Analysis, name: str) -> Block:
    from mqsrun.report.figures.ranks import critical_difference  # Matplotlib is slow to import

    return critical_difference(analysis, name, _lack_of_power(analysis) if analysis.control else ())


def _standing(analysis: Analysis) -> str:
    metric, methods, datasets = analysis.metric, analysis.methods, analysis.datasets
    if not methods:
        return f"No data set has the {metric.name} of every method, so nothing is ranked."
    means = [f"{mean:.{metric.digits}f}" if isfinite(mean) else "" for mean in analysis.mean_scores]
    where = f"On {datasets[0]}" if len(datasets) == 1 else f"Over {len(datasets)} data sets"
    if len(methods) == 1 and not means[0]:
        return f"{where}, {methods[0]} timed out, so it has no mean {metric.name}."
    if len(methods) == 1:
        return f"{where}, the mean {metric.name} of {methods[0]} is {means[0]}."
    best, worst = analysis.mean_ranks[0], analysis.mean_ranks[-1]
    if isclose(best, worst):
        return f"{where}, all methods have the same rank for {metric.name}."

    def standing(rank: float) -> str:
        indices = [index for index, own in enumerate(analysis.mean_ranks) if isclose(own, rank)]
        if len(datasets) == 1:
            return f"{listed(methods[i] for i in indices)} ({means[indices[0]] or 'timed out'})"
        notes = {i: f"mean {means[i]}" if means[i] else "timed out" for i in indices}
        return listed((f"{methods[i]} ({notes[i]}, rank {rank:.2f})" for i in indices), most=4)

    direction = " (lower is better)" if metric.lower_is_better else ""
    verb = "rank" if isclose(analysis.mean_ranks[1], best) else "ranks"
    return (
        f"{where}, {standing(best)} {verb} first for {metric.name}{direction}, and "
        f"{standing(worst)} last."
    )


def _evidence(analysis: Analysis) -> Iterator[str]:
    alpha, p = analysis.alpha, analysis.p_value
    if p is None:
        if analysis.pairs:
            yield "There are too few data sets for a significance test."
        elif len(analysis.methods) > 1:
            yield "A significance test over data sets needs more than one data set."
        return
    test = "Friedman's test" if analysis.friedman else "Wilcoxon's test"
    outcome = "finds a difference" if p < alpha else "finds no difference"
    yield f"{test} {outcome} at α = {alpha:g} ({p_clause(p)})."
    if analysis.friedman and p < alpha:  # the tests of pairs count only after this one
        yield _post_hoc(analysis)
    if analysis.post_hoc != "nemenyi":
        yield from _lack_of_power(analysis)


def _post_hoc(analysis: Analysis) -> str:
    test = "Nemenyi's test"
    if analysis.control:
        test = (
            f"Wilcoxon's test, with Holm's correction over the {len(analysis.pairs)} comparisons "
            f"with {analysis.control},"
        )
    return f"{test} puts {_ahead(analysis.separated)}."


def _lack_of_power(analysis: Analysis) -> Iterator[str]:
    """Warn where Wilcoxon's test would find nothing even for a method that never loses."""
    alpha, pairs, datasets = analysis.alpha, analysis.pairs, len(analysis.datasets)
    untied = max(pair.wins + pair.losses for pair in pairs)
    least_p = 2 * 0.5**untied
    if 2 * 0.5**datasets >= alpha:
        yield "There are too few data sets for Wilcoxon's test to find even a large difference."
    elif least_p >= alpha:
        yield (
            f"Wilcoxon's test ignores ties, which leaves {counted(untied, 'data set')}. That is "
            "too few to find even a large difference."
        )
    elif len(pairs) * least_p >= alpha:
        yield (
            f"With Holm's correction over {len(pairs)} pairs, Wilcoxon's test cannot find even a "
            f"large difference on {datasets} data sets."
        )
        if not analysis.control and (len(analysis.methods) - 1) * least_p < alpha:
            yield f"It could with a control, which leaves only {len(analysis.methods) - 1} pairs."


def _ahead(pairs: Sequence[tuple[str, str]]) -> str:
    behind = grouped(pairs)
    if len(behind) > 4:
        return f"one method ahead of the other in {len(pairs)} pairs"
    leads = "; ".join(f"{better} ahead of {listed(worse, 5)}" for better, worse in behind.items())
    return leads or "no method ahead of another"


def _left_out(analysis: Analysis) -> Iterator[str]:
    if analysis.methods and (names := analysis.methods_left_out + analysis.datasets_left_out):
        yield f"These means and ranks leave out {listed(names)}, because some scores are missing."


def _ranks(analyses: Sequence[Analysis], name: str) -> Table:
    methods = dict.fromkeys(method for analysis in analyses for method in analysis.methods)
    columns = [
        {
            method: number(rank, 2)._replace(best=isclose(rank, analysis.mean_ranks[0]))
            for method, rank in zip(analysis.methods, analysis.mean_ranks, strict=True)
        }
        for analysis in analyses
    ]
    lacking = grouped((listed(each.methods_left_out), each.metric.name) for each in analyses)
    gaps = (
        f" The ranks for {listed(metrics)} leave out {names}, for lack of values."
        for names, metrics in lacking.items()
        if names
    )
    return Table(
        name,
        "Mean ranks over the data sets, where 1 is first." + "".join(gaps),
        ["method", *(analysis.metric.name for analysis in analyses)],
        [[method, *(column.get(method) for column in columns)] for method in methods],
    )


def _friedman(analyses: Sequence[Analysis], name: str) -> Table:
    rows: list[list[Entry]] = []
    caption = (
        "Friedman's test, corrected for ties; Iman and Davenport's less cautious F; and Nemenyi's "
        "critical difference (CD) of mean ranks."
    )
    for analysis in analyses:
        if (test := analysis.friedman) and analysis.critical_difference:
            row: list[Entry] = [analysis.metric.name]
            row += [number(len(analysis.datasets)), number(len(analysis.methods))]
            row += [number(test.chi_square, 3), p_number(test.p)]
            row += [None if test.f is None else number(test.f, 3)]
            row += [None if test.f_p is None else p_number(test.f_p)]
            rows.append([*row, number(analysis.critical_difference, 3)])
    if any(None in row for row in rows):
        caption += " F has no finite value where all data sets order the methods alike."
    header = ["measure", "data sets", "methods", "chi-square", "p", "F", "p of F", "CD"]
    return Table(name, caption, header, rows)


def _pairwise_tests(analysis: Analysis, name: str, detail: bool) -> Table:
    rows: list[list[Entry]] = [
        [
            pair.better,
            pair.worse,
            *map(number, (pair.wins, pair.ties, pair.losses)),
            *map(p_number, (pair.wilcoxon_p, pair.holm_p, pair.nemenyi_p)),
        ]
        for pair in analysis.pairs
    ]
    header = ["method", "against", "wins", "ties", "losses", "Wilcoxon p", "Holm p", "Nemenyi p"]
    kept = len(header) if analysis.friedman else -2  # one pair needs no correction
    which = (
        f"Each comparison with {analysis.control}" if analysis.control else "Each pair of methods"
    )
    caption = f"{which} for {analysis.metric.name}; wins count data sets."
    if analysis.friedman and analysis.friedman.p >= analysis.alpha:
        caption += " Friedman's test finds no difference, so a small p here is not evidence of one."
    if analysis.post_hoc == "nemenyi":
        caption = " ".join([caption, *_lack_of_power(analysis)])
    if left_out := listed(analysis.methods_left_out):
        caption += f" Left out for lack of values: {left_out}."
    rows = [row[:kept] for row in rows]
    return Table(name, caption, header[:kept], rows, 2, detail or len(rows) > _MAX_PAIRS_SHOWN)
