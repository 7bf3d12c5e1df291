"""The tests over data sets, in words, tables and diagrams."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from math import isclose, isfinite

from mqsrun.evaluation.metrics import in_print
from mqsrun.evaluation.statistics import Analysis
from mqsrun.phrases import counted, grouped, listed
from mqsrun.report.document import Block, Figure, Number, Row, Section, Table, joined, number

_MAX_PAIRS_SHOWN = 28
_SMALLEST_P = 0.0001


def finding(analysis: Analysis) -> str:
    """Who leads, and whether the tests bear that out."""
    if _is_tied(analysis) and not any(map(isfinite, analysis.mean_scores)):
        return f"Every method timed out, and none ranks ahead for {analysis.metric.name}."
    return joined(standing(analysis), *_evidence(analysis))


def short_finding(analysis: Analysis) -> str:
    """For a metric after the first: who leads, if anyone, and the test over all methods."""
    if not any(map(isfinite, analysis.mean_scores)):
        return ""
    evidence = [] if analysis.p_value is None else list(_evidence(analysis))
    test = evidence[:1] if analysis.friedman else evidence  # Wilcoxon's may lack power
    return joined(standing(analysis), *test)


def standing(analysis: Analysis) -> str:
    """Who ranks first and last."""
    metric, methods, datasets = analysis.metric, analysis.methods, analysis.datasets
    if not methods:
        return f"No data set has the {metric.name} of every method, so nothing is ranked."
    means = [f"{mean:.{metric.digits}f}" if isfinite(mean) else "" for mean in analysis.mean_scores]

    def holders(rank: float) -> str:
        indices = [index for index, own in enumerate(analysis.mean_ranks) if isclose(own, rank)]
        if len(datasets) == 1:
            return f"{listed(methods[i] for i in indices)} ({means[indices[0]] or 'timed out'})"
        notes = {i: f"mean {means[i]}" if means[i] else "timed out" for i in indices}
        return listed((f"{methods[i]} ({notes[i]}, rank {rank:.2f})" for i in indices), most=4)

    if _is_tied(analysis):
        text = f"all methods have the same rank for {metric.name}"
        if len(set(means)) == 1 and means[0]:
            text += f", with a mean of {means[0]}"
    elif len(methods) > 1:
        best, *others = analysis.mean_ranks
        verb = "rank" if isclose(others[0], best) else "ranks"
        subject = metric.name + " (lower is better)" * metric.lower_is_better
        text = f"{holders(best)} {verb} first for {subject}, and {holders(others[-1])} last"
    elif means[0]:
        text = f"the mean {metric.name} of {methods[0]} is {means[0]}"
    else:
        text = f"{methods[0]} timed out, so it has no mean {metric.name}"
    where = f"On {datasets[0]}" if len(datasets) == 1 else f"Over {len(datasets)} data sets"
    if names := listed(analysis.methods_left_out + analysis.datasets_left_out):
        text += f". These means and ranks leave out {names}, because some scores are missing"
    return f"{where}, {text}."


def _is_tied(analysis: Analysis) -> bool:
    return len(analysis.methods) > 1 and isclose(analysis.mean_ranks[0], analysis.mean_ranks[-1])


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
    yield f"{test} {outcome} at α = {alpha:g} (p {'= ' * (p >= _SMALLEST_P)}{p_number(p)})."
    if analysis.friedman and p < alpha:  # the tests of pairs count only after this one
        yield _post_hoc(analysis)
    if analysis.post_hoc != "nemenyi":
        yield from _lack_of_power(analysis)


def _post_hoc(analysis: Analysis) -> str:
    test, behind = "Nemenyi's test", grouped(analysis.separated)
    if analysis.control:
        comparisons = f"{len(analysis.pairs)} comparisons with {analysis.control}"
        test = f"Wilcoxon's test, with Holm's correction over the {comparisons},"
    if len(behind) > 4:
        return f"{test} puts one method ahead of the other in {len(analysis.separated)} pairs."
    leads = "; ".join(f"{better} ahead of {listed(worse, 5)}" for better, worse in behind.items())
    return f"{test} puts {leads or 'no method ahead of another'}."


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


def section(
    analyses: Mapping[str, Analysis],
    overview: str,
    drawn: Container[str],
    filed: Container[str] = (),
) -> Section:
    """The first analysis is the main one, and those named in `drawn` get a diagram.

    The files of an analysis are named after its key, and those about all of them after `overview`.
    """
    tested = {name: analysis for name, analysis in analyses.items() if analysis.p_value is not None}
    blocks: list[Block] = [
        _ranks([analysis for analysis in analyses.values() if analysis.pairs], f"{overview}-ranks"),
        _friedman(list(tested.values()), f"{overview}-friedman"),
    ]
    for name, analysis in tested.items():
        if analysis.friedman and name in drawn:
            figures = diagram(analysis, f"{name}-critical-difference")
            blocks += [replace(figure, filed=name in filed) for figure in figures]
    for index, (name, analysis) in enumerate(tested.items()):
        pairs = _pairs(analysis, f"{name}-pairs", detail=index > 0)
        blocks.append(replace(pairs, filed=name in filed))
    return Section("Tests over the data sets", blocks)


def p_number(p: float) -> Number:
    return Number(p, f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.4f}")


def _ranks(analyses: Sequence[Analysis], name: str) -> Table:
    def rank(analysis: Analysis, method: str) -> Number | None:
        if method not in analysis.methods:
            return None
        value = analysis.mean_ranks[analysis.methods.index(method)]
        return number(value, 2)._replace(best=isclose(value, analysis.mean_ranks[0]))

    caption = "Mean ranks over the data sets, where 1 is first."
    lacking = ((listed(a.methods_left_out), a.metric.name) for a in analyses if a.methods_left_out)
    for names, metrics in grouped(lacking).items():
        caption += f" The ranks for {listed(metrics)} leave out {names}, for lack of values."
    methods = dict.fromkeys(method for analysis in analyses for method in analysis.methods)
    rows: list[Row] = [[method, *(rank(each, method) for each in analyses)] for method in methods]
    header = ["method", *(each.metric.name for each in analyses)]
    return Table(name, caption, header, rows, filed=True)


def _friedman(analyses: Sequence[Analysis], name: str) -> Table:
    rows: list[Row] = [
        [
            analysis.metric.name,
            *(number(len(analysis.datasets)), number(len(analysis.methods))),
            *(number(test.chi_square, 3), p_number(test.p)),
            None if test.f is None else number(test.f, 3),
            None if test.f_p is None else p_number(test.f_p),
            number(analysis.critical_difference, 3),
        ]
        for analysis in analyses
        if (test := analysis.friedman) and analysis.critical_difference
    ]
    caption = (
        "Friedman's test, corrected for ties; Iman and Davenport's less cautious F; and Nemenyi's "
        "critical difference (CD) of mean ranks."
    )
    if any(None in row for row in rows):
        caption += " F has no finite value where all data sets order the methods alike."
    header = ["measure", "data sets", "methods", "chi-square", "p", "F", "p of F", "CD"]
    return Table(name, caption, header, rows, filed=True)


def _pairs(analysis: Analysis, name: str, detail: bool) -> Table:
    end = None if analysis.friedman else -2  # one pair needs no correction
    rows: list[Row] = []
    for pair in analysis.pairs:
        counts, p = pair.record(pair.better), (pair.wilcoxon_p, pair.holm_p, pair.nemenyi_p)
        rows.append([pair.better, pair.worse, *map(number, counts), *map(p_number, p[:end])])
    header = ["method", "against", "wins", "ties", "losses", "Wilcoxon p", "Holm p", "Nemenyi p"]
    which = f"comparison with {analysis.control}" if analysis.control else "pair of methods"
    caption = f"Each {which} for {analysis.metric.name}; wins count data sets."
    if analysis.friedman and analysis.friedman.p >= analysis.alpha:
        caption += " Friedman's test finds no difference, so a small p here is not evidence of one."
    power = _lack_of_power(analysis) if analysis.post_hoc == "nemenyi" else ()
    caption = joined(caption, *power, _left_out(analysis))
    return Table(name, caption, header[:end], rows, 2, detail or len(rows) > _MAX_PAIRS_SHOWN)


def diagram(analysis: Analysis, name: str) -> list[Figure]:
    from mqsrun.report.figures.ranks import critical_difference  # Matplotlib is slow to import

    lines = "A bar joins methods that Nemenyi's test cannot tell apart"
    if analysis.friedman and analysis.friedman.p >= analysis.alpha:
        lines = "One line joins all methods, because Friedman's test finds no difference"
    elif analysis.control:
        lines = (
            f"Dots on a line mark {analysis.control} and the methods that Wilcoxon's test with "
            "Holm's correction cannot tell apart from it"
        )
    subject = f"{in_print(analysis.metric.name)} over {len(analysis.datasets):,} data sets"
    caption = joined(
        f"Mean ranks for {subject}; 1 is best. {lines} at α = {analysis.alpha:g}.",
        _left_out(analysis),
        *(_lack_of_power(analysis) if analysis.control else ()),
    )
    return critical_difference(name, caption, analysis)


def _left_out(analysis: Analysis) -> str:
    names = listed(analysis.methods_left_out)
    return names and f"Left out for lack of values: {names}."
