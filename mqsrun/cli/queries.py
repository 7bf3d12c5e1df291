"""The command that finds a table's minimum query set."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from mqsrun.cli.console import echo_json, echo_lines, note
from mqsrun.cli.options import as_json, read_dataset, reads_table
from mqsrun.phrases import listed

if TYPE_CHECKING:
    from mqsrun.datasets.options import ReadOptions

SECONDS = click.FloatRange(0, 1e9, min_open=True)
UNPROVED = {
    "budget": "a proof does not fit in the budget",
    "interrupt": "the search was interrupted",
    "time-limit": "the time limit was reached",
    "candidate-cap": "the table offers too many queries for the exact solver",
}


@click.command()
@click.argument("file")
@click.option(
    "--solver",
    type=click.Choice(["cp-sat", "bitset"]),
    help="Which one makes the proof; bitset is faster. [default: cp-sat]",
)
@click.option(
    "--thresholds",
    type=click.Choice(["never", "auto", "continuous", "always"]),
    help="Offer `x <= v`: never; on numeric columns; on those of over 12 values; or on every "
    "numeric and ordered column. [default: auto]",
)
@click.option("--budget", metavar="S", type=SECONDS, help="Nominal seconds of counted work.")
@click.option("--time-limit", metavar="S", type=SECONDS, help="Seconds on the clock.")
@click.option("--count", is_flag=True, help="Count the minimum sets.")
@click.option("--all", "list_sets", is_flag=True, help="Count the minimum sets and list them.")
@as_json
@reads_table()
def queries(
    file: str, reading: "ReadOptions", count: bool, list_sets: bool, as_json: bool, **given: Any
) -> None:
    """Find the fewest questions that tell a table's classes apart.

    FILE is a CSV, TSV, ARFF or xlsx file, or a data set's name. The classes are in its last column
    unless --target names another.
    """
    dataset = read_dataset(file, reading)
    from mqsrun.learners.mqs.query_set import minimum_query_set
    from mqsrun.trees.text import describe

    settings = {key: value for key, value in given.items() if value is not None}
    found = minimum_query_set(dataset.X, dataset.y, count=count or list_sets, **settings)
    result: dict[str, Any] = {
        "size": len(found.queries),
        "optimal": found.optimal,
        "proved_by": found.proved_by,
        "lower_bound": found.lower_bound,
        "stopped_by": found.stopped_by,
        "queries": found.describe(),
        "seconds": found.seconds,
        "relies_on_missing": found.relies_on_missing,
    }
    if found.relies_on_missing:
        note(
            "Note: this set separates some rows only because a value is missing in "
            f"{listed(found.relies_on_missing)}. If a missing value is a test with no result, use "
            "`mqsrun panel`, where it never separates."
        )
    if count or list_sets:
        result |= {"optima": found.optima, "all_counted": found.all_counted}
    if list_sets:
        result["sets"] = [[describe(q, found.schema) for q in one] for one in found.all_sets]
    echo_json(result) if as_json else echo_lines(_queries_text(result))


def proof_text(facts: dict[str, Any]) -> str:
    """What is proved. `fit` solves for its training rows only, and then they are named."""
    fewest = "proved to be the fewest"
    if "train_rows" in facts:
        fewest += f" for the {facts['train_rows']:,} training rows"
        if "rows" in facts:
            fewest += f" (the other {facts['rows'] - facts['train_rows']:,} are tune rows)"
    if facts["optimal"]:
        return fewest
    if not facts.get("stopped_by"):
        return f"not {fewest}"
    cause = UNPROVED[facts["stopped_by"]]
    return f"not {fewest}, as {cause}; at least {facts['lower_bound']} are needed"


def _queries_text(result: dict[str, Any]) -> Iterator[str]:
    yield f"Queries: {result['size']}, {proof_text(result)} ({result['seconds']:.2f} s)"
    if result["stopped_by"] in ("budget", "candidate-cap") and not result["optimal"]:
        yield "To search for longer, raise --budget."
    yield from (f"  {query}" for query in result["queries"])
    if result.get("optima"):
        least = "" if result["all_counted"] else "at least "
        yield f"Minimum sets: {least}{result['optima']:,} (queries that split alike count as one)"
    elif "optima" in result:
        yield "Minimum sets: not counted, as the minimum is not known"
    yield from (f"  {'; '.join(queries)}" for queries in result.get("sets", ()))
