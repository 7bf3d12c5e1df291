"""What was read from a table of markers, for the user to check before trusting a panel."""

from collections.abc import Iterator, Mapping

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.messages import option, quoted
from mqsrun.phrases import counted, listed

_COMMONEST, _RAREST = 20, 5  # of a long list; a stray code is often rare


def account(dataset: Dataset) -> Iterator[str]:
    y = dataset.y
    size = (
        f"{dataset.name}: {counted(len(y), 'sample')} and {counted(dataset.X.shape[1], 'column')}"
    )
    if dataset.named_rows:
        yield f"{size}; each sample is a class of its own"
    else:
        yield f"{size}; {y.nunique():,} classes in the column {y.name}"
    yield from (f"  {note[0].upper()}{note[1:]}." for note in dataset.notes)
    yield f"  States: {tallied(dataset.states) or 'none'}"
    if dataset.no_results:
        yield f"  No result: {tallied(dataset.no_results)}"
    if dataset.named_rows and len(repeated := y[y.duplicated()].unique()):
        yield (
            f"  Rows with one name are separated too: {listed(repeated, 5)}. If they are "
            f"replicates, waive their few differences with {option('tolerance')}."
        )


def tallied(counts: Mapping[str, int]) -> str:
    """Texts with their counts, the most common first."""
    ranked = sorted(counts.items(), key=lambda pair: -pair[1])
    parts = [f"{quoted(text) if text else 'empty'} ({count:,})" for text, count in ranked]
    if (hidden := len(parts) - _COMMONEST - _RAREST) > 1:
        parts[_COMMONEST:-_RAREST] = [f"{hidden:,} more"]
    return ", ".join(parts)
