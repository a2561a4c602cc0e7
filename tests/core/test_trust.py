from functools import partial

import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from viewshift.trust import HeldOut, estimate_accuracy, fit_inverse_temperature


def too_sure(rng, offset, n_rows=400):
    """Confidences, and whether each row is right, which is less likely by `offset`."""
    confidence = rng.uniform(0.55, 0.99, n_rows)
    return confidence, rng.random(n_rows) <= expit(logit(confidence) - offset)


def test_without_labels_calibrated_probabilities_give_their_mean_confidence():
    confidence, _ = too_sure(np.random.default_rng(0), 0)
    expected = estimate_accuracy(confidence, error_scale=0.8)
    assert expected.estimate == pytest.approx(confidence.mean(), abs=1e-6)
    assert 0 < expected.low < expected.estimate < expected.high < 1


def test_labels_overrule_a_confidence_that_is_far_out():
    confidence, right = too_sure(np.random.default_rng(0), 3)
    found = estimate_accuracy(confidence, HeldOut(confidence[:60], right[:60]), error_scale=0.4)
    assert found.estimate == pytest.approx(right.mean(), abs=0.1)


def test_the_range_stays_honest_when_only_the_least_sure_rows_are_labelled():
    rng, held, narrowing = np.random.default_rng(0), [], []
    for _ in range(150):
        confidence, right = too_sure(rng, rng.normal(0.5, 0.8))
        known = np.argsort(confidence)[:30]
        estimate = partial(estimate_accuracy, confidence, error_scale=0.8, bias=0.5)
        before, after = estimate(), estimate(HeldOut(confidence[known], right[known]))
        held.append(after.low <= right.mean() <= after.high)
        narrowing.append((after.high - after.low) / (before.high - before.low))
    assert np.mean(held) >= 0.8
    assert np.mean(narrowing) < 0.6


def test_a_small_batch_gets_a_wider_range():
    few, many = (estimate_accuracy(np.full(n, 0.8), error_scale=0.2) for n in (10, 1000))
    assert few.high - few.low > 2 * (many.high - many.low)


def test_the_inverse_temperature_recovers_the_factor_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3))
    labels = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_inverse_temperature(scores, labels) == pytest.approx(2.5, rel=0.08)


def test_a_few_rows_that_are_all_right_do_not_give_certainty():
    scores = np.eye(2)[[0, 1] * 4]
    factor = fit_inverse_temperature(scores, scores.argmax(axis=1))
    assert softmax(factor * scores[0])[0] == pytest.approx(8.5 / 9, abs=1e-3)
