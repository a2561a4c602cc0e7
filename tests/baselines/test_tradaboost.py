import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.synthetic import shifted_blobs
from viewshift.baselines import TrAdaBoost
from viewshift.baselines.tradaboost import later_half
from viewshift.errors import NotApplicableError

Xs, ys, Xt, yt = shifted_blobs(80, 200, widths=10, n_classes=2, shift=0.5, noise=4, seed=3)
KNOWN = dict(enumerate(yt[:60]))


def test_two_classes_follow_the_paper_s_algorithm():
    X, y, n, N = np.r_[Xs, Xt[:60]], np.r_[ys, yt[:60]], 80, 5
    w, betas, said = np.repeat([1 / 80, 1 / 60], [80, 60]), [], []
    beta = 1 / (1 + np.sqrt(2 * np.log(n) / N))
    for _ in range(N):
        h = LogisticRegression().fit(X, y, w / w.mean())
        loss = np.abs(h.predict(X) - y)
        error = w[n:] @ loss[n:] / w[n:].sum()
        assert 0 < error < 0.5
        betas.append(error / (1 - error))
        said.append(h.predict(Xt))
        w = w * np.r_[beta ** loss[:n], betas[-1] ** -loss[n:]]
    later = np.array(betas[2:])[:, None]
    expected = np.prod(later ** -np.array(said[2:]), axis=0) >= np.prod(later**-0.5)

    model = TrAdaBoost(max_iter=N, cost=1).fit(Xs, ys, X_target=Xt, known_target_labels=KNOWN)
    assert [entry["say"] for entry in model.history_] == pytest.approx(-np.log(betas))
    assert np.array_equal(model.predict(Xt), expected)


def test_it_sets_aside_source_rows_that_contradict_the_target():
    Xs, ys, Xt, yt = shifted_blobs(90, 200, shift=0)
    swapped = np.array([1, 0, 2])[ys]
    model = TrAdaBoost().fit(Xs, swapped, X_target=Xt, known_target_labels=dict(enumerate(yt[:15])))
    assert model.score(Xt[15:], yt[15:]) > 0.85


def test_it_learns_a_class_that_only_the_target_has():
    Xs, ys, Xt, yt = shifted_blobs(shift=0)
    model = TrAdaBoost(cost=1)
    model.fit(Xs[ys != 1], ys[ys != 1], X_target=Xt, known_target_labels=dict(enumerate(yt[:15])))
    assert model.score(Xt[15:], yt[15:]) > 0.9


def test_it_does_not_apply_without_target_labels():
    with pytest.raises(NotApplicableError, match="labelled target rows"):
        TrAdaBoost().fit(Xs, ys, X_target=Xt)


@pytest.mark.parametrize(("n_rounds", "first"), [(1, 1), (2, 1), (5, 3), (20, 10)])
def test_the_rounds_from_the_middle_one_vote(n_rounds, first):
    assert later_half(range(1, n_rounds + 1)) == range(first, n_rounds + 1)
