import tarfile
from pathlib import Path

import pytest

from viewshift import InputError
from viewshift.predictor.model import Predictor


def test_the_first_release_s_auto_says_what_it_cannot_do(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    model = Predictor.load(tmp_path / "models/auto.model")
    assert (model.expected_accuracy, model.class_shares) == (None, None)
    with pytest.raises(InputError, match="without a calibration"):
        model.estimate_accuracy(tmp_path / "target.csv")
    with pytest.raises(InputError, match=r"use viewshift\.algorithms\.Auto"):
        model.estimator.fit([[0.0], [1.0]], ["a", "b"], X_target=[[0.5]])
