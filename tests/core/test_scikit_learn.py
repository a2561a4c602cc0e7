"""Methods inside pipelines, cross-validation and grid searches."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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


def test_a_method_as_a_middle_step_hands_on_source_features(routing):
    pipeline = routed(StandardScaler(), DASA(n_components=3), LogisticRegression())
    pipeline.fit(X, y, X_target=T)
    features = pipeline[1].transform(pipeline[0].transform(X), domain="source")
    np.testing.assert_allclose(pipeline[-1].coef_, LogisticRegression().fit(features, y).coef_)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: LinearOT().fit(X, y, X_target=T).predict_proba(X[:10]),
        lambda: LinearOT().fit(X, y, X_target=T).score(X, y),
        lambda: LabelFreeSearch(LinearOT(), search_space={}).fit(X, y, X_target=T).predict(X[:30]),
    ],
)
def test_source_rows_taken_for_target_rows_warn(misuse):
    with pytest.warns(DomainWarning, match="source_scorer"):
        misuse()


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
    assert TCA(n_components=3).fit(X, y, X_target=T).score(X, y) == 1


def test_the_warning_names_the_callers_line():
    with pytest.warns(DomainWarning) as caught:
        LinearOT().fit(X, y, X_target=T).predict(X)
    assert caught[0].filename == __file__


def test_target_rows_that_look_like_source_rows_are_silent():
    overlapping = np.vstack([X[:60], T])
    model = LinearOT().fit(X, y, X_target=overlapping)
    for rows in (overlapping, X[:60], X[-3:], np.vstack([X[60:], T + 1])):
        model.predict(rows)
    model.predict(X[60:], domain="target")


def test_the_manuals_examples_run():
    with config_context():
        run_page("guide/scikit-learn.md")
