"""Every method that runs on torch takes a device, and gives on a GPU what it gives on the CPU."""

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.base import clone

from tests.synthetic import shifted_blobs
from viewshift.algorithms import DLRC, MVTDAE, DLRCPlus, MVTDAEPlus
from viewshift.baselines import CDAN, DANN, DSAN, MCC, SHOT, DeepCORAL, FineTune

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

# Few steps, since training amplifies the devices' differences in rounding.
NETWORK = {"max_iter": 20, "random_state": 0}
MODELS = {
    "dlrc": DLRC(n_layers=2),
    "dlrc-plus": DLRCPlus(),
    "mvt-dae": MVTDAE(n_atoms=12, **NETWORK),
    "mvt-dae-literal": MVTDAE(n_atoms=12, anchor_target_encoder=False, **NETWORK),
    "mvt-dae-plus": MVTDAEPlus(n_atoms=12, **NETWORK),
    "mvt-dae-plus, in rounds": MVTDAEPlus(
        n_atoms=12, view_dropout=0.5, self_training_weight=1.0, **NETWORK
    ),
    "fine-tune": FineTune(**NETWORK),
    "dann": DANN(**NETWORK),
    "cdan": CDAN(**NETWORK),
    "cdan, with a random map": CDAN(n_units=1400, entropy_weighting=True, **NETWORK),
    "deep-coral": DeepCORAL(**NETWORK),
    "dsan": DSAN(**NETWORK),
    "mcc": MCC(**NETWORK),
    "shot": SHOT(**NETWORK),
}


def gpu_allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


@needs_cuda
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("widths", [(5, 7), (40, 90)], ids=["tall", "wide"])
@pytest.mark.parametrize("name", MODELS)
def test_cuda_agrees_with_the_cpu(name, widths, form):
    Xs, ys, Xt, _ = shifted_blobs(widths=widths)
    Xs, Xt = ([form(view) for view in views] for views in (Xs, Xt))
    on_cpu = clone(MODELS[name]).fit(Xs, ys, X_target=Xt)
    before = gpu_allocations()
    on_cuda = clone(MODELS[name]).set_params(device="cuda").fit(Xs, ys, X_target=Xt)
    assert gpu_allocations() > before

    found, expected = on_cuda.transform(Xt), on_cpu.transform(Xt)
    assert np.linalg.norm(found - expected) < 0.02 * np.linalg.norm(expected)
    if hasattr(on_cpu, "predict_proba"):
        assert on_cuda.predict_proba(Xt) == pytest.approx(on_cpu.predict_proba(Xt), abs=0.01)
    else:
        assert np.mean(on_cuda.predict(Xt) == on_cpu.predict(Xt)) > 0.95


def test_every_method_with_a_device_is_compared_on_cuda():
    from viewshift.catalogue.methods import BUILT_IN
    from viewshift.catalogue.registry import build_estimator

    methods = [entry for entry in BUILT_IN.values() if entry.location]
    with_device = {entry.name for entry in methods if hasattr(build_estimator(entry), "device")}
    assert with_device == {name.partition(",")[0] for name in MODELS}
