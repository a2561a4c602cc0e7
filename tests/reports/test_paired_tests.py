import numpy as np
import pytest
from scipy import stats

from tests.reports.generated import by_name, cell, document, footnotes, seeds, table
from viewshift.reports.paired_tests import OVER_TASKS, Basis, Difference
from viewshift.reports.results import UNSCORED
from viewshift.reports.row_bootstrap import MAX_GROUPS


def difference(cells):
    made = document(cells)
    group = made.groups[0]
    return made.paired.difference(*group.defaults(["a", "b"]), group.tasks)


def pair(task, first, second, seed=0, **columns):
    return [
        cell("s", task, name, right.mean(), seed, outcomes=right, **columns)
        for name, right in (("a", first), ("b", second))
    ]


@pytest.mark.parametrize("rows", [25, 400, 10_000])
def test_the_standard_error_is_that_of_the_paired_rows(rows):
    first, flips = np.random.default_rng(0).random((2, 60, rows))
    first, second = first < 0.6, (first < 0.6) ^ (flips < 0.1)
    found = difference([c for n in range(60) for c in pair(f"x->{n}", first[n], second[n])])
    assert found.estimate == pytest.approx(100 * (first.mean() - second.mean()))
    assert found.stderr == pytest.approx(100 * stats.sem((first * 1.0 - second).ravel()), rel=0.04)


def test_tasks_with_one_target_share_its_rows():
    first, second = np.random.default_rng(0).random((2, 500)) < 0.5
    alone = difference(pair("x->t", first, second)).stderr
    shared = difference(pair("x->t@1h", first, second) + pair("y->t@4h", first, second))
    apart = difference(pair("x->t", first, second) + pair("x->u", first, second))
    assert shared.stderr == pytest.approx(alone)
    assert apart.stderr == pytest.approx(alone / 2**0.5, rel=0.1)


def test_rows_are_joined_by_unit_not_by_position():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 500)) < 0.5
    order = rng.permutation(500)
    shuffled = pair("x->t", first[order], second[order], seed=1, units=order)
    both = difference(pair("x->t", first, second) + shuffled)
    assert both.stderr == pytest.approx(difference(pair("x->t", first, second)).stderr)


def test_unscored_rows_count_for_nothing():
    partly = np.where(np.arange(200) < 50, UNSCORED, 1)
    cells = [cell("s", "x->t", "a", 1.0, outcomes=partly), cell("s", "x->t", "b", 1.0, rows=200)]
    assert difference(cells).interval(1) == (0, 0)


def test_when_seeds_dominate_the_interval_is_students():
    accuracies = [0.3, 0.5, 0.6, 0.8, 0.9]
    cells = seeds("s", "x->t", "a", accuracies, rows=20_000)
    found = difference([*cells, cell("s", "x->t", "b", 0.0, rows=20_000, once=1)])
    low, high = stats.t.interval(0.95, 4, np.mean(accuracies), stats.sem(accuracies))
    assert np.ptp(found.interval(1)) == pytest.approx(100 * (high - low), rel=0.08)


def test_noise_that_is_new_in_every_seed_widens_the_interval_by_at_most_root_two():
    rng = np.random.default_rng(0)
    cells = [
        row
        for target in range(8)
        for seed in range(5)
        for row in pair(f"x->{target}", *(rng.random((2, 200)) < 0.5), seed)
    ]
    true_stderr = 100 * (0.5 / (8 * 5 * 200)) ** 0.5
    assert 1 < difference(cells).stderr / true_stderr < 1.15 * 2**0.5


def test_the_interval_widens_with_the_number_of_comparisons():
    found = Difference(0.0, 1.0, 1e9, 1)
    assert found.interval(1)[1] == pytest.approx(1.960, abs=1e-3)
    assert found.interval(10)[1] == pytest.approx(2.807, abs=1e-3)


def coverage(trials, day_spread, seed_spread):
    """Two tasks on one target of 40 days, five seeds, and a true gain of 5 points."""
    rng, days, covered = np.random.default_rng(1), np.repeat(np.arange(40), 10), 0
    for _ in range(trials):
        by_day = rng.uniform(-day_spread, day_spread, 40)[days]
        hardness, cells = rng.random((2, 400)), []
        for task in ("x->t", "y->t"):
            for seed in range(5):
                level = 0.55 + by_day + rng.uniform(-seed_spread, seed_spread)
                cells += pair(task, hardness[0] < level, hardness[1] < 0.5, seed, units=days)
        low, high = difference(cells).interval(1)
        covered += low <= 5 <= high
    return covered / trials


