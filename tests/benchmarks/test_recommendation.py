from types import SimpleNamespace

from viewshift.benchmarks.recommendation import recommend

EXPECTED = {"expected_accuracy": 0.8, "expected_accuracy_low": 0.7, "expected_accuracy_high": 0.9}


def record(method, score, status="ok", **metrics):
    cell = SimpleNamespace(method=method, variant=method, setting={})
    return SimpleNamespace(cell=cell, status=status, metrics={"label_free_score": score, **metrics})


OTHERS = [record("tca", 0.95), record("source-nn", 0.5), record("source-trees", 0.6)]


def test_a_higher_label_free_score_does_not_overrule_an_expected_accuracy():
    advice = recommend([*OTHERS, record("auto", 0.38, **EXPECTED)], 500)
    assert advice.method == "auto"
    assert "80% (likely 70% to 90%)" in advice.reasons[0]
    assert advice.reasons[1].startswith("tca has the highest label-free score")


def test_without_auto_the_best_control_is_recommended_and_without_that_nothing():
    failed = record("auto", 1, "failed")
    assert recommend([*OTHERS, failed], 500).method == "source-trees"
    assert recommend([failed], 500) is None
