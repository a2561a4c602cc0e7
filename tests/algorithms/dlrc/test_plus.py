import numpy as np
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from tests.algorithms.dlrc.literal import literal_layers
from tests.algorithms.dlrc.problems import relative_error
from tests.synthetic import shifted_blobs
from viewshift.algorithms.dlrc.plus import DLRCPlus, smoothed
from viewshift.algorithms.dlrc.stack import most_confident_rows
from viewshift.baselines.source_nn import SourceNN
from viewshift.numerics.graphs import cosine_graph


def centred(rows):
    return normalize(rows - rows.mean(axis=0))


def literal_scores(target, source, labels):
    cosines, votes = target @ source.T, np.zeros((len(target), 3))
    for row, voters in enumerate(np.argsort(-cosines)[:, :10]):
        np.add.at(votes[row], labels[voters], np.exp(20 * cosines[row, voters]))
    return normalize(votes, "l1")


def test_the_stack_is_the_literal_one_with_its_own_labels_and_a_ridge_regression():
    Xs, ys, Xt, _ = shifted_blobs(36, 40, noise=2.5)
    model = DLRCPlus(n_layers=3).fit(Xs, ys, X_target=Xt)
    inputs = np.vstack([centred(normalize(Xs)), centred(normalize(Xt))])
    graph = cosine_graph(inputs[36:], 10)

    def scores(joined):
        return smoothed(literal_scores(joined[36:], joined[:36], ys), graph, 0.8)

    def surest(joined):
        return most_confident_rows(scores(joined), 0.5)

    layers = literal_layers(model, inputs, ys, surest)
    expected = scores(normalize(np.hstack(layers))).argmax(axis=1)
    np.testing.assert_array_equal(model.predict(Xt), expected)

    Z = normalize(sum(layers))
    ridge = Ridge(1.0, fit_intercept=False).fit(inputs, Z - Z.mean(axis=0))
    source, target = map(centred, np.split(ridge.predict(inputs), [36]))
    found = model.transform(Xt) @ model.transform(Xs, "source").T
    assert relative_error(found, target @ source.T) < 1e-4


def test_each_class_gives_its_share_of_pseudo_labels_by_margin():
    first = np.array([0.9, 0.6, 0.8, 0.7, 0.45])
    pseudo = most_confident_rows(np.column_stack([first, 1 - first]), 0.5)
    assert dict(zip(*pseudo, strict=True)) == {0: 0, 2: 0, 4: 1}


def test_smoothing_nears_its_closed_form():
    rng = np.random.default_rng(0)
    graph, scores = cosine_graph(rng.normal(size=(30, 4)), 5), rng.random((30, 3))
    walk = normalize(graph.toarray(), "l1")
    expected = 0.5 * np.linalg.solve(np.eye(30) - 0.5 * walk, scores)
    np.testing.assert_allclose(smoothed(scores, graph, 0.5), expected, atol=1e-3)


def test_it_undoes_a_shift_between_domains_with_unequal_classes():
    Xs, ys, Xt, yt = shifted_blobs(150, 240, shift=2.0)
    source, target = (np.arange(len(y)) < np.array([1, 0.5, 0.25])[y] * len(y) for y in (ys, yt))
    Xs, ys, Xt, yt = Xs[source], ys[source], Xt[target], yt[target]
    assert SourceNN().fit(Xs, ys, X_target=Xt).score(Xt, yt) < 0.85
    assert DLRCPlus().fit(Xs, ys, X_target=Xt).score(Xt, yt) > 0.95


def test_a_row_past_the_cap_gets_the_label_of_the_nearest_fitted_row():
    Xs, ys, Xt, _ = shifted_blobs(36, 120, noise=1.5)
    stages = []
    model = DLRCPlus(max_target_rows=40).fit(Xs, ys, X_target=Xt, callback=stages.append)
    codes, last = model.transform(Xt), stages[-1]
    assert len(last.rows) == 40
    nearest = cdist(codes, codes[last.rows]).argmin(axis=1)
    np.testing.assert_array_equal(model.predict(Xt), last.predictions[nearest])
