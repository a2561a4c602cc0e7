"""Model files that version 0.1.0 saved predict what they did."""

import json

import numpy as np
import pytest

from viewshift import load_model
from viewshift.predictor.model import Predictor

MODELS = """
    arrls auto auto.per-domain auto.source-only auto.source-only.one-column car cmms consensus-svm
    coral dasa dismute dlrc dlrc-plus fine-tune gfk gfk-pls gtl guma imt jda linear-ot ltsl meda
    msda mtrick mvt-dae mvt-dae-literal mvt-dae-plus mvt-dae-plus.numbers sgf source-linear
    source-linear.numbers source-nn source-nn.unscaled spl tca tca.selected tjm tsc
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def predictions(stored):
    found = json.loads((stored / "predictions.json").read_text())
    assert sorted(found) == MODELS
    return found


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_the_same_on_fitted_and_unseen_rows(stored, predictions, name, tmp_path):
    model = Predictor.load(stored / f"models/{name}.model")
    model.save(tmp_path / "again")
    for loaded, file in [(model, "target.csv"), (Predictor.load(tmp_path / "again"), "unseen.csv")]:
        found, expected = loaded.predict(stored / file), predictions[name][file]
        assert found["prediction"].tolist() == expected["prediction"]
        if "confidence" in expected:
            # Confidences are rounded to four places, which another processor may tip.
            np.testing.assert_allclose(found["confidence"], expected["confidence"], atol=1.5e-4)


@pytest.mark.parametrize("name", ["floral", "target-only"])
def test_an_estimator_that_was_told_labels_predicts_the_same(stored, name):
    saved = load_model(stored / f"estimators/{name}.model")
    np.testing.assert_array_equal(saved["estimator"].predict(saved["rows"]), saved["predictions"])
