import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from viewshift.trust import estimate_accuracy, fit_sharpness


def too_sure(rng, offset, n_rows=400):
    """Probabilities that favour class 0, and labels that bear them out less, by `offset`."""
    confidence = rng.uniform(0.55, 0.99, n_rows)
    labels = (rng.random(n_rows) > expit(logit(confidence) - offset)).astype(int)
    return np.column_stack([confidence, 1 - confidence]), labels


def test_without_labels_calibrated_probabilities_give_their_mean_confidence():
    probabilities, _ = too_sure(np.random.default_rng(0), 0)
    expected = estimate_accuracy(probabilities, optimism=0)
    assert expected.estimate == pytest.approx(probabilities[:, 0].mean(), abs=1e-6)
    assert 0 < expected.low < expected.estimate < expected.high < 1


def test_labels_overrule_a_confidence_that_is_far_out():
    probabilities, labels = too_sure(np.random.default_rng(0), 3)
    told = estimate_accuracy(probabilities, dict(enumerate(labels[:60])), optimism=0, doubt=0.4)
    assert told.estimate == pytest.approx((labels == 0).mean(), abs=0.1)


def test_the_range_stays_honest_when_only_the_least_sure_rows_are_labelled():
    rng, held, narrowing = np.random.default_rng(0), [], []
    for _ in range(150):
        probabilities, labels = too_sure(rng, rng.normal(0.5, 0.8))
        known = {row: labels[row] for row in np.argsort(probabilities[:, 0])[:30]}
        told, untold = estimate_accuracy(probabilities, known), estimate_accuracy(probabilities)
        held.append(told.low <= (labels == 0).mean() <= told.high)
        narrowing.append((told.high - told.low) / (untold.high - untold.low))
    assert np.mean(held) >= 0.8
    assert np.mean(narrowing) < 0.6


def test_a_small_batch_gets_a_wider_range():
    few, many = (estimate_accuracy(np.tile([0.8, 0.2], (n, 1)), doubt=0.2) for n in (10, 1000))
    assert few.high - few.low > 2 * (many.high - many.low)


def test_sharpness_recovers_the_factor_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3))
    labels = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_sharpness(scores, labels) == pytest.approx(2.5, rel=0.08)


def test_a_few_rows_that_are_all_right_do_not_give_certainty():
    scores = np.eye(2)[[0, 1] * 4]
    factor = fit_sharpness(scores, scores.argmax(axis=1))
    assert softmax(factor * scores[0])[0] == pytest.approx(8.5 / 9, abs=1e-3)
