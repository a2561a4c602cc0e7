import numpy as np
import pytest
from sklearn import config_context, get_config
from sklearn.base import clone

from tests.synthetic import shifted_blobs
from viewshift.baselines import skada_adapter
from viewshift.catalogue.registry import build_estimator, find_method
from viewshift.errors import InputError

Xs, ys, Xt, yt = shifted_blobs()


@pytest.fixture
def skada():
    with config_context():
        return pytest.importorskip("skada")


def build(name):
    return build_estimator(find_method(f"skada:{name}"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["CORAL", "JDOTClassifier", "OTMapping", "SubspaceAlignment"])
def test_estimators_learn_labels_that_include_the_mask(skada, name):
    names, settings = np.array([-1, 3, 7]), get_config()
    labels = names[ys]
    model = clone(build(name)).fit(Xs, labels, X_target=Xt)
    assert np.mean(model.predict(Xt) == names[yt]) > 0.9
    assert np.mean(model.predict(Xs, domain="source") == labels) > 0.9
    assert np.array_equal(labels, names[ys])
    assert get_config() == settings


def test_settings_reach_skada_and_give_its_own_result(skada):
    A, a, B, _ = shifted_blobs(noise=2.0)
    model = clone(build("CORAL").set_params(reg=0.3, svc__C=0.5)).fit(A, a, X_target=B)
    with config_context(enable_metadata_routing=True):
        direct = skada.CORAL(reg=0.3).set_params(svc__C=0.5)
        domains = np.repeat([1, -2], [60, 50])
        direct.fit(np.vstack([A, B]), np.r_[a, [-1] * 50], sample_domain=domains)
        expected = direct.predict(B, sample_domain=domains[60:])
    inner = model.estimator_.get_params()
    assert (inner["coraladapter__reg"], inner["svc__C"]) == (0.3, 0.5)
    assert np.array_equal(model.predict(B), expected)


def test_unknown_names_are_refused(skada):
    with pytest.raises(InputError, match="Did you mean 'reg'"):
        build("CORAL").set_params(regs=1)
    with pytest.raises(InputError, match="cannot be loaded"):
        build("Absent")


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(skada_adapter, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[skada\]"):
        build("CORAL")
