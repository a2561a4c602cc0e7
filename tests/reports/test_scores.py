import numpy as np
import pytest
from scipy import stats

from tests.reports.generated import cell, document, seeds
from viewshift.reports.scores import score, standard_error


def only_arm(cells):
    return document(cells).groups[0].variants[0]


def test_a_standard_error_does_not_hang_on_how_its_terms_are_added():
    for values in np.random.default_rng(0).random((50, 5)).tolist():
        assert standard_error(values) == standard_error(values[::-1])


def test_a_means_standard_error_is_over_the_per_seed_means():
    first, second = [0.5, 0.6, 0.7], [0.9, 0.7, 0.65]
    variant = only_arm(seeds("s", "a->b", "m", first) + seeds("s", "b->a", "m", second))
    found = score(variant, ["a->b", "b->a"])
    assert found.mean == pytest.approx(67.5)
    assert found.stderr == pytest.approx(100 * stats.sem(np.mean([first, second], axis=0), ddof=1))


def test_a_cell_computed_once_stands_for_every_seed():
    variant = only_arm([*seeds("s", "a->b", "m", [0.5, 0.7]), cell("s", "b->a", "m", 0.8, once=1)])
    found = score(variant, ["a->b", "b->a"])
    assert (found.mean, found.stderr) == pytest.approx((70, 5))
    assert score(variant, ["b->a"]).stderr is None


def test_a_mean_uses_only_the_seeds_that_every_task_finished():
    variant = only_arm(
        seeds("s", "a->b", "m", [0.5, 0.5, 0.9]) + seeds("s", "b->a", "m", [0.7, 0.7])
    )
    found = score(variant, ["a->b", "b->a"])
    assert (found.mean, found.seeds) == (pytest.approx(60), (0, 1))
    assert score(variant, ["a->b", "a->c"]) is None
