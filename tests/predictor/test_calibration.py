"""What a predictor says about its own labels."""

import logging

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from viewshift.catalogue.methods import BUILT_IN
from viewshift.errors import InputError
from viewshift.predictor.fitting import fit_predictor
from viewshift.predictor.model import Predictor


def blobs(n_rows, seed, apart=2.0, moved=0.0):
    """Three classes. The sensor "age" is on a scale of its own, and says nothing."""
    rng, codes = np.random.default_rng(seed), np.arange(n_rows) % 3
    rows = pd.DataFrame(rng.normal(size=(n_rows, 3)) + apart * np.eye(3)[codes]).add_prefix("x")
    rows["x0"] += moved
    return rows.assign(age=rng.integers(20, 80, n_rows), y=np.array(["a", "b", "c"])[codes])


SOURCE, TARGET = blobs(300, 0), blobs(600, 1)


def fitted(source=SOURCE, target=TARGET, method="source-nn", **options):
    return fit_predictor(source, target, "y", method=method, **options)


@pytest.fixture(scope="module")
def model():
    return fitted()


@pytest.fixture
def said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("viewshift"), "propagate", True)
    caplog.set_level(logging.INFO, "viewshift")
    return caplog


def test_a_method_without_probabilities_gets_a_confidence_that_ranks_its_errors(model):
    found = model.predict(TARGET)
    right = found["prediction"] == TARGET["y"]
    assert found["confidence"].mean() == pytest.approx(right.mean(), abs=0.05)
    assert roc_auc_score(right, found["confidence"]) > 0.8
    expected = model.expected_accuracy
    assert expected.low < right.mean() < expected.high < expected.low + 0.2
    assert not [line for line in model.summary if line.startswith("Warning")]


@pytest.mark.parametrize("method", ["auto", "source-linear", "tca"])
def test_classes_that_are_far_apart_are_labelled_with_confidence(method):
    target = blobs(60, 1, apart=12)
    found = fitted(blobs(90, 0, apart=12), target, method).predict(target)
    assert (found["prediction"] == target["y"]).all()
    assert found["confidence"].mean() > 0.93


