import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from mqsrun.evaluation.metrics import ACCURACY, NODES
from mqsrun.evaluation.statistics import analyse, corrected_t_test, ranks, wilcoxon
from mqsrun.report.sections.ranking import diagram, finding, section


def analysed(rows, metric=ACCURACY, alpha=0.05, control=None):
    table = pd.DataFrame(rows, dtype=float)
    table.columns = list("abcdefgh"[: table.shape[1]])
    return analyse(table, metric, alpha, control)


@pytest.mark.parametrize(("datasets", "levels"), [(6, 4), (11, 10**6), (20, 8), (60, 10**6)])
def test_the_tests_agree_with_scipy_and_scikit_posthocs(datasets, levels):
    rng = np.random.default_rng(datasets)
    scores = rng.integers(levels, size=(datasets, 4)) + np.arange(4) * (levels // 4)
    analysis = analysed(scores)

    assert analysis.friedman[:2] == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    nemenyi = scikit_posthocs.posthoc_nemenyi_friedman(scores).to_numpy()
    holm = scikit_posthocs.posthoc_wilcoxon(scores.T.tolist(), p_adjust="holm").to_numpy()
    assert len(analysis.pairs) == 6
    for pair in analysis.pairs:
        cell = "abcd".index(pair.better), "abcd".index(pair.worse)
        assert pair.nemenyi_p == pytest.approx(nemenyi[cell])
        assert pair.holm_p == pytest.approx(holm[cell])


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=6).filter(any))
def test_counting_sign_patterns_equals_trying_them(differences):
    assert wilcoxon(np.array(differences)) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_iman_davenport_and_the_critical_difference_follow_the_textbook_formulas():
    analysis = analysed(np.random.default_rng(0).random((14, 4)))
    chi_square = analysis.friedman.chi_square
    assert analysis.friedman.f == pytest.approx(13 * chi_square / (14 * 3 - chi_square))
    assert analysis.friedman.f_p == pytest.approx(stats.f.sf(analysis.friedman.f, 3, 39))
    assert analysis.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)


def test_each_metric_knows_its_direction():
    rows = [[1, 2, 3], [1, 3, 2], [1, 2, 3]]
    assert analysed(rows, ACCURACY).methods == ("c", "b", "a")
    assert analysed(rows, NODES).methods == ("a", "b", "c")


def test_wins_ties_and_losses_ignore_floating_point_noise():
    (pair,) = analysed([[0.1 + 0.2, 0.3], [0.9, 0.8], [0.7, 0.5], [0.1, 0.2]]).pairs
    assert (pair.better, pair.wins, pair.ties, pair.losses) == ("a", 2, 1, 1)


def test_tiny_scores_are_not_rounded_into_ties():
    assert analysed([[1e-20, 2e-20], [3e-20, 5e-20]]).mean_ranks == (1, 2)


def test_wilcoxon_may_favour_the_method_that_wins_less_often():
    (pair,) = analysed([[1, 0]] * 5 + [[0, 9]] * 4).pairs
    assert (pair.better, pair.by_signed_ranks) == ("a", ("b", "a"))


def test_two_methods_fall_back_on_wilcoxon():
    analysis = analysed([[place + 2, 1] for place in range(8)])
    assert (analysis.friedman, analysis.p_value, analysis.cliques) == (None, 2 / 2**8, [])


def test_one_data_set_is_ranked_but_not_tested():
    analysis = analysed([[1, 3, 2]])
    assert (analysis.methods, analysis.p_value) == (("b", "c", "a"), None)


def test_all_ties_show_no_difference():
    analysis = analysed(np.ones((20, 3)))
    assert analysis.friedman == (0, 1, 0, 1)
    assert {pair.holm_p for pair in analysis.pairs} == {1}
    assert analysis.cliques == [("a", "b", "c")]


def test_perfect_agreement_has_no_finite_f():
    assert analysed([[3, 2, 2, 1]] * 7).friedman.f is None


def test_a_gap_costs_the_data_set_unless_the_method_lacks_most():
    nan = np.nan
    analysis = analysed([[1, 2, 3, nan], [1, nan, 3, nan], [1, 2, 3, 4], [2, 1, 3, nan]])
    assert (analysis.datasets, analysis.datasets_left_out) == ((0, 2, 3), (1,))
    assert analysis.methods_left_out == ("d",)


def test_alpha_is_a_setting():
    rows = [[3, 2, 1]] * 4
    assert analysed(rows, alpha=0.05).cliques == [("a", "b"), ("b", "c")]
    assert analysed(rows, alpha=0.001).cliques == [("a", "b", "c")]


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 16), st.integers(1, 6)),
        elements=st.sampled_from([0, 1, 2, 3, np.nan]),
    )
)
def test_no_table_gives_nan(scores):
    analysis = analysed(scores)
    computed = [*analysis.mean_ranks, *analysis.mean_scores, *(analysis.friedman or ())]
    computed += [p for pair in analysis.pairs for p in (pair.nemenyi_p, pair.holm_p)]
    assert np.isfinite([value for value in computed if value is not None]).all()


@given(st.integers(0, 1000), st.integers(3, 8))
def test_cliques_are_the_pairs_within_the_critical_difference(seed, k):
    analysis = analysed(np.random.default_rng(seed).normal(np.arange(k) / 2, size=(12, k)))
    rank = dict(zip(analysis.methods, analysis.mean_ranks, strict=True))
    cliques = list(map(set, analysis.cliques))
    for pair in analysis.pairs:
        is_close = rank[pair.worse] - rank[pair.better] < analysis.critical_difference
        assert any({pair.better, pair.worse} <= clique for clique in cliques) == is_close
    assert not any(one < other for one in cliques for other in cliques)


