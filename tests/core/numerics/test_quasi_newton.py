from itertools import islice

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from viewshift.numerics.quasi_newton import descend


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_it_falls_at_each_step_to_the_floor_of_a_curved_valley_and_stops(precision):
    start = np.array([-1.2, 1, -1.2, 1], dtype=precision)
    steps = list(islice(descend(lambda x: (float(rosen(x)), rosen_der(x)), start), 300))
    assert len(steps) < 300
    assert (np.diff([step.value for step in steps]) < 0).all()
    assert steps[-1].point.dtype == precision
    np.testing.assert_allclose(steps[-1].point, 1, atol=1e-3)


def test_the_promise_is_the_whole_fall_of_a_round_bowl():
    first, last = descend(lambda x: (float(x @ x) / 2 + 7, x), np.array([3.0, 4.0]))
    assert (first.promise, last.value, last.promise) == (12.5, 7, 0)
