"""The folder `artefact`, with which a reviewer can check a study and run it again."""

import shlex

from mqsrun.files import csv_text
from mqsrun.study.results import Results


def files(study: Results) -> dict[str, str | bytes]:
    if not study.artefact:
        return {}
    levels = study.variable.levels if study.variable else [study]
    data = dict.fromkeys(
        row
        for level in levels
        for info in level.datasets
        for row in [
            (info.name, "the table as it was read", info.digest),
            *((info.name, name, digest) for name, digest in info.files.items()),
        ]
    )
    texts = study.artefact | {
        "README.md": _readme(study),
        "data-hashes.csv": csv_text([("dataset", "of", "sha256"), *data]),
    }
    return {f"artefact/{n}": text.encode(errors="surrogateescape") for n, text in texts.items()}


def _readme(study: Results) -> str:
    config = study.listed["config"]
    command = ["mqsrun", "experiment", config, "--out", "again"]
    for key, names in [
        ("datasets", [info.name for info in study.datasets]),
        ("methods", [info.sweep.name if info.sweep else info.name for info in study.methods]),
    ]:
        if (names := list(dict.fromkeys(names))) != study.listed[key]:
            command += [f"--{key}", ",".join(names)]
    if len(study.seeds) != study.listed["seeds"]:
        command += ["--seeds", str(len(study.seeds))]
    versions = ", ".join(f"{name} {version}" for name, version in study.versions.items())
    return f"""# To run this study again

1. Copy this folder, and install the software: {versions}.
2. Put any data files where the config expects them, and any other file that a learner needs.
   Fill in each secret that reads `MASKED`.
3. In the copy, type:

```sh
mqsrun fetch {shlex.quote(config)}
{shlex.join(command)}
```

`again/runs.csv` should then equal this study's, except for times and machines.
`again/artefact/data-hashes.csv` equals the file of that name here if the data are the same.
"""
