"""A secret among the parameters reaches the learner, and no file."""

import re
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from mqsrun.cli import main
from mqsrun.masking import masked, masked_file
from mqsrun.study.results import load_results
from mqsrun.study.results.packing import pack, unpack

SECRET = "sk-0123456789abcdef"
LEARNER = f"""
import warnings
from mqsrun import C45Classifier

class Remote(C45Classifier):
    def __init__(self, api_key=None, url=None, fails=False):
        self.api_key, self.url, self.fails = api_key, url, fails

    def fit(self, X, y):
        assert len(self.api_key) >= {len(SECRET)}
        warnings.warn(f"slow answer to {{self.api_key}} at {{self.url}}")
        if self.fails:
            raise OSError(f"refused: {{self.api_key}}")
        self.tree_ = C45Classifier().fit(X, y).tree_
        self.classes_, self.details_ = sorted(set(y)), {{"sent": self.api_key}}
        return self

    def predict(self, X):
        return [self.classes_[0]] * len(X)
"""
CONFIG = f"""
datasets: [zoo]
seeds: 1
methods:
  - {{name: a, estimator: "remote:Remote", params: {{api_key: {SECRET}, url: "s://me:{SECRET}x@h/"}}}}
  - {{name: b, estimator: "remote:Remote", params: {{api_key: {SECRET}}}, sweep: {{fails: [true]}}}}
  - {{name: c, estimator: "remote:Remote", search: {{api_key: [{SECRET}1, {SECRET}2]}}}}
  - {{name: d, estimator: "remote:Remote", sweep: {{api_key: [{SECRET}]}}}}
"""


@pytest.mark.parametrize(
    "name", ["api_key", "hfToken", "db__password", "client_secret", "APIKEY", "X-Api-Key"]
)
def test_a_secret_is_known_by_its_name(name):
    assert masked({"headers": {name: "abc"}}) == {"headers": {name: "***"}}


def test_other_parameters_stay():
    params = {
        "max_tokens": 9,
        "tokenizer": "bpe",
        "monkey": "x",
        "api_key": None,
        "pad_token": 0,
        "sort_key": "entropy",
    }
    assert masked(params | {"sizes": (1, 2)}) == params | {"sizes": (1, 2)}


def test_an_address_loses_its_password_and_token():
    address = f"db://me:pw@host/x?page=123456&access_token={SECRET}"
    assert masked({"url": address}) == {"url": "db://***@host/x?page=123456&access_token=***"}


def written(folder):
    texts = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    with closing(sqlite3.connect(folder / "runs.sqlite")) as store:
        for blob in re.findall(r"X'(\w+)'", "".join(store.iterdump())):
            with suppress(zlib.error):
                texts.append(zlib.decompress(bytes.fromhex(blob)))
    return b"".join(texts).decode(errors="replace")


@pytest.mark.slow
def test_no_file_of_a_study_has_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "remote.py").write_text(LEARNER)
    (tmp_path / "s.yaml").write_text(CONFIG)
    result = CliRunner().invoke(main, ["experiment", "s.yaml", "--jobs", "1"])
    assert "1 of the runs failed" in result.output
    everything = result.output + written(tmp_path / "results/s")
    assert SECRET not in everything
    assert "refused: ***" in everything
    assert "slow answer to *** at s://***@h/" in everything


def test_a_model_file_does_not_have_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "remote.py").write_text(LEARNER)
    command = f"fit zoo --method remote:Remote --set api_key={SECRET} --out m.json"
    assert CliRunner().invoke(main, command.split()).exit_code == 0
    assert '"api_key": "***"' in (tmp_path / "m.json").read_text()
    assert SECRET not in (tmp_path / "m.json").read_text()


@pytest.mark.parametrize(
    ("ending", "text", "result"),
    [
        (".yaml", "p: {api_key: abc, depth: 3}", 'p: {api_key: "MASKED", depth: 3}'),
        (
            ".yaml",
            "api_keys: [a, b]\nsort_key: gini",
            'api_keys: ["MASKED", "MASKED"]\nsort_key: gini',
        ),
        (".yaml", "password: >\n  a horse\n  battery\nn: 1", 'password: "MASKED"\nn: 1'),
        (".yaml", "url: https://me:pw@h/t?sig=abcdefg", "url: https://MASKED@h/t?sig=MASKED"),
        (".json", '{"password": "a b", "token": null}', '{"password": "MASKED", "token": null}'),
        (".sh", "export HF_TOKEN=hf_1 KEY=$1", "export HF_TOKEN=MASKED KEY=$1"),
        (".sh", f"curl -H 'X-Who: Bearer {SECRET}'", "curl -H 'X-Who: Bearer MASKED'"),
        (".py", f"Client(key='{SECRET}')", "Client(key='MASKED')"),
        (".py", f'os.environ["API_KEY"] = "{SECRET}"', 'os.environ["API_KEY"] = "MASKED"'),
        (".py", f'os.getenv("API_KEY", "{SECRET}")', 'os.getenv("API_KEY", "MASKED")'),
        (".py", 'sorted(x, key=len); f(key="age", token=token); ["token", "word"]', None),
    ],
)
def test_a_file_loses_its_secrets_and_still_works(ending, text, result):
    assert masked_file(text, ending, {}) == (result or text)


def test_an_old_store_loses_the_secrets_of_its_searches_and_sweeps(tmp_path):
    shutil.copy(Path(__file__).parent / "release/0.3.0/runs.sqlite", tmp_path)
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as store, store:
        outline, runs = map(unpack, store.execute("SELECT * FROM study").fetchone())
        search = {"grid": {"api_key": [SECRET]}, "folds": 2, "metric": "accuracy"}
        outline["methods"][-1] |= {"name": f"m[api_key={SECRET}]", "search": search}
        runs = [[r[0], r[1].replace("stump", f"m[api_key={SECRET}]"), *r[2:]] for r in runs]
        store.execute("UPDATE study SET outline = ?, runs = ?", [pack(outline), pack(runs)])
    results = load_results(tmp_path)
    assert SECRET not in repr(results)
    assert results.runs[-1].method == results.methods[-1].name == "m[api_key=***]"
