import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.contract.methods import NAMES, quick_estimator
from tests.synthetic import shifted_blobs
from viewshift.baselines.source_linear import SourceLinear
from viewshift.baselines.source_nn import SourceNN
from viewshift.catalogue.methods import BUILT_IN
from viewshift.errors import InputError, NotApplicableError
from viewshift.model_file import load_model, save_model
from viewshift.selection.candidates import score_candidates
from viewshift.selection.names import RULES
from viewshift.selection.search import LabelFreeSearch
from viewshift.selection.validation import Validation, density_ratios

Xs, ys, Xt, yt = shifted_blobs(widths=4, noise=1.2, shift=1.0)
COSTS = {"cost": (1e-3, 100.0)}


def search(estimator, rule="circular", data=(Xs, ys, Xt, yt), told=None, **params):
    keywords = {"y_target": data[3]} if rule == "oracle" else {}
    if told:
        keywords["known_target_labels"] = told
    model = LabelFreeSearch(estimator, rule, random_state=0, **params)
    return model.fit(data[0], data[1], X_target=data[2], **keywords)


class Moody(SourceNN):
    def __init__(self, mood="fine"):
        self.mood = mood

    def predict(self, X, domain="target"):
        if self.mood in ("crash", "refuse"):
            raise (ZeroDivisionError if self.mood == "crash" else NotApplicableError)("no")
        constant = {"nan": np.nan, "constant": 0}.get(self.mood)
        return super().predict(X, domain) if constant is None else np.full(len(X), constant)


@pytest.mark.parametrize("n_splits", [1, 4])
def test_each_rule_follows_its_formula(n_splits):
    validation = Validation(Xs, ys, Xt, None, n_splits, 0, {})
    direct, reverse, weights = [], [], []
    for train, held in validation.splits:
        assert sorted([*train, *held]) == list(range(60))
        assert np.ptp(np.bincount(ys[held])) <= 1
        forward = SourceNN().fit(Xs[train], ys[train], X_target=Xt)
        back = SourceNN().fit(Xt, forward.predict(Xt), X_target=Xs)
        direct += list(forward.predict(Xs[held]) == ys[held])
        reverse += list(back.predict(Xs[held]) == ys[held])
        weights += list(validation.weights[held])
    assert len(weights) == {1: 20, 4: 60}[n_splits]
    expected = {
        "source-cv": np.mean(direct),
        "importance": np.dot(weights, direct) / sum(weights),
        "circular": np.mean(reverse),
        "transfer-cv": np.dot(weights, reverse) / sum(weights),
        "oracle": SourceNN().fit(Xs, ys, X_target=Xt).score(Xt, yt),
    }
    found = {rule: search(SourceNN(), rule, n_splits=n_splits).best_score_ for rule in RULES}
    assert found == pytest.approx(expected)


def test_density_ratios_follow_the_true_ones():
    rng = np.random.default_rng(0)
    source = rng.normal(size=(400, 1))
    for mean, deviation in ((0.7, 1.0), (0.0, 0.6)):
        ratios = density_ratios(source, rng.normal(mean, deviation, (300, 1)), rng)
        truth = np.exp(source**2 / 2 - ((source - mean) / deviation) ** 2 / 2).ravel()
        assert np.corrcoef(ratios, truth)[0, 1] > 0.8
        assert ratios.mean() == pytest.approx(1)


def test_weights_belong_to_the_callers_rows():
    weights = Validation(Xs, ys, Xs + np.array([2, 0, 0, 0]), None, 1, 0, {}).weights
    assert np.corrcoef(weights, Xs[:, 0])[0, 1] > 0.7


