import json

import numpy as np
import pytest
from scipy import stats

from viewshift import InputError
from viewshift.baselines import DANN, TCA
from viewshift.selection.spaces import checked_space, list_candidates, plain_space

SPACE = {"regularisation": stats.loguniform(0.01, 100), "n_components": stats.randint(2, high=9)}


def test_a_budget_is_spent_on_distinct_draws_after_the_present_values():
    first, *drawn = list_candidates(TCA(), SPACE, 400, random_state=0)
    assert first == {"regularisation": 1.0, "n_components": 20}
    assert len({json.dumps(candidate) for candidate in drawn}) == 399
    assert {candidate["n_components"] for candidate in drawn} == set(range(2, 9))
    exponents = np.log10([candidate["regularisation"] for candidate in drawn])
    assert stats.kstest(exponents, stats.uniform(-2, 4).cdf).pvalue > 0.01


def test_a_larger_budget_begins_with_the_smaller_ones_candidates():
    few, many, other = (list_candidates(TCA(), SPACE, *given) for given in [(5, 0), (9, 0), (5, 1)])
    assert few == many[:5] != other


@pytest.mark.parametrize(("trials", "expected"), [(None, 4), (1, 1), (3, 3), (4, 4), (50, 4)])
def test_a_space_of_lists_is_never_tried_twice(trials, expected):
    candidates = list_candidates(TCA(), {"n_components": [5, 10, 20, 40]}, trials, random_state=0)
    assert len({candidate["n_components"] for candidate in candidates}) == len(candidates)
    assert len(candidates) == expected


def test_a_space_gives_the_same_candidates_through_json():
    again = json.loads(json.dumps(plain_space(checked_space(TCA(), SPACE))))
    assert again["regularisation"] == {"loguniform": [0.01, 100]}
    assert list_candidates(TCA(), again, 6, 0) == list_candidates(TCA(), SPACE, 6, 0)


def test_a_network_searches_its_learning_rate():
    assert len({found["learning_rate"] for found in list_candidates(DANN(), None, None, 0)}) == 10


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "needs a list"),
        (3, "needs a list"),
        ({"logunifrom": [1, 2]}, "no distribution"),
        ({"kstest": [1, 2]}, "no distribution"),
        ({"loguniform": [5, 1]}, "cannot take"),
        ({"loguniform": 5}, "cannot take"),
    ],
)
def test_a_faulty_space_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        checked_space(TCA(), {"regularisation": values})
