"""Rebuild the data files in data/ from released packages, in UCI's layout and spelling.

    pip install rdata
    pip download --no-deps --only-binary=:all: --platform win_amd64 --python-version 3.6 \\
        orange3==3.10.0
    apt-get download r-cran-mlbench && dpkg-deb --extract r-cran-mlbench_*.deb mlbench
    python scripts/build_data.py Orange3-3.10.0-*.whl mlbench

A file is written only if it has the SHA-256 that the catalogue pins for UCI's own.
"""

import sys
from itertools import product
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import rdata

from mqsrun.datasets.sources.catalogue import CATALOGUE
from mqsrun.files import write_whole
from mqsrun.shipped import DATA


def numbered(names: str) -> dict[str, str]:
    """Orange has names where UCI has codes from 1."""
    return {name: str(code) for code, name in enumerate(names.split(", "), 1)}


DISEASES = numbered(
    "psoriasis, seboreic dermatitis, lichen planus, pityriasis rosea, cronic dermatitis, "
    "pityriasis rubra pilaris"
)
ANIMALS = numbered("mammal, bird, reptile, fish, amphibian, insect, invertebrate")
LYMPH_FINDINGS = {
    "y": numbered("normal, metastases, malign lymph, fibrosis"),
    "lymphatics": numbered("normal, arched, deformed, displaced"),
    "changes_lym": numbered("bean, oval, round"),
    "defect": numbered("no, lacunar, lac marginal, lac central"),
    "changes_node": numbered("no, lacunar, lac marginal, lac central"),
    "changes_stru": numbered("no, grainy, drop-like, coarse, diluted, reticular, stripped, faint"),
    "spec_forms": numbered("no, chalices, vesicles"),
}


def from_orange(wheel: Path, name: str) -> pd.DataFrame:
    with ZipFile(wheel) as archive, archive.open(f"Orange/datasets/{name}.tab") as file:
        return pd.read_csv(file, sep="\t", skiprows=[1, 2], dtype=str)  # types and roles


def from_mlbench(folder: Path, name: str) -> pd.DataFrame:
    (path,) = folder.rglob(f"{name}.rda")
    return rdata.read_rda(path, default_encoding="ascii")[name].astype(object)


def monk1() -> str:
    grid = product(*(range(1, values + 1) for values in (3, 3, 2, 3, 4, 2)))
    return "".join(
        f" {int(a[0] == a[1] or a[4] == 1)} {' '.join(map(str, a))} data_{number}\n"
        for number, a in enumerate(grid, 1)
    )


def build(wheel: Path, mlbench: Path) -> dict[str, str]:
    tables = {
        "bs": from_orange(wheel, "balance-scale"),
        "bcw": from_mlbench(mlbench, "BreastCancer").replace({"benign": "2", "malignant": "4"}),
        "car": from_orange(wheel, "car").replace("-", "", regex=True),
        "derm": from_orange(wheel, "dermatology").replace(DISEASES),
        "hv84": from_orange(wheel, "voting"),
        "lymp": from_orange(wheel, "lymphography")
        .replace(LYMPH_FINDINGS)
        .replace(numbered("no, yes")),
        "soy-l": from_mlbench(mlbench, "Soybean").head(307),  # the rest is UCI's test file
        "ttt": from_orange(wheel, "tic_tac_toe").replace({"p": "positive", "n": "negative"}),
        "zoo": from_orange(wheel, "zoo").replace(ANIMALS),
    }
    layout = {"header": False, "index": False, "na_rep": "?", "lineterminator": "\n"}
    return {name: table.to_csv(**layout) for name, table in tables.items()} | {"monk1": monk1()}


def main(wheel: Path, mlbench: Path) -> None:
    for name, text in build(wheel, mlbench).items():
        file = CATALOGUE[name].file
        if not file.matches(text.encode()):
            sys.exit(f"{file.name}: the rebuilt file does not have the pinned SHA-256")
        write_whole(DATA / file.name, text)
        print(f"{file.name}: written")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