@pytest.mark.parametrize("ties", [0, 8, 9, 60])
def test_tied_data_sets_do_not_change_wilcoxons_p(ties):
    assert wilcoxon(np.array([1, 2, 3, 4, 5] + [0] * ties)) == 0.0625


@pytest.mark.parametrize(("size", "levels"), [(14, 4), (30, 10**9), (50, 10**9), (51, 10**9)])
def test_wilcoxon_is_scipys_on_the_differences_that_are_not_zero(size, levels):
    rng = np.random.default_rng(size)
    differences = rng.integers(1, levels, size) * rng.choice([-1, 1, 1], size)
    expected = stats.wilcoxon(differences).pvalue
    assert wilcoxon(np.append(differences, [0, 0])) == pytest.approx(expected)


@pytest.mark.parametrize(("k", "alpha"), [(3, 0.05), (7, 0.1), (20, 1e-6), (200, 0.01)])
def test_the_critical_difference_follows_the_studentized_range(k, alpha):
    analysis = analyse(pd.DataFrame(np.eye(2, k)), ACCURACY, alpha, control=0)
    q = analysis.critical_difference / (k * (k + 1) / 24) ** 0.5
    assert stats.studentized_range.sf(q, k, np.inf) == pytest.approx(alpha, rel=1e-6)


@given(arrays(float, (3, 5), elements=st.integers(0, 3)))
def test_ranks_are_scipys(table):
    assert (ranks(table) == stats.rankdata(table, axis=1)).all()


SEVEN_IN_ORDER = [list(range(7, 0, -1))] * 8


def test_a_control_limits_holms_correction_to_its_own_pairs():
    everyone, controlled = analysed(SEVEN_IN_ORDER), analysed(SEVEN_IN_ORDER, control="b")
    assert {pair.holm_p for pair in everyone.pairs} == {21 / 128}
    assert [pair.holm_p for pair in controlled.pairs] == [6 / 128] * 6
    assert [pair.record("b") for pair in controlled.pairs] == [(0, 0, 8)] + [(8, 0, 0)] * 5
    assert controlled.cliques == everyone.cliques
    assert "with b, puts a ahead of b; b ahead of c, d, e, f and g." in finding(controlled)


@given(st.integers(0, 1000), st.integers(2, 6), st.sampled_from([None, "b"]))
def test_the_diagram_joins_exactly_the_pairs_that_the_findings_do_not_separate(seed, k, control):
    scores = np.random.default_rng(seed).normal(np.arange(k) / 2, size=(10, k))
    analysis = analysed(scores, control=control)
    separated = set(map(frozenset, analysis.separated))
    for pair in analysis.pairs:
        both = {pair.better, pair.worse}
        assert any(both <= set(group) for group in analysis.groups) == (both not in separated)


@pytest.mark.parametrize(
    ("control", "test", "other"), [(None, "Nemenyi", "Wilcoxon"), ("b", "Wilcoxon", "Nemenyi")]
)
def test_the_diagram_and_the_findings_name_one_test(control, test, other):
    analysis = analysed(SEVEN_IN_ORDER, control=control)
    for text in (finding(analysis), diagram(analysis, "f")[0].caption):
        assert test in text
        assert other not in text


def test_a_time_out_ranks_last_and_has_no_mean():
    analysis = analysed([[1, 2, -np.inf], [1, -np.inf, -np.inf], [1, 2, 3]])
    assert analysis.mean_ranks == pytest.approx((11 / 6, 2, 13 / 6))
    assert [pair.record("b") for pair in analysis.pairs[:2]] == [(2, 0, 1), (1, 1, 1)]
    assert "b (timed out, rank 1.83)" in finding(analysis)


def test_a_control_without_scores_leaves_all_pairs():
    analysis = analysed([[1, 2, 3, np.nan]] * 3, control="d")
    assert (analysis.control, len(analysis.pairs)) == (None, 3)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (SEVEN_IN_ORDER[:5], "too few data sets"),
        ([[2, 1]] * 5 + [[1, 1]] * 9, "ignores ties, which leaves 5 data sets"),
        (SEVEN_IN_ORDER, "With Holm's correction over 21 pairs"),
    ],
)
def test_a_test_that_cannot_succeed_is_given_its_real_cause(rows, cause):
    analysis = analysed(rows)
    text = finding(analysis) + section({"a": analysis}, "all", drawn=[]).blocks[-1].caption
    assert cause in text
    assert text.count("large difference") == 1


# Two methods' scores, the ratio of test to learning rows, and the p of Weka's PairedStatsCorrected.
WEKA = [
    (
        [91, 88, 95, 90, 87, 93, 89, 94, 92, 90],
        [88, 89, 90, 86, 87, 88, 85, 92, 87, 89],
        1 / 9,
        0.021798752,
    ),
    ([71, 78, 75, 70, 77], [74, 77, 79, 76, 77], 1 / 4, 0.28213534),
    ([60, 62, 61, 65], [50, 53, 50, 54], 1, 0.0024165038),
    ([80, 85], [79, 81], 3 / 7, 0.43635076),
    ([80, 85, 90], [80, 85, 90], 1 / 2, 1.0),
    ([81, 86, 91], [80, 85, 90], 1 / 2, 0.0),
]


@pytest.mark.parametrize(("first", "second", "ratio", "p"), WEKA)
def test_the_corrected_t_test_equals_wekas(first, second, ratio, p):
    assert corrected_t_test(np.subtract(first, second), ratio) == pytest.approx(p, rel=1e-6)


def test_one_split_allows_no_t_test():
    assert corrected_t_test([0.3], 0.5) is None