def test_shared_scores_equal_the_searchs_and_ignore_target_labels():
    method = SourceLinear(1.0)
    shared, permuted = (
        score_candidates(method, RULES, Xs, ys, Xt, labels, 0, search_space=COSTS)
        for labels in (yt, np.roll(yt, 1))
    )
    for rule in RULES:
        alone = search(method, rule, search_space=COSTS)
        assert np.array_equal(shared.scores[rule], alone.cv_results_["mean_test_score"])
        assert shared.params[shared.best(rule)] == alone.best_params_
        assert np.array_equal(shared.scores[rule], permuted.scores[rule]) == (rule != "oracle")


@pytest.mark.parametrize(
    "convert",
    [sparse.csr_array, pd.DataFrame, np.ndarray.tolist, lambda X: {"b": X[:, :1], "a": X[:, 1:]}],
)
def test_the_form_and_order_of_rows_do_not_matter(convert):
    data = (convert(Xs[::-1]), ys[::-1], convert(Xt[::-1]), None)
    expected = search(SourceNN(), "transfer-cv").best_score_
    assert search(SourceNN(), "transfer-cv", data).best_score_ == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rule", RULES)
def test_defaults_win_ties_and_failures_never_win(rule):
    space = {"mood": ("same", "crash", "nan", "fine")}
    assert search(Moody(), rule, search_space=space).best_params_ == {"mood": "fine"}
    found = search(Moody("nan"), rule, search_space=space)
    assert found.best_params_ == {"mood": "same"}
    assert found.cv_results_["rank_test_score"].tolist() == [3, 1, 3, 1]
    assert found.cv_results_["error"][2] == "ZeroDivisionError: no"


def test_it_is_an_error_when_all_fail():
    with pytest.raises(InputError, match=r"none of the 2 .*ZeroDivisionError"):
        search(Moody("crash"), search_space={"mood": ["nan"]})
    with pytest.raises(NotApplicableError):
        search(Moody("refuse"))


def test_pseudo_labels_of_one_class_score_that_classs_share():
    assert search(Moody("constant")).best_score_ == 7 / 20


def test_bad_requests_are_refused():
    with pytest.raises(InputError, match="Only the rule oracle"):
        LabelFreeSearch(SourceNN()).fit(Xs, ys, X_target=Xt, y_target=yt)
    with pytest.raises(InputError, match="needs the target's labels"):
        LabelFreeSearch(SourceNN(), "oracle").fit(Xs, ys, X_target=Xt)
    with pytest.raises(InputError, match="Did you mean 'circular'"):
        search(SourceNN(), "circle")
    with pytest.raises(InputError, match="Did you mean 'cost'"):
        search(SourceLinear(), search_space={"costs": [1]})
    with pytest.raises(InputError, match="class with two rows"):
        search(SourceNN(), data=(Xs[:2], [0, 1], Xt, None))


def test_the_winner_is_fitted_on_all_rows_and_survives_a_model_file(tmp_path):
    save_model(tmp_path / "model", {"model": search(SourceLinear(1.0), search_space=COSTS)})
    found = load_model(tmp_path / "model")["model"]
    direct = SourceLinear(**found.best_params_).fit(Xs, ys, X_target=Xt)
    assert np.array_equal(found.predict_proba(Xt), direct.predict_proba(Xt))
    assert not hasattr(found, "transform")
    assert search(SourceLinear(1.0), search_space={}).cv_results_["params"] == [{}]


SAMPLE = {*zip(("tca", "jda", "gfk", "coral", "msda"), RULES, strict=True), ("floral", "circular")}


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        pytest.param(name, rule, marks=() if (name, rule) in SAMPLE else pytest.mark.slow)
        for name in NAMES
        for rule in RULES
    ],
)
def test_every_method_with_every_rule_on_30_rows(name, rule):
    data = shifted_blobs(30, 30, (4, 3))
    told = dict(enumerate(data.yt[:6])) if BUILT_IN[name].target_label_share else None
    found = search(quick_estimator(name), rule, data, told)
    assert not any(found.cv_results_["error"])
    assert 0 <= found.best_score_ == found.cv_results_["mean_test_score"].max() <= 1
    assert np.isin(found.predict(data.Xt), data.ys).all()
