"""Naming samples by whole profiles."""

import warnings
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mqsrun import InputError, InputWarning, ReadOptions, identify, minimum_panel
from mqsrun.panels.identify import bearing

pytestmark = pytest.mark.filterwarnings("error::mqsrun.InputWarning")
CALLS = ["AA", "AG", "GG"]
SPELT = {"AA": "A:A", "AG": "g/a", "GG": "G", None: None}


def distance(one, other):
    return sum(a != b for a, b in zip(one, other, strict=True) if a and b)


def table(rows, prefix="v"):
    names = [f"{prefix}{index}" for index in range(len(rows))]
    return pd.DataFrame(rows, index=names, columns=[f"m{j}" for j in range(len(rows[0]))])


def plain_verdict(profiles, sample):
    full = [p for p in profiles if 2 * p.count(None) <= len(p)]
    profiles = [p for p in profiles if p in full or all(distance(p, other) for other in full)]
    distances = [distance(sample, profile) for profile in profiles]
    shared = [sum(bool(a and b) for a, b in zip(sample, p, strict=True)) for p in profiles]
    best = min(range(len(profiles)), key=lambda index: (distances[index], -shared[index]))
    second = sorted(distances)[1] if len(profiles) > 1 else shared[best]
    if 2 * shared[best] < len(sample):
        verdict = "too few calls"
    elif distances[best] > (1 if shared[best] >= 3 else 0):
        verdict = "new"
    elif distances.count(distances[best]) > 1:
        verdict = "ambiguous"
    else:
        verdict = "match" if second - distances[best] >= 3 else "probable"
    has_second = len(profiles) > 1 and shared[best]
    return verdict, distances[best], shared[best], second if has_second else -1


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data())
def test_against_plain_code_and_the_guarantee(data):
    width = data.draw(st.integers(2, 12))
    row = st.lists(st.sampled_from([*CALLS, *CALLS, None]), min_size=width, max_size=width)
    profiles = [["AG"] * width, *data.draw(st.lists(row, min_size=1, max_size=5))]
    samples, truth = data.draw(st.lists(row, max_size=3)), {}
    for index, profile in enumerate(profiles):
        k = min(distance(profile, other) for other in profiles if other is not profile)
        if not k:
            continue
        places = data.draw(st.permutations(range(width)))
        lost, wrong = list(profile), list(profile)
        for place in places[: k - 1]:
            lost[place] = None
        for place in places[: (k - 1) // 2]:
            wrong[place] = data.draw(st.sampled_from(CALLS))
        truth |= dict.fromkeys((len(samples), len(samples) + 1), f"v{index}")
        samples += [lost, wrong]
    samples.append(profiles[0])
    spelt = table([[SPELT[call] for call in sample] for sample in samples], "s")
    warnings.filterwarnings("ignore", "left out")
    found = identify(table(profiles), spelt[spelt.columns[::-1]])
    columns = ["verdict", "mismatches", "compared", "runner_up_mismatches"]
    expected = [plain_verdict(profiles, sample) for sample in samples]
    assert list(found[columns].fillna(-1).itertuples(index=False, name=None)) == expected
    lenient = identify(table(profiles), spelt, max_mismatches=width, min_calls=1)
    for index, name in truth.items():
        assert found.verdict[index] != "match" or found.best[index] == name
        assert lenient.verdict[index] in ("match", "probable")
        assert lenient.best[index] == name


def test_one_wrong_call_is_corrected_at_redundancy_three():
    profiles = [list("000000"), list("222000"), list("000222")]
    assert min(distance(*pair) for pair in combinations(profiles, 2)) == 3
    samples = table([list("122000"), list("111111"), [*"0", *[None] * 5], [None] * 3 + [*"000"]])
    found = identify(table(profiles), samples)
    assert found.verdict.tolist() == ["probable", "new", "too few calls", "ambiguous"]
    assert found.best[0] == "v1"


@pytest.mark.parametrize(
    ("mismatches", "runner_up", "verdict"),
    [
        (0, 3, "match"),
        (0, 2, "probable"),
        (1, 4, "match"),
        (1, 3, "probable"),
        (2, 30, "probable"),
        (2, 2, "ambiguous"),
        (3, 30, "new"),
    ],
)
def test_a_match_needs_few_mismatches_and_a_clear_lead(mismatches, runner_up, verdict):
    best = ["GG"] * mismatches + ["AA"] * (40 - mismatches)
    other = ["AA"] * (40 - runner_up) + ["GG"] * runner_up
    assert identify(table([best, other]), table([["AA"] * 40])).verdict[0] == verdict


@given(st.lists(st.lists(st.sampled_from(CALLS), min_size=7, max_size=7), min_size=2, max_size=6))
@settings(max_examples=20, derandomize=True, deadline=None)
def test_what_profiles_bear_is_what_identify_finds(rows):
    own = [plain_verdict(rows, row)[0] for row in rows]
    new = [plain_verdict(rows[:i] + rows[i + 1 :], row)[0] for i, row in enumerate(rows)]
    counts = own.count("match"), new.count("match"), new.count("probable")
    found = bearing(table(rows).astype("category"), None, {})
    assert list(found.values()) == pytest.approx([count / len(rows) for count in counts])


@pytest.mark.parametrize("width", [4095, 4096])
def test_one_more_marker_compared_breaks_a_tie_in_wide_profiles(width):
    profiles = table([[None] + ["AA"] * (width - 1), ["AA"] * width])
    samples = table([["AA"] + ["GG"] * (width - 1)])
    found = identify(profiles, samples, options=ReadOptions(genotypes=True))
    assert found.iloc[0, 2:].tolist() == ["v1", width - 1, width, "v0", width - 1]


def test_profiles_may_share_a_name():
    profiles = pd.DataFrame({"name": ["a", "a"], "m": ["x", "x"]})
    found = identify(profiles, pd.DataFrame({"id": [1], "M": ["X"]}))
    assert found.iloc[0, :5].tolist() == ["1", "probable", "a", 0, 1]
    assert found.iloc[0, 5:].isna().all()


def test_alternatives_and_measurements():
    profiles = table([["1/3", 0.1], ["2", 0.1], ["2", 0.9]])
    samples = table([["3", 0.15], ["2", 1.0], ["2", 0.5]])
    found = identify(profiles, samples, either="/", min_difference=0.2)
    assert found.verdict.tolist() == ["probable", "probable", "new"]
    assert found.best[:2].tolist() == ["v0", "v2"]


def test_cells_outside_the_states_are_named():
    with pytest.warns(InputWarning, match=r"no result: 'Uncallable' \(1\)"):
        found = identify(table([["AA", "CC"], ["AG", "TT"]]), table([["Uncallable", "T:T"]]))
    assert (found.best[0], found.compared[0]) == ("v1", 1)
    with pytest.warns(InputWarning, match=r"none of its states in m0"):
        assert identify(table([["red"], ["green"]]), table([["blue"]])).verdict[0] == "new"


@pytest.mark.parametrize(
    ("profiles", "samples", "cause"),
    [
        (["0/0", "0/1"], ["A:G"], "'A:G'.*'0/0'.*cannot be compared.*again"),
        (["AA", "AG"], ["1", "0"], "cannot be compared"),
        (["AA", "AG"], ["0", "0"], "cannot be compared"),
        (["0", "2"], ["0/1"], "cannot be compared"),
        (["AA", "AG"], ["TT", "TC"], "other strand"),
        (["AA", "AG"], ["AB", "BB"], "cannot be compared"),
        (["-1", "1"], ["0", "2"], "from 0 to 2"),
    ],
)
def test_files_that_cannot_be_compared(profiles, samples, cause):
    with pytest.raises(InputError, match=cause):
        identify(table([[cell] for cell in profiles]), table([[cell] for cell in samples]))


def test_one_marker_on_the_other_strand_is_left_out():
    profiles = table([["AA"] * 3, ["GG"] * 3])
    with pytest.warns(InputWarning, match="other strand: m2"):
        found = identify(profiles, table([["GG", "GG", "CC"]]))
    assert found.iloc[0, 1:5].tolist() == ["probable", "v1", 0, 2]


def test_markers_that_the_samples_lack():
    profiles = table([["AA", "CC"], ["GG", "TT"]])
    with pytest.warns(InputWarning, match="lacks 1 marker: m1"):
        identify(profiles, profiles, options=ReadOptions(drop=["m1"]))
    with pytest.raises(InputError, match="none of the profiles' markers"):
        identify(profiles, profiles.T)


def test_a_failed_profile_does_not_spoil_the_others():
    profiles = table([["AA"] * 4, ["GG"] * 4, [None] * 4, ["AA", None, None, None]])
    with pytest.warns(InputWarning, match="left out 2 profiles.*v2.*v3"):
        found = identify(profiles, table([["AA"] * 4, ["AA", "AG", "AA", "AA"]]))
    assert found[["verdict", "best"]].to_numpy().tolist() == [["match", "v0"]] * 2


def test_shifted_sizes_draw_a_warning():
    with pytest.warns(InputWarning, match="none of its states in m0"):
        identify(table([["120/124", "90/92"], ["124/128", "90/90"]]), table([["121/125", "90/94"]]))


def test_a_strand_that_cannot_be_seen_gives_no_name_once_another_is_wrong():
    profiles = table([["AA", "AA", "AA", "AA", "CC"], ["GG", "GG", "GG", "TT", "GG"]])
    with pytest.warns(InputWarning, match="other strand: m2"):
        found = identify(profiles, table([["GG", None, "CC", "AA", "CC"]]), min_calls=1)
    assert found.iloc[0, 2:5].tolist() == ["v1", 0, 1]


def test_several_samples_with_no_known_state_are_refused():
    profiles, samples = table([["120/124"], ["124/128"]]), table([["121/125"]] * 3)
    with pytest.raises(InputError, match=r"none of its states in m0.*121/125"):
        identify(profiles, samples)
    assert identify(profiles, samples, options=ReadOptions(value=["121/125"])).mismatches[0] == 1


@pytest.mark.parametrize(
    ("cells", "way_out"), [(["1/3", "1", "2"], "either"), ([0.1, 0.9], "min_difference")]
)
def test_profiles_that_need_an_option_of_their_panel(cells, way_out):
    profiles = table([[cell] for cell in cells])
    with pytest.raises(InputError, match=way_out):
        identify(profiles, profiles)
    assert not identify(profiles, profiles, options=ReadOptions(genotypes=False)).mismatches.any()


SIZES = [["161/165", "98/102"], ["161/161", "98/98"], ["163/165", "102/102"], ["165/165", "98/104"]]


@pytest.mark.parametrize("cell", ["161.1/164.9", "161,1/164,9", "98.76 101.05", "161/165.3"])
def test_sizes_that_are_not_binned_stop_a_panel_and_either_file_of_identify(cell):
    binned, one_raw = table(SIZES), table([[cell, "98/102"], *SIZES[1:]])
    all_raw = table([[cell], ["163.2/165.1"], ["160.8/161.2"]])
    for call in (
        lambda: minimum_panel(one_raw),
        lambda: minimum_panel(all_raw),
        lambda: identify(binned, one_raw),
        lambda: identify(one_raw, binned),
    ):
        with pytest.raises(InputError, match="Bin them into alleles"):
            call()
    assert minimum_panel(all_raw, genotypes=False).columns == ("m0",)
    as_written = identify(all_raw, all_raw, options=ReadOptions(genotypes=False))
    assert as_written.best.tolist() == ["v0", "v1", "v2"]


@pytest.mark.parametrize("cell", ["161.0/165.0", "161,165", "165 161"])
def test_whole_sizes_are_binned_however_they_are_written(cell):
    found = identify(table(SIZES), table([[cell, "98/102"]]))
    assert (found.best[0], found.mismatches[0], found.compared[0]) == ("v0", 0, 2)


REPEATS = [
    ["X", "9/10", "12/13.3", "7"],
    ["X/Y", "9/10", "12/13.3", "7"],
    ["X", "10", "11/12/14", "6/9.3"],
    ["X/Y", "11/12", "8/12", "8/9.3"],
]


def repeats(between, doubled=False):
    rows = [[c if "/" in c or not doubled else f"{c}/{c}" for c in row] for row in REPEATS]
    cells = table([[cell.replace("/", between) for cell in row] for row in rows])
    return cells.set_axis(["Amelogenin", "CSF1PO", "D13S317", "TH01"], axis=1)


@pytest.mark.parametrize("ours", ["/", ",", ", "])
@pytest.mark.parametrize("theirs", ["/", ",", ", "])
def test_repeats_and_amelogenin_match_in_any_spelling(ours, theirs):
    found = identify(repeats(ours), repeats(theirs, doubled=True))
    assert found.best.tolist() == ["v0", "v1", "v2", "v3"]
    assert (found.mismatches.tolist(), found.compared.tolist()) == ([0] * 4, [4] * 4)


@pytest.mark.parametrize("between", ["/", ",", ", "])
def test_a_panel_separates_by_sex_and_never_by_the_spelling_of_a_homozygote(between):
    copy = repeats(between, doubled=True)[:1].set_axis(["copy"])
    found = minimum_panel(pd.concat([repeats(between), copy]))
    assert found.inseparable == (("v0", "copy"),)
    assert "Amelogenin" in found.columns


def test_sizes_with_a_dash_are_calls():
    found = identify(table(SIZES).replace("/", "-", regex=True), table([["165/161", "98/102"]]))
    assert (found.best[0], found.mismatches[0], found.compared[0]) == ("v0", 0, 2)


def test_commas_that_may_be_decimal_need_an_option():
    known, new = table([["9,10", "12"], ["11,12", "12,14"]]), table([["9,10", "12,12"]])
    with pytest.raises(InputError, match="list of alleles"):
        identify(known, new)
    assert identify(known, new, options=ReadOptions(calls="alleles")).mismatches[0] == 0
    with pytest.raises(InputError, match="If both are one call"):
        minimum_panel(table([["12"], ["12,12"]]))


def test_profiles_are_not_named_after_a_marker():
    names_last = table(SIZES).assign(variety=["Ada", "Bea", "Cleo", "Dot"]).reset_index(drop=True)
    with pytest.raises(InputError, match="'variety' has the names, move it to the front"):
        identify(names_last, table(SIZES))
    groups = pd.DataFrame({"blood": ["A", "B", "AB"], "colour": ["red", "blue", "green"]})
    assert identify(groups, groups).best.tolist() == ["A", "B", "AB"]


def test_profiles_whose_names_look_like_calls_open_as_text():
    crosses = ["10/40", "11/41", "12/42", "13/43"]
    samples = table(SIZES).assign(colour=["red", "blue", "green", "white"])
    profiles = samples.set_axis(pd.Index(crosses, name="cross"))
    with pytest.raises(InputError, match="To compare the cells as they are written"):
        identify(profiles, samples)
    found = identify(profiles, samples, options=ReadOptions(genotypes=False))
    assert found.best.tolist() == crosses
