"""Public data sets go from their files, as published, to predictions in one fit and one predict."""

import logging
import sys

import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from viewshift.cli import main

HEART = "age,sex,cp,trestbps,chol,fbs,restecg,thalach,exang,oldpeak,slope,ca,thal,target"
HOSPITALS = [f"heart_disease/processed.{name}.data" for name in ("cleveland", "va", "hungarian")]
WINES = [f"wine_quality/winequality-{colour}.csv" for colour in ("white", "red")]
# The files, the reading options, the other options, and the target's rows in the output.
CASES = {
    "heart_disease": (
        [HOSPITALS[0], "--source", HOSPITALS[1], HOSPITALS[2]], ["--names", HEART],
        ["--label", "target"], ("target", None, 294),
    ),
    "mushroom": (
        ["mushroom/agaricus-lepiota.data"], ["--no-header"],
        ["--label", "0", "--domain-column", "10", "--target-domain", "e"], ("0", ("10", "e"), 3516),
    ),
    "adult": (
        ["adult/adult.data"], ["--no-header"],
        ["--label", "-1", "--domain-column", "9", "--target-domain", "female"],
        ("14", ("9", "Female"), 10771),
    ),
    "wine_quality": (WINES, [], ["--label", "quality"], ("quality", None, 1599)),
    "phishing": (
        ["phishing/Training_Dataset.arff"], [],
        ["--label", "Result", "--domain-column", "having_IP_Address", "--target-domain", "-1"],
        ("Result", ("having_IP_Address", "-1"), 3793),
    ),
}  # fmt: skip
# Where the published label is a grade, the usual task is whether it reaches this one.
THRESHOLDS = {"heart_disease": 1, "wine_quality": 6}
QUICK = [(name, "source-linear") for name in ("heart_disease", "mushroom")]
SLOW = [pytest.param(name, "auto", marks=pytest.mark.slow) for name in CASES]


@pytest.mark.parametrize(("name", "method"), QUICK + SLOW)
def test_one_fit_and_one_predict_beat_chance(name, method, data_folder, tmp_path, monkeypatch):
    files, reading, options, (label, domain, n_rows) = CASES[name]
    if not (data_folder / files[0]).exists():
        pytest.skip(f"{files[0]} is not here")
    monkeypatch.chdir(data_folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for setting in ("handlers", "propagate", "level"):
        logger = logging.getLogger("viewshift")
        monkeypatch.setattr(logger, setting, getattr(logger, setting))
    model, output = str(tmp_path / "model"), str(tmp_path / "labelled.csv")
    for arguments in (
        ["fit", *files, *options, "--method", method, "--model", model],
        ["predict", model, files[-1], "--output", output],
    ):
        with pytest.raises(SystemExit) as stop:
            main([*arguments, *reading])
        assert stop.value.code == 0
    rows = pd.read_csv(output, dtype=str)
    rows = rows[rows[domain[0]] == domain[1]] if domain else rows
    answers = rows[[label, "prediction"]]
    if name in THRESHOLDS:
        answers = answers.astype(float) >= THRESHOLDS[name]
    score = balanced_accuracy_score(answers[label], answers["prediction"])
    print(f"{name}, {method}: balanced accuracy {score:.3f}")
    assert len(rows) == n_rows
    assert score > 0.55
