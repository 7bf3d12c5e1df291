"""The files that a pattern such as tables/*.arff matches."""

import glob
import os
from pathlib import Path

from mqsrun.datasets.formats.file import stem


def is_pattern(path: str) -> bool:
    return any(sign in path for sign in "*?[")


def matching_files(pattern: str, folder: Path) -> dict[str, str]:
    """Paths from the folder, in order, by the names of their data sets."""
    # Unlike Path.glob, this takes an absolute pattern too, and skips hidden files as a shell does.
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = sorted(
        path
        for path in set(found)
        if (folder / path).is_file() and not Path(path).name.startswith("~$")  # Excel's lock files
    )
    names = list(map(stem, paths))
    if len({name.casefold() for name in names}) < len(names):
        shared = os.path.commonpath(paths)
        names = ["-".join(Path(path).relative_to(shared).parts) for path in paths]
    return dict(zip(names, paths, strict=True))