@pytest.mark.parametrize(
    ("trials", "tolerance"), [(100, 0.054), pytest.param(2000, 0.02, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(("day_spread", "seed_spread"), [(0.4, 0.0), (0.0, 0.3), (0.2, 0.15)])
def test_intervals_cover_the_true_difference(trials, tolerance, day_spread, seed_spread):
    assert coverage(trials, day_spread, seed_spread) == pytest.approx(0.95, abs=tolerance)


def test_other_cells_on_other_rows_move_no_interval():
    rng = np.random.default_rng(0)
    compared = [
        row
        for seed in range(3)
        for row in pair("x->t", *(rng.random((2, 90)) < 0.5), seed, units=rng.permutation(400)[:90])
    ]
    further_seeds = [cell("s", "x->t", "c", 0.5, 7, rows=90, units=np.arange(400, 490))]
    other_task = [cell("s", "y->t", "c", 0.5, rows=90, units=np.arange(500, 590))]
    assert difference(compared + further_seeds + other_task) == difference(compared)


def test_the_p_value_is_students_and_agrees_with_the_interval():
    assert Difference(2.776, 1.0, 4, 1).p_value == pytest.approx(0.05, abs=1e-4)
    assert Difference(2.776, 1.0, 4, 1).interval(1)[0] == pytest.approx(0, abs=1e-3)
    assert (Difference(0, 0, 4, 1).p_value, Difference(1, 0, 4, 1).p_value) == (1, 0)


@pytest.mark.parametrize("rows", [400, 5 * MAX_GROUPS])
def test_cells_with_only_their_outcomes_get_the_bootstrap_s_standard_error(rows):
    rng = np.random.default_rng(0)
    first = rng.random(rows) < 0.6
    second = first ^ (rng.random(rows) < 0.1)
    found = difference(pair("x->y", first, second, jackknife=""))
    assert found.basis is Basis.BOOTSTRAP
    assert found.stderr == pytest.approx(100 * stats.sem(first * 1.0 - second), rel=0.08)


def test_a_cell_with_only_its_outcomes_pairs_with_a_fresh_one_by_rows():
    fresh, other = pair("x->y", *(np.random.default_rng(0).random((2, 300)) < 0.5))
    assert difference([fresh, other | {"jackknife": ""}]) == difference([fresh, other])


def bare(cells):
    return [row | {"jackknife": ""} | {"outcomes": ""} for row in cells]


def test_a_fresh_cell_meets_one_without_rows_over_tasks_and_the_table_says_so():
    ours = np.array([[0.7, 0.72, 0.71], [0.5, 0.52, 0.5], [0.9, 0.88, 0.9], [0.6, 0.6, 0.63]])
    theirs = ours - np.array([[0.1], [0.2], [0.05], [0.12]])

    def cells(first, second):
        fresh = [c for n, row in enumerate(ours) for c in seeds("s", f"x->{n}", first, row)]
        old = [c for n, row in enumerate(theirs) for c in seeds("s", f"x->{n}", second, row)]
        return fresh + bare(old)

    expected = stats.ttest_rel(ours.mean(axis=1), theirs.mean(axis=1))
    assert difference(cells("a", "b")).p_value == pytest.approx(expected.pvalue)
    gains = table(cells("tca", "source-nn"), "points gained")
    assert footnotes(gains, by_name(gains)["TCA", "Method"]) == OVER_TASKS
    assert "paired t-test over tasks and seeds" in " ".join(gains.notes.details)


def test_without_rows_one_task_is_compared_over_its_seeds():
    ours, theirs = [0.7, 0.75, 0.72, 0.8], [0.6, 0.7, 0.71, 0.66]
    found = difference(bare(seeds("s", "x->t", "a", ours) + seeds("s", "x->t", "b", theirs)))
    assert found.p_value == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)


def test_without_rows_or_seeds_or_tasks_nothing_is_judged():
    cells = [cell("s", "x->t", name, level, once=1) for name, level in (("a", 0.7), ("b", 0.6))]
    assert difference(bare(cells)).has_too_few_seeds
