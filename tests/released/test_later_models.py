"""The model files of `make_later.py` open whole and predict what they did."""

import json
import zipfile

import numpy as np
import pytest

from tests.released.released_lasso import released_codes
from viewshift import load_model, save_model
from viewshift.model_file import FORMAT_VERSION
from viewshift.predictor.model import Predictor

# Every method that commit f089508 could save.
SAVABLE = """
    arrls auto bbse car cdan cmms consensus-svm coral dann dasa deep-coral dismute dlrc dlrc-plus
    dsan em-prior fine-tune floral gfk gfk-pls gtl guma importance imt jda kmm linear-ot ltsl
    majority mcc meda msda mtrick mvt-dae mvt-dae-literal mvt-dae-plus ot self-training sgf shot
    source-cosine source-linear source-nn source-trees spl target-only tca tjm tradaboost tsc
"""
CASES = """
    auto.aligned auto.clusters auto.numbers auto.sparse auto.text auto.told dlrc-plus.wide dlrc.text
    floral.boosted floral.fallen-back mvt-dae-plus.numbers mvt-dae-plus.text mvt-dae.sparse
    source-linear.sparse source-linear.text source-nn.unscaled tca.selected
"""
NARROW = " mvt-dae.narrow mvt-dae.narrow.tutorial mvt-dae-literal.narrow mvt-dae-plus.narrow"
NAMES = {
    1: "mvt-dae.narrow.tutorial",
    2: "auto dlrc dlrc-plus floral floral.fallen-back" + NARROW,
    3: SAVABLE + CASES + NARROW,
}
MODELS = [(version, name) for version, names in NAMES.items() for name in names.split()]
NARROW_MODELS = [model for model in MODELS if ".narrow" in model[1]]
ESTIMATORS = ["auto", "car", "consensus-svm", "dlrc", "dlrc-plus", "floral", "mvt-dae"]


def manifest(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def expected_of(folder, name):
    return json.loads((folder / "predictions.json").read_text())[name]


def opened_and_saved_again(folder, name, tmp_path):
    model = Predictor.load(folder / f"models/{name}.model")
    model.save(tmp_path / "again")
    assert manifest(tmp_path / "again")["version"] == FORMAT_VERSION
    return model, Predictor.load(tmp_path / "again")


def assert_same(found, expected):
    assert list(found) == list(expected)
    assert list(found["prediction"]) == list(expected["prediction"])
    # Confidences are rounded to four places, which another processor may tip.
    np.testing.assert_allclose(found["confidence"], expected["confidence"], atol=1.5e-4)


@pytest.mark.parametrize("version", NAMES)
def test_every_file_is_of_its_format_and_is_tested(unpacked, version):
    folder = unpacked(f"format-{version}")
    assert {manifest(path)["version"] for path in folder.rglob("*.model")} == {version}
    assert sorted(path.stem for path in folder.glob("models/*")) == sorted(NAMES[version].split())


def test_every_method_that_could_be_saved_has_a_file(unpacked):
    folder = unpacked("format-3")
    methods = {path.stem.partition(".")[0] for path in folder.glob("models/*")}
    assert sorted(methods) == SAVABLE.split()
    assert sorted(path.stem for path in folder.glob("estimators/*")) == ESTIMATORS


@pytest.mark.parametrize(("version", "name"), [m for m in MODELS if m not in NARROW_MODELS])
def test_a_model_predicts_the_same_and_again_once_saved(unpacked, version, name, tmp_path):
    folder = unpacked(f"format-{version}")
    for model in opened_and_saved_again(folder, name, tmp_path):
        assert model.method == name.partition(".")[0]
        for file, expected in expected_of(folder, name).items():
            assert_same(model.predict(folder / file), expected)


@pytest.mark.parametrize(("version", "name"), NARROW_MODELS)
def test_a_narrow_model_predicts_as_its_release_would_on_this_processor(
    unpacked, version, name, tmp_path, monkeypatch
):
    folder, calls = unpacked(f"format-{version}"), []
    models, stored = opened_and_saved_again(folder, name, tmp_path), expected_of(folder, name)
    today = [(file, model.predict(folder / file)) for model in models for file in stored]

    def as_released(X, atoms, sparsity, **_):
        calls.append(atoms.shape)
        return released_codes(X, atoms, sparsity, version == 3 and "literal" not in name)

    monkeypatch.setattr("viewshift.algorithms.mvt_dae.dictionaries.sparse_codes", as_released)
    released = {file: models[0].predict(folder / file) for file in stored}
    assert (200, 2) in calls
    for file, found in today:
        assert_same(found, released[file])
        # Another processor's rounding moves a few rows far, but leaves the typical row alone.
        assert np.mean(found["prediction"] == stored[file]["prediction"]) >= 0.9
        assert np.median(np.abs(found["confidence"] - stored[file]["confidence"])) < 0.002


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_gives_the_same_answers_and_features(unpacked, name, tmp_path):
    saved = load_model(unpacked("format-3") / f"estimators/{name}.model")
    save_model(tmp_path / "again", saved)
    for model in (saved["estimator"], load_model(tmp_path / "again")["estimator"]):
        for (call, domain), expected in saved["answers"].items():
            found = getattr(model, call)(saved["rows"], domain=domain)
            np.testing.assert_allclose(found, expected, atol=1e-4, err_msg=f"{call}, {domain}")


def test_the_files_hold_the_branches_that_their_names_promise(unpacked):
    def opened(name):
        return Predictor.load(unpacked("format-3") / f"models/{name}.model")

    assert opened("auto").estimator.evidence_["objection"]
    assert opened("auto.clusters").estimator.weights_["meda"] > 0
    assert opened("auto.aligned").estimator.evidence_["aligned_weight"] > 0.5
    assert opened("auto.told").estimator.weights_["trees with target labels"] > 0
    assert opened("auto.sparse").schema["sparse_views"] == ["all"]
    assert [opened(name).estimator.n_layers for name in ("dlrc", "dlrc-plus")] == [5, 5]
    florals = [opened(f"floral{case}").estimator for case in ("", ".fallen-back", ".boosted")]
    found = [(model.fall_back, model.fall_back_) for model in florals]
    assert found == [(True, False), (True, True), (False, False)]


@pytest.mark.parametrize("name", ["auto", "auto.text", "dlrc", "source-linear.sparse"])
def test_a_model_keeps_what_fitting_found(unpacked, name):
    folder = unpacked("format-3")
    model = Predictor.load(folder / f"models/{name}.model")
    target = folder / next(iter(expected_of(folder, name)))
    assert model.estimate_accuracy(target) == pytest.approx(model.expected_accuracy, abs=1e-4)
    assert sum(model.class_shares.values()) == pytest.approx(1)
    assert len(model.suggest(target, 3)) == 3
    assert any("Expected accuracy" in line for line in model.summary)