def test_probabilities_agree_with_predictions_and_survive_the_model_file(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, found = Predictor.load(tmp_path / "model"), model.predict(TARGET)
    probabilities = loaded.predict_proba(TARGET)
    assert probabilities.min(axis=None) >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.idxmax(axis=1).tolist() == found["prediction"].tolist()
    np.testing.assert_allclose(probabilities.max(axis=1), found["confidence"], atol=1e-4)
    assert loaded.expected_accuracy.low == model.expected_accuracy.low
    assert loaded.estimate_accuracy(TARGET) == pytest.approx(model.expected_accuracy)
    assert loaded.class_shares == model.class_shares


def test_a_review_marks_the_least_sure_share(model):
    found = model.predict(TARGET, review_share=0.2)
    marked, others = (found["confidence"][found["review"] == flag] for flag in (True, False))
    assert len(marked) == 120
    assert marked.max() <= others.min()
    with pytest.raises(InputError, match="from 0 to 1"):
        model.predict(TARGET, review_share=20)


def test_class_shares_follow_the_target():
    target = TARGET[(TARGET["y"] == "a") | (TARGET.index < 150)]
    truth = target["y"].value_counts(normalize=True).to_dict()
    assert fitted(target=target).class_shares == pytest.approx(truth, abs=0.07)


def test_a_method_that_the_shift_breaks_is_not_trusted():
    target = blobs(300, 1, moved=8)
    broken = fitted(target=target, method="source-linear")
    found, summary = broken.predict(target), "\n".join(broken.summary)
    assert (found["prediction"] == target["y"]).mean() < 0.4
    assert broken.estimator.predict_proba(np.array([[0, 5.0, 0, 0]])).max() > 0.99
    assert found["confidence"].mean() < 0.8
    assert "Warning: the range is wide" in summary
    assert "collapsed: 'a' takes" in summary or "one class, 'a'" in summary


def test_predict_warns_of_a_column_in_other_units_and_of_nothing_else(model, said):
    later = blobs(200, 2)
    for rows in (later, later[:10], later[:1], later.iloc[5], later[later["y"] == "a"][:30]):
        model.predict(rows)
    assert "Warning" not in said.text
    assert said.text.count("Expected accuracy on these rows") == 1
    model.predict(later.assign(age=later["age"] * 365))
    assert "outside what fit saw" in said.text
    assert ("'age': values of" in said.text, "'x0'" in said.text) == (True, False)


def test_target_labels_are_used_only_when_asked_for(model):
    assert any("--use-target-labels would use it" in line for line in model.summary)
    with pytest.raises(InputError, match="has no label in a column 'y'"):
        fitted(target=TARGET.drop(columns="y"), use_target_labels=True)


@pytest.mark.parametrize("method", ["source-nn", "auto"])
def test_labels_that_were_fitted_to_still_expose_a_change_of_meaning(method):
    """The nearest neighbour gets every labelled row right, which must not count."""
    target = TARGET[:240].replace({"y": {"a": "b", "b": "c", "c": "a"}})
    partly = target.assign(y=target["y"].where(target.index < 30))
    labelled = fitted(SOURCE[:150], partly, method, use_target_labels=True)
    accuracy = (labelled.predict(target)["prediction"] == target["y"])[30:].mean()
    assert labelled.expected_accuracy.estimate == pytest.approx(accuracy, abs=0.2)
    assert labelled.estimate_accuracy(target[30:]).estimate == pytest.approx(accuracy, abs=0.2)


def test_labels_reach_a_method_as_source_rows_and_narrow_its_range():
    target = blobs(300, 1, moved=3)
    partly = target.assign(y=target["y"].where(target.index < 45))
    blind, labelled = (fitted(target=partly, use_target_labels=flag) for flag in (False, True))
    right = [
        (m.predict(target)["prediction"] == target["y"])[45:].mean() for m in (blind, labelled)
    ]
    assert right[1] > right[0] + 0.1
    assert np.ptp(labelled.expected_accuracy) < np.ptp(blind.expected_accuracy)
    assert labelled.expected_accuracy.low < right[1] < labelled.expected_accuracy.high


def test_a_method_that_needs_labels_can_be_fitted_with_them():
    partly = TARGET[:90].assign(y=TARGET["y"].where(TARGET.index < 30))
    labelled = fitted(SOURCE[:90], partly, "target-only", use_target_labels=True)
    assert (labelled.predict(TARGET)["prediction"] == TARGET["y"]).mean() > 0.7


def test_suggestions_are_distinct_rows_that_have_no_label_yet(model):
    partly = TARGET.assign(y=TARGET["y"].where(TARGET.index < 300))
    picked = model.suggest(partly, 12)
    pd.testing.assert_frame_equal(picked, partly.loc[picked.index])
    assert len(set(picked.index)) == 12
    assert picked.index.min() >= 300
    assert set(TARGET["y"][picked.index]) == {"a", "b", "c"}


@pytest.mark.parametrize(
    ("method", "scale", "mode"),
    [("auto", "auto", "none"), ("auto", "source", "source"), ("source-nn", "auto", "source")],
)
def test_a_method_that_chooses_its_scaling_gets_raw_columns_by_default(method, scale, mode):
    assert fitted(SOURCE[:30], TARGET[:15], method, scale=scale).classifier.scaler.mode == mode


def test_a_source_too_small_to_hold_rows_out_says_so():
    tiny = fitted(SOURCE[:3], TARGET[:2])
    assert any("not calibrated" in line for line in tiny.summary)
    assert tiny.predict(TARGET[:2])["confidence"].between(1 / 3, 1).all()


def test_a_class_that_only_the_target_s_labels_have_is_learned_from_them():
    target = TARGET[:90].assign(y=TARGET["y"].where(TARGET.index < 30))
    labelled = fitted(SOURCE[SOURCE["y"] != "c"][:80], target, use_target_labels=True)
    assert list(labelled.predict_proba(target)) == list(labelled.class_shares) == ["a", "b", "c"]
    assert "c" in set(labelled.predict(TARGET[90:150])["prediction"])


def test_sparse_text_with_blanks_gets_a_confidence_and_suggestions():
    rng, words = (
        np.random.default_rng(0),
        {0: ["dull", "poor", "flat"], 1: ["fine", "good", "rich"]},
    )
    rows = pd.DataFrame({"y": np.arange(80) % 2})
    rows["note"] = [" ".join(rng.choice([*words[y], "the", "book"], 8)) for y in rows["y"]]
    later = rows[40:].assign(note=rows["note"].where(rows.index != 41, ""))
    model = fitted(rows[:40], later, "source-linear", text=["note"], text_encoder="tfidf")
    confidence = model.predict(later)["confidence"]
    assert confidence.idxmin() == 41
    assert confidence.median() > 0.9
    assert 41 not in model.suggest(later, 39).index


@pytest.mark.slow
@pytest.mark.parametrize("method", [name for name, info in BUILT_IN.items() if info.location])
def test_every_method_has_a_confidence_that_survives_the_model_file(method, tmp_path):
    target = TARGET[:36].assign(y=TARGET["y"].where(TARGET.index < 12))
    views = {"first": ["x0", "x1"], "second": ["x2", "age"]}
    needs_labels = bool(BUILT_IN[method].target_label_share)
    model = fitted(SOURCE[:48], target, method, views=views, use_target_labels=needs_labels)
    assert not any("not calibrated" in line for line in model.summary)
    model.save(tmp_path / "model")
    found = Predictor.load(tmp_path / "model").predict(TARGET[36:66])
    pd.testing.assert_frame_equal(found, model.predict(TARGET[36:66]))
    assert found["confidence"].between(1 / 3, 1).all()
