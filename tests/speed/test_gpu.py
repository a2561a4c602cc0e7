"""Whole fits on a GPU against the CPU, which may use all its cores. The first fits only warm up.

A small fit may well be slower on a GPU, so these report the ratio and hold only the accuracy.
"""

import time

import pytest
import torch
from sklearn.base import clone

from tests.synthetic import shifted_blobs
from viewshift.algorithms import DLRC, MVTDAE
from viewshift.baselines import DANN

pytestmark = [
    pytest.mark.speed,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]

# The model, the rows of the source and the target, and the views' widths.
CASES = {
    "dlrc-small": (DLRC(), 200, 1000, (400, 400)),
    "dlrc-large": (DLRC(), 2000, 4000, (400, 400)),
    "mvt-dae-small": (MVTDAE(random_state=0), 500, 1000, (400, 400)),
    "mvt-dae-large": (MVTDAE(n_units=1024, batch_size=512, random_state=0), 1000, 5000, (400, 400)),
    "dann-small": (DANN(random_state=0), 500, 1000, (400, 400)),
    "dann-large": (DANN(n_units=1024, batch_size=512, random_state=0), 5000, 5000, (1024, 1024)),
}


def timed_fit(model, device, data, **changes):
    model = clone(model).set_params(device=device, **changes)
    started = time.perf_counter()
    # A fit ends by copying what it learned to the host, so no GPU work outlasts it.
    model.fit(data.Xs, data.ys, X_target=data.Xt)
    return time.perf_counter() - started, model


@pytest.mark.parametrize("case", CASES)
def test_a_fit_on_cuda_against_the_cpu(case, record_property):
    model, n_source, n_target, widths = CASES[case]
    data = shifted_blobs(n_source, n_target, widths, n_classes=10, noise=2)
    warm_up = shifted_blobs(200, 1000, widths, n_classes=10, noise=2)
    seconds, accuracy = {}, {}
    for device in ("cpu", "cuda"):
        timed_fit(model, device, warm_up, max_iter=3)
        seconds[device], fitted = timed_fit(model, device, data)
        accuracy[device] = fitted.score(data.Xt, data.yt)
    figure = (
        f"{seconds['cuda']:.3g} s on {torch.cuda.get_device_name()} against {seconds['cpu']:.3g} s "
        f"on {torch.get_num_threads()} threads: {seconds['cpu'] / seconds['cuda']:.1f} times; "
        f"accuracy {accuracy['cuda']:.1%} and {accuracy['cpu']:.1%}"
    )
    record_property("figure", figure)
    assert accuracy["cuda"] == pytest.approx(accuracy["cpu"], abs=0.03), figure
