import re
from pathlib import Path

import pytest

from mqsrun.errors import InputError
from mqsrun.study.config import load_config, shipped_configs
from mqsrun.study.config.schema import (
    DatasetEntry,
    MethodEntry,
    MetricEntry,
    Settings,
    SplitSettings,
)

BASE = "datasets: [zoo]\nmethods: [cart]\n"
ZOO = "datasets: [zoo]\nmethods:\n  - cart\n"


def load(lab, text, **changes):
    lab.write("s.yaml", text)
    return load_config(lab.config, **changes)


def test_only_data_sets_and_methods_are_required(lab):
    config = load(lab, BASE)
    assert (config.name, config.seeds, config.coding, config.alpha) == ("s", 30, "natural", 0.05)
    assert (config.split.shares, config.split.draw) == ((40, 30, 30), "per-seed")


def test_entries_name_themselves(lab):
    config = load(
        lab,
        "datasets: [Balance-Scale, shs, in/a.csv, {path: b.csv}, {name: c, path: b.csv}]\n"
        "methods: [CART, {method: mqs}, {name: c45}, 'm:Mine', {name: x, method: id3}]",
    )
    assert [entry.name for entry in config.datasets] == ["bs", "SHS", "a", "b", "c"]
    assert [entry.name for entry in config.methods] == ["cart", "mqs", "c45", "Mine", "x"]


def test_train_and_holdout_alone_leave_tune_empty(lab):
    assert load(lab, BASE + "split: {train: 75, holdout: 25}").split.shares == (75, 0, 25)


def test_text_stays_as_written_whatever_yaml_would_make_of_it(lab):
    config = load(
        lab,
        "name: 2021-13-45\nseeds: 010\nmethods: [cart]\ndatasets:\n"
        "- {name: no, path: a.csv, target: on, drop: [010, 1.10, 40:30:30], header: no,\n"
        "   missing: [?, null, NA, ~]}",
    )
    entry = config.datasets[0]
    assert (config.name, config.seeds, entry.name, entry.target) == ("2021-13-45", 10, "no", "on")
    assert entry.options.drop == ("010", "1.10", "40:30:30")
    assert entry.options.missing == ("?", "null", "NA", "~")
    assert entry.options.header is False


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_config_as_editors_save_it(lab, encoding, end):
    lab.config.write_bytes((BASE + "name: Qualité\n").replace("\n", end).encode(encoding))
    assert load_config(lab.config).name == "Qualité"


