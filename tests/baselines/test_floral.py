import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.special import entr
from sklearn.tree import DecisionTreeClassifier

from tests.synthetic import shifted_blobs
from viewshift.baselines.floral import FLORAL, tradaboost, tree_labels
from viewshift.baselines.floral_clusters import Clustering, related_dictionaries, view_graph
from viewshift.baselines.source_linear import SourceLinear
from viewshift.baselines.target_only import TargetOnly
from viewshift.errors import InputError, NotApplicableError
from viewshift.migrations import migrated
from viewshift.views import pooled

Xs, ys, Xt, yt = shifted_blobs(widths=(6, 5))
KNOWN = dict(enumerate(yt[:12]))
LABELS, VIEWS = np.tile(ys, 2), np.repeat([0, 1], 60)
EDGES = view_graph(Xs, np.ones((60, 2), dtype=bool), 10)


def objective(chosen):
    everything, walk = np.zeros((2, 120, 120))
    for matrix, edges in ((everything, EDGES), (walk, chosen)):
        for start, end, weight in edges:
            matrix[start, end] = matrix[end, start] = weight
    degrees = everything.sum(axis=1)
    clusters = connected_components(walk)[1]
    walk += np.diag(np.maximum(degrees - walk.sum(axis=1), 0))
    total = degrees @ entr(walk / degrees[:, None]).sum(axis=1) / degrees.sum()
    for members in clusters == np.unique(clusters)[:, None]:
        total += np.bincount(LABELS[members]).max() / 120 + entr(members.mean())
        total += members.mean() * entr(np.bincount(VIEWS[members]) / members.sum()).sum()
    return total


def test_a_gain_is_the_change_in_the_four_terms():
    clustering, chosen = Clustering(EDGES, LABELS, VIEWS), []
    for edge in EDGES[::7]:
        if clustering.root(edge[0]) != clustering.root(edge[1]):
            assert clustering.gain(edge) == pytest.approx(
                objective([*chosen, edge]) - objective(chosen), abs=1e-9
            )
            clustering.add(edge)
            chosen.append(edge)


@pytest.mark.parametrize("n_clusters", [4, 30])
def test_there_are_exactly_k_clusters(n_clusters):
    assert len(set(Clustering(EDGES, LABELS, VIEWS).merge_down_to(n_clusters))) == n_clusters


def test_stray_rows_do_not_leave_the_rest_in_one_cluster():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    X = np.zeros((65, 7))
    X[:60, :2] = rng.normal(size=(60, 2)) + np.outer(3 * labels - 1.5, [1, 0])
    X[60:, 2:] = 50 * np.eye(5)
    (atoms,) = related_dictionaries([X], np.ones((65, 1), dtype=bool), np.resize(labels, 65), 2, 10)
    assert np.sort(atoms[:, 0]) == pytest.approx([-1, 1], abs=0.1)


def test_wide_views_of_noise_do_not_drown_the_view_that_tells_the_class():
    X, y, target, truth = shifted_blobs(200, 300, 4, shift=0, noise=0.3)
    noise = np.random.default_rng(0).normal(size=(2, 500, 40))
    source, target = [X, *noise[:, :200]], [target, *noise[:, 200:]]
    model = FLORAL().fit(
        source, y, X_target=target, known_target_labels=dict(enumerate(truth[:30]))
    )
    assert model.transform(target).min() >= 0
    assert model.score(target, truth) > 0.8


def test_a_missing_view_has_no_vertex():
    present = np.array([[True, False], [True, True], [False, True]])
    edges = view_graph([np.array([[0.0], [1], [9]])] * 2, present, 1)
    assert [edge[:2] for edge in edges] == [(0, 1), (2, 3), (1, 2)]


def test_codes_meet_the_lassos_conditions():
    model = FLORAL(sparsity=0.1, n_rounds=1).fit(Xs[0], ys, X_target=Xt[0])
    (atoms,), codes = model.dictionaries_, model.transform(Xt[0])
    both = np.vstack([Xs[0], Xt[0]])
    grad = 2 * ((Xt[0] - both.mean(axis=0)) / both.std(axis=0) - codes @ atoms) @ atoms.T
    assert np.allclose(np.linalg.norm(atoms, axis=1), 1)
    assert np.abs(grad).max() < 0.1 + 5e-3
    assert np.allclose(grad[codes != 0], 0.1 * np.sign(codes[codes != 0]), atol=5e-3)


def test_pooling_ignores_missing_views():
    codes = [np.full((3, 1), -2.0), np.full((3, 1), 5.0)]
    present = np.array([[True, True], [True, False], [False, False]])
    assert pooled(np.stack(codes, axis=1), present).ravel().tolist() == [5, -2, 0]


def test_boosting_is_multi_class_tradaboost():
    A, a, B, b = shifted_blobs(widths=3, noise=1.5)
    X, y, weights = np.vstack([A, B]), np.concatenate([a, b]), np.ones(110)
    for voter in tradaboost(A, a, B, b, 3, 5, 2):
        weights /= weights.sum()
        tree = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y, weights)
        assert np.array_equal(tree_labels(voter["tree"], X), tree.predict(X))
        wrong = tree.predict(X) != y
        error = weights[60:] @ wrong[60:] / weights[60:].sum()
        assert voter["say"] == pytest.approx(np.log(2 * (1 - error) / error))
        weights[60:] *= (2 * (1 - error) / error) ** wrong[60:]
        weights[:60] /= (1 + np.sqrt(2 * np.log(60) / 5)) ** wrong[:60]


