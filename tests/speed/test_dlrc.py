"""A DLRC layer against its literal form, and against the processor's multiply rate."""

import os
import time
from functools import cache

import numpy as np
import pytest
import torch
from scipy import sparse
from threadpoolctl import threadpool_limits
from torch.utils.flop_counter import FlopCounterMode

from tests.algorithms.dlrc.literal import literal_layer
from tests.algorithms.dlrc.problems import fast_layer, layer_input, relative_error
from tests.synthetic import shifted_blobs
from viewshift.algorithms.dlrc.estimator import DLRC
from viewshift.algorithms.dlrc.stack import closest_rows, structure_matrix
from viewshift.benchmarks.suites import SUITES
from viewshift.numerics.matrices import dense, side_by_side, unit_rows
from viewshift.numerics.neighbours import squared_distances

pytestmark = pytest.mark.speed

SETTINGS = DLRC().layer_settings()
HAS_DATA = bool(os.environ.get("VIEWSHIFT_DATA"))


def drawn(suite, name):
    task = SUITES[suite].draw(name, 0)
    Xs, Xt = (side_by_side(list(side.views.values())) for side in (task.source, task.target))
    return Xs, task.source.labels, Xt, task.target.labels


def digits():
    if HAS_DATA:
        return drawn("usps-mnist", "USPS->MNIST")[:3]
    return shifted_blobs(1800, 2000, 256, n_classes=10, noise=1.5)[:3]


def text():
    if HAS_DATA:
        return drawn("reuters", "orgs->people")[:3]
    Xs, ys, Xt, _ = shifted_blobs(1237, 1208, 4771, n_classes=2, noise=3.0)
    return sparse.csr_array(Xs * (Xs > 7)), ys, sparse.csr_array(Xt * (Xt > 7))


@cache
def stack_inputs():
    """Five layers' inputs on the offline digits, each the codes of the one before."""
    Xs, ys, Xt, _ = drawn("digits-offline", "MNIST->OptDigits")
    inputs, n_source = [layer_input(Xs, ys, Xt)], len(ys)
    for _ in range(4):
        codes = fast_layer(*inputs[-1], SETTINGS).Z.T.astype(np.float64)
        source, target = codes[:n_source], codes[n_source:]
        pseudo = closest_rows(squared_distances(unit_rows(target), unit_rows(source)), ys, 0.5)
        rows = np.vstack([source, target[pseudo.rows], np.delete(target, pseudo.rows, axis=0)])
        labels = np.concatenate([ys, pseudo.labels])
        inputs.append((rows.T, structure_matrix(rows[: len(labels)], labels, n_source, 1.0)))
    return inputs


def least_seconds(work, rounds):
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def multiply_flops(X, H):
    """The flops of the passes' matrix products. Factorisations and the set-up are not counted."""

    def in_place(_, left, right, **__):
        return 2 * left[0] * left[1] * right[1]

    with FlopCounterMode(display=False, custom_mapping={torch.ops.aten.addmm_: in_place}) as count:
        fast_layer(X, H, SETTINGS)
    return count.get_total_flops()


def race(compare, request, inputs, measured, origin):
    found, expected = compare(
        lambda: [fast_layer(X, H, SETTINGS).Z for X, H in inputs],
        lambda: [literal_layer(dense(X), H, SETTINGS).Z for X, H in inputs],
        measured,
        rounds=2,
    )
    error = max(map(relative_error, found, expected))
    square = torch.ones(1500, 1500)
    with threadpool_limits(1):
        peak = 2 * 1500**3 / least_seconds(lambda: square @ square, rounds=5)
    seconds = request.getfixturevalue("benchmark").extra_info["seconds"]
    share = sum(multiply_flops(X, H) for X, H in inputs) / seconds / peak
    figure = f"{origin} data; codes differ by {error:.0e}; {share:.0%} of {peak / 1e9:.0f} GFLOP/s"
    request.node.user_properties.append(("figure", figure))
    assert error < 1e-4


@pytest.mark.parametrize(("data", "measured"), [(digits, 51), (text, 11)])
def test_first_layer(compare, request, data, measured):
    race(compare, request, [layer_input(*data())], measured, "real" if HAS_DATA else "generated")


def test_layers_two_to_five(compare, request):
    race(compare, request, stack_inputs()[1:], 18, "real")