def test_anchors_share_parameters(lab):
    config = load(
        lab,
        ZOO + "  - {name: a, method: cart, params: &p {max_depth: 2, cv: 3}}\n"
        "  - {name: b, method: cart, params: {max_depth: 4, <<: *p}}",
    )
    assert config.methods[2].params == {"max_depth": "4", "cv": "3"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "seed: 3", "line 3: seed: unknown key 'seed'; did you mean 'seeds'?"),
        ("dataset: [zoo]\nmethods: [cart]", "line 1: dataset: unknown key 'dataset'; did you mean"),
        (BASE + "split:\n  train: 40\n  holdot: 30", "line 5: split.holdot: unknown key"),
        (ZOO + "  - name: x\n    estimatr: a:B", "line 5: methods.estimatr: unknown key"),
        ("methods: [cart]\ndatasets:\n- {name: x, pth: a}", "line 3: datasets.pth: unknown key"),
        ("methods: [cart]\ndatasets:\n- zoo\n- carr", "line 4: datasets: unknown data set 'carr'"),
        (ZOO + "  - c4.5", "line 4: methods: unknown method 'c4.5'; did you mean 'c45'?"),
        (ZOO + "  - CART", "line 4: methods: 'cart' is listed twice"),
        (ZOO + "  - {method: mqs, estimator: 'a:B'}", "either `method` or `estimator`"),
        (ZOO + "  - {estimator: a.B}", 'must have the form "module:Class"'),
        (ZOO + "  - {method: mqs, encoding: codes}", "`encoding` goes with `estimator`"),
        (ZOO + "  - [mqs]", "line 4: methods: must be a mapping"),
        ("datasets: [zoo]", "methods: this key is required"),
        ("datasets: []\nmethods: [cart]", "line 1: datasets: must not be empty"),
        ("datasets: zoo\nmethods: [cart]", "line 1: datasets: must be a list"),
        (BASE + "seeds: 1000000000", "line 3: seeds: cannot be '1000000000'"),
        (BASE + "seeds: 0", "line 3: seeds: cannot be '0'"),
        (BASE + "seeds:", "line 3: seeds: cannot be empty"),
        (BASE + "alpha: nan", "line 3: alpha: cannot be"),
        (BASE + "name: ../up", "line 3: name: must be fit to name a folder"),
        (BASE + "split: 40:30:30", "line 3: split: must be a mapping"),
        (BASE + "split: {train: 50}", "must add up to 100, not 50 + 30 + 30"),
        (BASE + "split: {draw: published, stratify: true}", "not stratified"),
        (BASE + "seeds: 1\nseeds: 2", "line 4: the key 'seeds' is given twice"),
        (BASE + "name: [a", "not valid YAML"),
        (BASE + "name: ?", 'write "?" in quotes'),
        (BASE + "name: a\x07", "not valid YAML"),
        (BASE + "[a]: b", "line 3: a key must be text"),
        ("", "a config is a mapping"),
        (BASE + "name: &a [*a]", "nested more than"),
        (BASE + "split: &a {<<: *a}", "nested more than"),
        pytest.param("a: " + "[" * 1000, "nested more than", id="deep"),
        pytest.param(BASE + "# padding\n" * 30_000, "at most 200,000 bytes", id="long"),
    ],
)
def test_a_mistake_is_named_with_its_place(lab, text, message):
    with pytest.raises(InputError) as caught:
        load(lab, text)
    assert str(caught.value).startswith(str(lab.config))
    assert message in str(caught.value)


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_an_alias_bomb_is_refused(lab, form):
    levels = [f"a{n}: &a{n} " + form.format(", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 20)]
    with pytest.raises(InputError, match="expands to more than"):
        load(lab, "\n".join(["a0: &a0 {x: y}", *levels]))


def test_the_command_line_picks_entries_or_names_others(lab):
    text = ZOO + "  - {name: Short, method: cart, params: {max_depth: 1}}"
    config = load(lab, text, datasets=["ZOO", "car", "zoo"], methods=["short", "c45"], seeds=2)
    assert [entry.name for entry in config.datasets] == ["zoo", "car"]
    assert [(m.name, m.params) for m in config.methods] == [
        ("Short", {"max_depth": "1"}),
        ("c45", {}),
    ]
    assert config.seeds == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": ["carts"]}, "did you mean 'cart'"),
        ({"datasets": ["zo"]}, "did you mean 'zoo'"),
        ({"datasets": []}, "at least one data set"),
        ({"seeds": 10**9}, "from 1 to 10,000"),
    ],
)
def test_mistakes_on_the_command_line(lab, changes, message):
    with pytest.raises(InputError, match=message):
        load(lab, BASE, **changes)


def test_shipped_configs_are_found_by_name_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper").mkdir()
    assert {"paper", "resampled", "quick"} <= shipped_configs().keys()
    for name, description in shipped_configs().items():
        assert (load_config(name).name, load_config(name).description) == (name, description)
    with pytest.raises(InputError, match="did you mean 'paper'"):
        load_config("papr")
    with pytest.raises(InputError, match="no such config file"):
        load_config("mine.yaml")


def test_the_manual_names_every_key_and_its_examples_load(lab):
    manual = (Path(__file__).parents[2] / "docs/configs.md").read_text(encoding="utf-8")
    for section in (Settings, DatasetEntry, MethodEntry, MetricEntry, SplitSettings):
        assert [key for key in section.model_fields if f"`{key}`" not in manual] == []
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert examples
    lab.write("tables/one.arff", "")
    for example in examples:
        assert load(lab, example).methods
