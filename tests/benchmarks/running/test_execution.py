from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from tests.benchmarks.toy import TOY, Toy, toy_batches, toy_suite
from viewshift import LabelFreeSearch, ProbabilisticClassifier
from viewshift.baselines import SourceLinear
from viewshift.baselines.source_only import SourceOnly
from viewshift.benchmarks.running.execution import class_scores, run_cell, training_curve
from viewshift.benchmarks.running.scoring import Scorer
from viewshift.reports.results import RIGHT, UNSCORED, unpack


def first(method=TOY, **request):
    batch = toy_batches(methods=(method,), seeds=1, **request)[0]
    return batch.cells[0], batch.draw()


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=2))
def test_metrics_equal_scikit_learns(pairs):
    truth, predictions = np.array(pairs).T
    assert Scorer(truth, np.ones(len(truth), bool)).metrics(predictions) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predictions),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predictions),
            "macro_f1": metrics.f1_score(truth, predictions, average="macro"),
        }
    )


def test_a_record_holds_the_predictions_their_scores_and_the_curve():
    cell, task = first()
    record = run_cell(cell, task)
    model = cell.estimator().fit(task.source.views, task.source.labels, X_target=task.target.views)
    right = model.predict(task.target.views) == task.target.labels
    assert record.predicted_labels() == model.predict(task.target.views).tolist()
    assert record.metrics["accuracy"] == right.mean()
    assert ((unpack(record.outcomes) == RIGHT) == right).all()
    assert record.curve["loss"] == [1, 0.5]
    assert record.curve["target_accuracy"] == [None, pytest.approx(right.mean())]


@pytest.mark.parametrize("selection", ["", "circular", "transfer-cv", "importance", "source-cv"])
def test_target_labels_steer_nothing(selection):
    cell, task = first(selection=selection)
    shuffled = replace(task.target, labels=np.roll(task.target.labels, 1))
    honest, misled = run_cell(cell, task), run_cell(cell, replace(task, target=shuffled))
    assert honest.metrics["accuracy"] != misled.metrics["accuracy"]
    assert (honest.predictions, honest.fitted) == (misled.predictions, misled.fitted)


def test_a_parameter_that_the_user_set_is_not_searched():
    cell, task = first(selection="oracle", overrides={TOY: {"jitter": 50.0}})
    assert run_cell(cell, task).fitted == {}


def test_an_unlabelled_target_gets_a_label_free_score_and_no_accuracy():
    record = run_cell(*first(suite=toy_suite(labelled=False)))
    assert "accuracy" not in record.metrics
    assert 0 < record.metrics["label_free_score"] <= 1


def test_floral_is_scored_on_the_rows_whose_labels_it_did_not_get():
    record = run_cell(*first("floral"))
    outcomes = unpack(record.outcomes)
    assert (outcomes == UNSCORED).sum() == 4
    assert record.metrics["accuracy"] == (outcomes == RIGHT).sum() / 36


@pytest.mark.parametrize(
    "model", [SourceLinear(), SourceOnly(GaussianNB()), SourceOnly(LinearSVC())]
)
def test_class_scores_have_a_column_for_each_class(model):
    X, y = np.arange(20.0)[:, None], ["low"] * 10 + ["high"] * 10
    classes, values = class_scores(model.fit(X, y, X_target=X), X[[0, -1]])
    assert classes[values.argmax(axis=1)].tolist() == ["low", "high"]


def test_a_lowered_dimension_is_recorded():
    assert run_cell(*first("tca")).fitted["n_components"] <= 9


def test_one_class_taking_every_prediction_is_a_warning():
    cell, task = first("source-nn")
    same_rows = {name: np.zeros_like(view) for name, view in task.target.views.items()}
    record = run_cell(cell, replace(task, target=replace(task.target, views=same_rows)))
    assert record.status == "ok"
    assert "takes every prediction" in record.reason
    assert record.metrics["balanced_accuracy"] == pytest.approx(1 / 3)


def test_a_method_that_is_meant_to_give_one_class_is_spared_the_warning():
    record = run_cell(*first("majority"))
    assert (len(record.classes), record.reason) == (1, "")


@pytest.mark.parametrize(
    ("fault", "status", "reason"),
    [
        ("raise", "failed", "ZeroDivisionError: a planted fault"),
        ("refuse", "skipped", "Toy cannot run here."),
    ],
)
def test_a_fault_becomes_a_record(fault, status, reason):
    record = run_cell(*first(overrides={TOY: {"fault": fault}}))
    assert (record.status, record.reason) == (status, reason)


class Answers(BaseEstimator):
    def __init__(self, answer=0):
        self.answer = answer

    def fit(self, X, y, *, X_target):
        return self

    def predict(self, X):
        return np.full(len(X["x"]), self.answer)


class AnswersInCode(Toy):
    def _predict(self, views, domain):
        return np.full(len(views), self.jitter)


class Diverged(ProbabilisticClassifier):
    def _fit(self, problem):
        pass

    def _probabilities(self, views, domain):
        return np.full((len(views), 3), np.nan)


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        (Answers(1), """predict gave 1, but the classes are '=1+1', "it's", 'plain'."""),
        (Answers(np.nan), "predict gave nan, but the classes are"),
        (Answers("other"), "predict gave 'other', but the classes are"),
        (AnswersInCode(-1), "gave the labels [-1], but must give a class's position, from 0 to 2"),
        (AnswersInCode(3), "gave the labels [3]"),
        (AnswersInCode(np.nan), "gave the labels [nan]"),
        (Diverged(), "gave NaN for a probability"),
    ],
)
def test_labels_that_are_no_classes_fail_the_cell(method, reason):
    record = run_cell(*first(method))
    assert record.status == "failed"
    assert reason in record.reason


def test_a_search_that_the_user_gives_records_its_trials_and_its_choice():
    search = LabelFreeSearch(Toy(50.0), rule="source-cv", search_space={"jitter": [50.0, 0.2]})
    record = run_cell(*first(search))
    assert record.fitted == {"jitter": 0.2}
    trials = {trial["params"]["jitter"]: trial["won"] for trial in record.trials}
    assert trials == {50.0: False, 0.2: True}


def test_a_worker_with_other_code_refuses_the_cell():
    cell, task = first()
    assert "differs" in run_cell(replace(cell, code="other"), task).reason


def test_a_long_curve_is_thinned_but_keeps_its_end_and_its_scored_stages():
    history = [{"step": step, "loss": 1 / step} for step in range(1, 1001)]
    curve = training_curve([*history, {"step": 7, "target_accuracy": 0.5}])
    assert len(curve["step"]) == 101
    assert (curve["step"][0], curve["target_accuracy"][0], curve["loss"][-1]) == (7, 0.5, 0.001)
