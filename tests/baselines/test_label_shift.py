import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from scipy.stats import norm

from viewshift.baselines import BBSE, EMPrior, SourceLinear
from viewshift.baselines.bbse import share_ratios
from viewshift.baselines.em_prior import likeliest_shares, temperature_and_biases
from viewshift.benchmarks.suites.target_rows import thin_classes
from viewshift.datasets.digits import load_offline_digits
from viewshift.numerics.cost_search import held_out_log_probabilities


def two_gaussians(counts, seed):
    labels = np.repeat([0, 1], counts)
    return np.random.default_rng(seed).normal(1.5 * labels)[:, None], labels


Xs, ys = two_gaussians([12_000, 8000], 0)
Xt, yt = two_gaussians([1000, 9000], 1)


def test_held_out_rows_cannot_be_memorised():
    X, labels = np.eye(41), np.r_[np.arange(40) % 2, 2]
    logs = held_out_log_probabilities(X, labels, 3, cost=1e4, n_folds=4)
    assert np.exp(logs[np.arange(40), labels[:40]]).max() < 0.6
    assert np.isfinite(logs).all()


def test_em_finds_the_shares_of_greatest_likelihood():
    densities = norm.pdf(Xt, [0, 1.5])
    best = minimize_scalar(lambda q: -np.log(densities @ [q, 1 - q]).sum(), bounds=(0, 1)).x
    found = likeliest_shares(densities, np.array([0.6, 0.4]), 1000)
    assert found == pytest.approx([best, 1 - best], abs=1e-4)


def test_calibration_recovers_a_temperature_and_biases():
    rng = np.random.default_rng(0)
    scores = 4 * rng.normal(size=(20_000, 3))
    labels = rng.multinomial(1, softmax(0.3 * scores + [0, 1, -1], axis=1)).argmax(axis=1)
    inverse_temperature, biases = temperature_and_biases(scores, labels)
    assert [inverse_temperature, *(biases - biases[0])] == pytest.approx([0.3, 0, 1, -1], abs=0.05)


def test_em_prior_gives_each_domain_its_own_posterior():
    model, grid = EMPrior().fit(Xs, ys, X_target=Xt), np.linspace(-2, 3, 20)[:, None]
    for domain, shares in (("source", [0.6, 0.4]), ("target", [0.1, 0.9])):
        joint = norm.pdf(grid, [0, 1.5]) * shares
        expected = joint / joint.sum(axis=1, keepdims=True)
        assert model.predict_proba(grid, domain) == pytest.approx(expected, abs=0.06)


def test_calibration_saves_an_underconfident_classifier():
    raw, calibrated = (
        EMPrior(calibrate, cost=4e-5).fit(Xs, ys, X_target=Xt).class_shares_[0]
        for calibrate in (False, True)
    )
    assert abs(calibrated - 0.1) < 0.03 < abs(raw - 0.1)


def test_bbse_inverts_the_confusion_matrix():
    # Class 0 is called 1 a fifth of the time, and class 1 is called 0 a tenth of the time.
    labels, on_source = np.repeat([0, 1], [20, 10]), np.repeat([0, 1, 0, 1], [16, 4, 1, 9])
    quarter_of_class_0 = np.repeat([0, 1], [8 + 3, 2 + 27])
    ratios = share_ratios(labels, on_source, quarter_of_class_0, 2)
    assert ratios == pytest.approx([(1 / 4) / (2 / 3), (3 / 4) / (1 / 3)])
    assert share_ratios(labels, on_source, np.ones(5, int), 2)[0] == 0


@pytest.mark.parametrize("on_target", [0, 1])
def test_bbse_assumes_no_shift_if_its_classifier_tells_nothing(on_target):
    ratios = share_ratios(np.arange(10) % 2, np.zeros(10, int), np.full(4, on_target), 2)
    assert ratios == pytest.approx([1, 1])


@pytest.mark.parametrize("method", [EMPrior, BBSE])
def test_the_shares_improve_on_the_control(method):
    control, model = (m().fit(Xs, ys, X_target=Xt) for m in (SourceLinear, method))
    assert model.class_shares_ == pytest.approx([0.1, 0.9], abs=0.03)
    assert model.score(Xt, yt) > control.score(Xt, yt) + 0.15


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))]
)
@pytest.mark.parametrize("method", [EMPrior, BBSE])
def test_the_shares_of_thinned_digits_are_recovered(method, seed):
    rng, digits = np.random.default_rng(seed), load_offline_digits("OptDigits")
    source, target = map(digits.take, np.array_split(rng.permutation(len(digits)), 2))
    target = thin_classes(target, 0.1, rng)
    shares = np.bincount(target.labels) / len(target)
    assert np.abs(shares - 0.1).max() > 0.1

    model = method().fit(source.views["pixels"], source.labels, X_target=target.views["pixels"])
    assert model.class_shares_ == pytest.approx(shares, abs=0.03)
