"""Methods inside pipelines, cross-validation and grid searches."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import (
    GridSearchCV,
    PredefinedSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

from tests.manual import run_page
from tests.synthetic import shifted_blobs
from viewshift import DomainWarning, LabelFreeSearch, source_scorer
from viewshift.baselines import DASA, TCA, LinearOT

pytestmark = pytest.mark.filterwarnings("error")

_blobs = shifted_blobs(90, 75, widths=6, shift=4, noise=0.3)
X, y, T, truth = 50 * _blobs.Xs + 300, _blobs.ys, 50 * _blobs.Xt + 300, _blobs.yt


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def routed(*steps):
    return make_pipeline(*steps, transform_input=["X_target"])


@pytest.mark.parametrize(
    "method", [LinearOT(), LabelFreeSearch(LinearOT(), search_space={}, random_state=0)]
)
@pytest.mark.parametrize("in_place", [False, True])
def test_the_target_goes_through_the_fitted_steps(routing, method, in_place):
    pipeline = routed(StandardScaler(copy=not in_place), method)
    pipeline.fit(X.copy(), y, X_target=T.copy())
    scale = StandardScaler().fit(X).transform
    by_hand = LinearOT().fit(scale(X), y, X_target=scale(T))
    np.testing.assert_allclose(pipeline.predict_proba(T.copy()), by_hand.predict_proba(scale(T)))
    assert pipeline.score(T.copy(), truth) > 0.95
    assert pipeline.score(X.copy(), y, domain="source") > 0.95


@pytest.mark.parametrize("step", [StandardScaler(), MinMaxScaler(), Normalizer(), PCA()])
@pytest.mark.parametrize("convert", [np.array, pd.DataFrame])
def test_a_target_that_skips_a_step_warns(step, convert):
    with pytest.warns(DomainWarning, match="transform_input"):
        make_pipeline(step, LinearOT()).fit(convert(X), y, linearot__X_target=convert(T))


@pytest.mark.parametrize("method", [LinearOT(), LabelFreeSearch(LinearOT(), search_space={})])
def test_routing_alone_is_not_enough(routing, method):
    with pytest.warns(DomainWarning, match="standardscaler"):
        make_pipeline(StandardScaler(), method).fit(X, y, X_target=T)


def test_the_warning_leaves_the_target_as_it_was():
    target = T.copy()
    pipeline = make_pipeline(StandardScaler(copy=False), LinearOT())
    with pytest.warns(DomainWarning):
        pipeline.fit(X.copy(), y, linearot__X_target=target)
    np.testing.assert_array_equal(target, T)


@pytest.mark.parametrize("step", [StandardScaler(), Normalizer(), PCA(3)])
def test_a_target_prepared_by_hand_is_silent(step):
    make_pipeline(step, LinearOT()).fit(X, y, linearot__X_target=step.fit(X).transform(T))


def test_pipelines_that_change_nothing_and_far_targets_are_silent():
    make_pipeline(LinearOT()).fit(X, y, linearot__X_target=T)
    make_pipeline("passthrough", LinearOT()).fit(X, y, linearot__X_target=T)
    assert LinearOT().fit(StandardScaler().fit_transform(X), y, X_target=T).score(T, truth) > 0.95


def test_a_method_as_a_middle_step_hands_on_source_features(routing):
    pipeline = routed(StandardScaler(), DASA(n_components=3), LogisticRegression())
    pipeline.fit(X, y, X_target=T)
    features = pipeline[1].transform(pipeline[0].transform(X), domain="source")
    np.testing.assert_allclose(pipeline[-1].coef_, LogisticRegression().fit(features, y).coef_)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: cross_val_score(LinearOT(), X, y, params={"X_target": T}),
        lambda: cross_val_score(LinearOT(), X, y, params={"X_target": T}, scoring="neg_log_loss"),
        lambda: cross_val_predict(LinearOT(), X, y, params={"X_target": T}),
        lambda: GridSearchCV(LinearOT(), {"cost": [1.0]}).fit(X, y, X_target=T),
        lambda: LinearOT().fit(X, y, X_target=T).score(X, y),
        lambda: LabelFreeSearch(LinearOT(), search_space={}).fit(X, y, X_target=T).predict(X[:30]),
    ],
)
def test_source_rows_taken_for_target_rows_warn(misuse):
    with pytest.warns(DomainWarning, match="source_scorer"):
        misuse()


def test_folds_that_come_through_a_pipeline_warn_too(routing):
    with pytest.warns(DomainWarning, match="source_scorer"):
        cross_val_score(routed(StandardScaler(), LinearOT()), X, y, params={"X_target": T})


def test_the_source_scorer_equals_a_loop_by_hand(routing):
    pipeline, scorer = routed(StandardScaler(), LinearOT()), source_scorer(balanced_accuracy_score)
    found = cross_val_score(pipeline, X, y, params={"X_target": T}, scoring=scorer, cv=3)
    expected = []
    for train, test in StratifiedKFold(3).split(X, y):
        scale = StandardScaler().fit(X[train]).transform
        model = LinearOT().fit(scale(X[train]), y[train], X_target=scale(T))
        expected.append(balanced_accuracy_score(y[test], model.predict(scale(X[test]), "source")))
    assert found.tolist() == expected
    assert found.min() > 0.9


def test_a_grid_search_with_the_source_scorer_labels_the_target(routing):
    grid = {"linearot__cost": [1e-6, 1.0]}
    search = GridSearchCV(routed(StandardScaler(), LinearOT()), grid, scoring=source_scorer())
    assert np.mean(search.fit(X, y, X_target=T).predict(T) == truth) > 0.95


def test_a_method_that_treats_the_domains_alike_is_silent():
    cross_val_score(TCA(n_components=3), X, y, params={"X_target": T}, error_score="raise")


def test_target_rows_that_look_like_source_rows_are_silent():
    overlapping = np.vstack([X[:60], T])
    model = LinearOT().fit(X, y, X_target=overlapping)
    for rows in (overlapping, X[:60], X[-3:], np.vstack([X[60:], T + 1])):
        model.predict(rows)
    model.predict(X[60:], domain="target")


def test_a_split_that_tests_on_the_target_is_silent():
    split = PredefinedSplit(np.repeat([-1, 0], [len(X), len(T)]))
    rows, labels = np.vstack([X, T]), np.concatenate([y, truth])
    assert cross_val_score(LinearOT(), rows, labels, params={"X_target": T}, cv=split) > 0.95


def test_the_manuals_examples_run():
    with config_context():
        run_page("guide/scikit-learn.md")
