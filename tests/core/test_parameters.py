import re

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from viewshift import parameters
from viewshift.baselines import TCA
from viewshift.errors import InputError
from viewshift.parameters import check_parameters


def estimator(constraints, value):
    model = TCA(n_components=value)
    model._parameter_constraints = {"n_components": constraints}
    return model


@pytest.mark.parametrize(
    ("constraints", "good", "bad", "words"),
    [
        (parameters.COUNT, [1, np.int64(7)], [0, 1.0, "1", None], "an int in the range [1, inf)"),
        (parameters.SEED, [0, None], [-1], "an int in the range [0, inf) or None"),
        (parameters.POSITIVE, [1e-9, 3], [0, np.inf, np.nan], "a float in the range (0, inf)"),
        (parameters.SHARE, [0, np.float32(1)], [1.01, (0, 1)], "a float in the range [0, 1]"),
        (parameters.SHARE_BELOW_ONE, [0, 0.99], [1], "a float in the range [0, 1)"),
        (parameters.FLAG, [True, np.False_], [1, "no"], "True or False"),
        (parameters.DEVICE, ["cpu"], [0], "an instance of 'str'"),
        (parameters.one_of("a", "b"), ["b"], ["c", ["a"]], "a str among {'a', 'b'}"),
        ([callable], [len], [3], "a callable"),
    ],
)
def test_a_value_outside_its_range_is_refused_with_the_range(constraints, good, bad, words):
    for value in good:
        check_parameters(estimator(constraints, value))
    for value in bad:
        message = f"The 'n_components' parameter of TCA must be {words}. Got {value!r} instead."
        with pytest.raises(InputError, match=re.escape(message)):
            check_parameters(estimator(constraints, value))


def test_a_table_in_scikit_learns_own_terms_is_checked_too():
    check_parameters(LogisticRegression(tol=2, random_state=np.random.RandomState(0)))
    with pytest.raises(InputError, match="'tol' parameter of LogisticRegression must be a float"):
        check_parameters(LogisticRegression(tol=-1))
