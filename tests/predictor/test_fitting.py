import numpy as np
import pandas as pd
import pytest

from tests.user_files import VIEWS, city, save
from viewshift.errors import InputError
from viewshift.model_file import save_model
from viewshift.predictor.fitting import fit_predictor
from viewshift.predictor.model import Predictor

SOURCE, TARGET = city(), city(30, seed=1, warmer=5)


def fitted(source=SOURCE, target=TARGET, **options):
    return fit_predictor(
        source, target, "air", **{"views": VIEWS, "method": "source-linear"} | options
    )


def test_predictions_follow_the_rows_and_survive_the_model_file(tmp_path):
    predictor, shuffled = fitted(), TARGET.sample(frac=1, random_state=0)
    result = predictor.predict(shuffled.drop(columns=["air", "time"]))
    assert (result["prediction"] == shuffled["air"]).mean() > 0.9
    assert result["confidence"].between(1 / 3, 1).all()
    predictor.save(tmp_path / "model")
    pd.testing.assert_frame_equal(Predictor.load(tmp_path / "model").predict(shuffled), result)


@pytest.mark.parametrize("scale", ["source", "per-domain"])
def test_one_row_gets_the_label_that_it_gets_in_a_batch(tmp_path, scale):
    predictor, unseen = fitted(scale=scale), city(3, seed=2)
    batch = predictor.predict(unseen)
    for row in range(3):
        alone = predictor.predict(save(unseen[row : row + 1], tmp_path / "row.csv"))
        assert alone.iloc[0].tolist() == batch.iloc[row].tolist()


def test_a_column_that_was_empty_in_the_target_is_scaled_as_the_source_s():
    predictor = fitted(target=TARGET.assign(pressure=np.nan), scale="per-domain")
    assert predictor.classifier.scaler.means_["target"]["weather"][0] == pytest.approx(
        SOURCE["pressure"].mean()
    )


@pytest.mark.parametrize("classes", [(3, 7, -1), ("=1+1", "None", "007"), (0.5, 1.5, 10.0)])
def test_predictions_are_the_user_s_own_values(classes):
    names = dict(zip(SOURCE["air"][:3], classes, strict=True))
    result = fitted(SOURCE.assign(air=SOURCE["air"].map(names)), method="source-nn").predict(SOURCE)
    assert result["prediction"].tolist() == list(classes) * 20


def test_the_target_s_labels_never_reach_the_model(tmp_path):
    for name, labels in {"true": TARGET["air"], "nonsense": np.arange(30)}.items():
        fitted(target=TARGET.assign(air=labels), select="circular").save(tmp_path / name)
    assert (tmp_path / "true").read_bytes() == (tmp_path / "nonsense").read_bytes()


def test_selection_keeps_a_parameter_that_was_set():
    assert fitted(parameters={"cost": 1e-6}, select="source-cv").estimator.cost_ == 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "floral"}, "needs some of the target's labels"),
        ({"method": "sklearn.svm:SVC"}, "own methods only"),
        ({"method": "persistence"}, "control"),
        ({"method": "core"}, "is a group"),
        ({"select": "oracle"}, "never reads the target's labels"),
        ({"parameters": {"cots": 1}}, "Did you mean 'cost'"),
        ({"parameters": {"cost": -1}}, "cost"),
        ({"scale": "both"}, "no scale 'both'"),
    ],
)
def test_a_bad_request_is_refused_before_any_file_is_read(options, message):
    with pytest.raises(InputError, match=message):
        fitted("absent.csv", "absent.csv", **options)


def test_a_model_file_without_preprocessing_is_refused(tmp_path):
    save_model(tmp_path / "model", {"estimator": fitted().estimator})
    with pytest.raises(InputError, match="holds no columns"):
        Predictor.load(tmp_path / "model")