def test_each_round_is_reported_and_the_last_is_the_result():
    stages = []
    model = FLORAL()
    model.fit(Xs, ys, X_target=Xt, known_target_labels=KNOWN, callback=stages.append)
    assert [stage.step for stage in stages] == list(range(1, 21))
    assert np.array_equal(stages[-1].predictions, model.predict(Xt)[stages[-1].rows])


def test_rounds_10_to_20_vote():
    X, y, target, truth = shifted_blobs(60, 300, noise=2.0)
    model = FLORAL(tree_depth=2)
    model.fit(X, y, X_target=target, known_target_labels=dict(enumerate(truth[:30])))
    codes = model.transform(target)
    votes = [v["say"] * np.eye(3)[tree_labels(v["tree"], codes)] for (v,) in model.rounds_]
    assert np.array_equal(model.predict(target), sum(votes[9:]).argmax(axis=1))
    assert not np.array_equal(model.predict(target), sum(votes[10:]).argmax(axis=1))


def test_without_target_labels_it_learns_from_the_source():
    assert FLORAL().fit(Xs, ys, X_target=Xt).score(Xt, yt) > 0.7


@pytest.mark.parametrize("method", [FLORAL(), FLORAL(fall_back=True), TargetOnly()])
def test_a_labelled_target_class_that_the_source_lacks_is_learned(method):
    recalls = []
    for seed in range(5):  # Four labelled rows of the class make one problem's recall noisy.
        X, y, target, truth = shifted_blobs(widths=(6, 5), seed=seed)
        source, known = [view[y > 0] for view in X], dict(enumerate(truth[:12]))
        model = method.fit(source, y[y > 0], X_target=target, known_target_labels=known)
        assert model.classes_.tolist() == [0, 1, 2]
        recalls.append(np.mean(model.predict(target)[truth == 0] == 0))
    assert np.mean(recalls) > 0.6


@pytest.mark.parametrize("known", [{50: 0}, {-1: 0}, {"3": 0}, {3: "cat"}])
def test_bad_known_labels_are_refused(known):
    with pytest.raises(InputError, match="known_target_labels"):
        FLORAL().fit(Xs, ys, X_target=Xt, known_target_labels=known)


def test_the_control_learns_from_the_labelled_rows_alone():
    model = TargetOnly(1.0).fit(Xs, np.roll(ys, 1), X_target=Xt, known_target_labels=KNOWN)
    direct = SourceLinear(1.0).fit([view[:12] for view in Xt], yt[:12], X_target=Xt)
    assert np.allclose(model.predict_proba(Xt), direct.predict_proba(Xt))
    assert set(TargetOnly().fit(Xs, ys, X_target=Xt, known_target_labels={4: 2}).predict(Xt)) == {2}
    with pytest.raises(NotApplicableError, match="labelled target rows"):
        TargetOnly().fit(Xs, ys, X_target=Xt)


def test_only_when_asked_it_answers_as_the_control_where_its_codes_lose_the_classes():
    X, y, target, _ = shifted_blobs(60, 200, 30)
    truth = np.arange(200) % 3
    target[:, :3] += 5 * np.eye(3)[truth]
    stages, labelled = [], {"X_target": target, "known_target_labels": dict(enumerate(truth[:45]))}
    control = TargetOnly().fit(X, y, **labelled)
    boosted = FLORAL(n_atoms=3).fit(X, y, **labelled)
    model = FLORAL(n_atoms=3, fall_back=True).fit(X, y, **labelled, callback=stages.append)
    assert boosted.score(target, truth) < control.score(target, truth) - 0.2
    assert model.fall_back_
    assert np.array_equal(model.predict(target), control.predict(target))
    assert np.array_equal(stages[-1].predictions, control.predict(target)[stages[-1].rows])


def test_it_keeps_to_boosting_where_the_source_helps():
    X, y, target, truth = shifted_blobs(200, 100, 12, n_classes=6, shift=0, noise=0.4)
    labelled = {"X_target": target, "known_target_labels": dict(enumerate(truth[:6]))}
    model = FLORAL(fall_back=True).fit(X, y, **labelled)
    assert not model.fall_back_
    assert (
        model.score(target, truth) > TargetOnly().fit(X, y, **labelled).score(target, truth) + 0.1
    )


def test_a_column_that_varies_only_in_the_target_does_not_swamp_the_codes():
    noise = np.random.default_rng(0).normal(size=(110, 1))
    X, target = np.c_[Xs[0], 1e-4 * noise[:60]], np.c_[Xt[0], noise[60:]]
    assert np.abs(FLORAL().fit(X, ys, X_target=target).transform(target)).max() < 10


@pytest.mark.parametrize(("n_rounds", "n_voting"), [(1, 1), (5, 3), (20, 10)])
def test_a_model_of_format_3_keeps_its_voters_and_its_signed_codes(n_rounds, n_voting):
    state = {"classes_": [0, 1], "rounds_": [[]] * n_rounds}
    node = {"class": "viewshift.baselines.floral:FLORAL", "parameters": {}, "state": state}
    tree = {"kind": "dict", "keys": ["model"], "values": [node | {"kind": "estimator"}]}
    found = migrated(tree, 3)["values"][0]["state"]
    assert (found["n_voting_rounds_"], found["non_negative_"]) == (n_voting, False)
