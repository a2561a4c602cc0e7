import json
import zipfile
from pkgutil import resolve_name

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from tests.core import stored_state
from tests.synthetic import shifted_blobs
from viewshift import migrations, model_file
from viewshift.baselines.fine_tune import FineTune
from viewshift.baselines.source_nn import SourceNN
from viewshift.errors import InputError
from viewshift.model_file import load_model, save_model

# A file of format version 1. Never edit it: every later release must still open it.
VERSION_1 = """
{"format": "viewshift model", "version": 1, "contents": {"kind": "dict", "keys": ["model", "notes"],
"values": [{"kind": "estimator", "class": "viewshift.baselines.source_nn:SourceNN",
"parameters": {}, "state": {"layout_": [{"kind": "dict", "keys": ["name", "width", "columns"],
"values": ["0", 2, null]}], "n_features_in_": 2,
"classes_": {"kind": "objects", "shape": [2], "items": ["a", "b"]},
"fill_values_": {"kind": "dict", "keys": ["source", "target"], "values": [
[{"kind": "array", "member": "arrays/0", "dtype": "<f8", "shape": [2], "order": "F"}],
[{"kind": "array", "member": "arrays/1", "dtype": "<f8", "shape": [2], "order": "F"}]]},
"source_rows_": {"kind": "sparse", "shape": [2, 2], "parts": [
{"kind": "array", "member": "arrays/2", "dtype": "<f8", "shape": [2], "order": "F"},
{"kind": "array", "member": "arrays/3", "dtype": "<i4", "shape": [2], "order": "F"},
{"kind": "array", "member": "arrays/4", "dtype": "<i4", "shape": [3], "order": "F"}]},
"source_labels_": {"kind": "array", "member": "arrays/5", "dtype": "<i8", "shape": [2],
"order": "F"}}}, {"kind": "tuple", "items": [{"kind": "scalar", "array":
{"kind": "array", "member": "arrays/6", "dtype": "<i8", "shape": [], "order": "F"}},
{"kind": "array", "member": "arrays/7", "dtype": "<U1", "shape": [2, 2], "order": "F"}]}]}}
"""
VERSION_1_ARRAYS = (
    "000000000000f03f000000000000e03f",
    "000000000000f03f000000000000f03f",
    "000000000000f03f0000000000000040",
    "0100000000000000",
    "000000000100000002000000",
    "00000000000000000100000000000000",
    "0300000000000000",
    "78000000790000007a00000077000000",
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def write(path, manifest=VERSION_1, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("model.json", manifest)
        for position, digits in enumerate(VERSION_1_ARRAYS):
            archive.writestr(f"arrays/{position}", bytes.fromhex(digits))
    return path


def test_a_version_1_file_still_opens(path):
    contents = load_model(write(path))
    assert contents["model"].predict([[2, 0.1], [0, 1], [np.nan, 2]]).tolist() == ["b", "a", "a"]
    assert contents["notes"][0] == 3
    assert contents["notes"][1].tolist() == [["x", "z"], ["y", "w"]]


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, -np.inf, np.nan, "é\0=1+1", (1, (2,)), {3: "a", (1, 2): [], "kind": 1}],
        np.float32(0.1),
        np.str_("cat"),
        np.arange(6, dtype=np.uint8).reshape(2, 3).T,
        np.arange(24.0).reshape(4, 6).T[::2, 1:],
        np.empty((0, 3)),
        np.array(["a", 1, None, (1, 2)], dtype=object),
        np.array(["2020-01-01"], dtype="datetime64[D]"),
    ],
)
def test_values_come_back_as_they_were(path, value):
    save_model(path, {"value": value})
    assert repr(load_model(path)) == repr({"value": value})


def test_sparse_arrays_stay_sparse(path):
    matrix = sparse.random_array((7, 5), density=0.3, format="csc", rng=0)
    save_model(path, {"matrix": matrix})
    assert np.array_equal(load_model(path)["matrix"].toarray(), matrix.toarray())


def test_a_model_marked_cuda_predicts_on_the_cpu(path):
    Xs, ys, Xt, _ = shifted_blobs()
    model = FineTune(n_steps=5, random_state=0).fit(Xs, ys, X_target=Xt)
    expected = model.predict(Xt)
    save_model(path, {"model": model.set_params(device="cuda:7")})
    loaded = load_model(path)["model"]
    assert loaded.device == "cpu"
    assert np.array_equal(loaded.predict(Xt), expected)


@pytest.mark.parametrize("foreign", [LogisticRegression(), {1}, np.array([print])])
def test_a_refused_save_names_the_place_and_keeps_the_old_file(path, foreign):
    path.write_text("old")
    with pytest.raises(InputError, match=r"cannot hold .* \(at contents\.model\)"):
        save_model(path, {"model": foreign})
    assert [(each, each.read_text()) for each in path.parent.iterdir()] == [(path, "old")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "format version 99.*Upgrade"),
        ("viewshift model", "other", "not a viewshift model"),
        ("viewshift.baselines.source_nn:SourceNN", "sklearn.svm:SVC", "not an estimator"),
        ("baselines.source_nn:SourceNN", "base:BaseEstimator", "not an estimator"),
        ("baselines.source_nn:SourceNN", "atomic:write_text", "not an estimator"),
        ("baselines.source_nn:SourceNN", "absent:Method", "not an estimator"),
        ('"n_features_in_"', '"predict"', "damaged"),
        ('"<i8"', '"O"', "damaged"),
        ('"shape": [3]', '"shape": [3000000000000]', "damaged"),
        ('"shape": [2, 2], "parts"', '"shape": [2, 1], "parts"', "damaged"),
        ('"tuple"', '"set"', "damaged"),
        ("arrays/7", "arrays/8", "damaged"),
        ("}}}", "", "damaged"),
    ],
)
def test_an_altered_file_is_refused(path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_model(write(path, VERSION_1.replace(old, new)))


def test_cut_or_flipped_bytes_never_give_another_model(path):
    save_model(path, {"values": np.arange(9.0)})
    whole = path.read_bytes()
    for position in range(0, len(whole), 3):
        flipped = whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :]
        for damaged in (whole[:position], flipped):
            path.write_bytes(damaged)
            try:
                contents = load_model(path)
            except InputError:
                continue
            assert contents["values"].tolist() == list(range(9))


def test_other_files_and_absent_paths_get_a_sentence(path):
    with pytest.raises(InputError, match="cannot be read: No such file"):
        load_model(path)
    with pytest.raises(InputError, match="cannot be written"):
        save_model(path / "inside", {})
    path.write_text(json.dumps({"a": 1}))
    with pytest.raises(InputError, match="not a viewshift model file"):
        load_model(path)


def test_sizes_are_bounded(path, monkeypatch):
    with pytest.raises(InputError, match="compressed"):
        load_model(write(path, compression=zipfile.ZIP_DEFLATED))
    monkeypatch.setattr(model_file, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        load_model(write(path))
    with pytest.raises(InputError, match="over the limit"):
        save_model(path, {"values": np.zeros(100)})


def saved_nearest_neighbour(path):
    save_model(path, {"model": SourceNN().fit([[0.0], [1.0]], ["a", "b"], X_target=[[0.5]])})
    return path


def test_every_type_leads_to_its_own_class():
    classes = {name: resolve_name(location) for name, location in model_file.TYPES.items()}
    assert {model_file.type_name(cls): cls for cls in classes.values()} == classes
    assert set(migrations.MIGRATIONS) <= set(classes)


def test_a_file_names_no_module_so_its_class_can_move(path, monkeypatch):
    assert b"source_nn" not in saved_nearest_neighbour(path).read_bytes()
    monkeypatch.setitem(model_file.TYPES, "source-nn", f"{__name__}:MovedNN")
    assert type(load_model(path)["model"]) is MovedNN


class MovedNN(SourceNN):
    pass


def test_a_new_migration_reaches_older_files_once(path, monkeypatch):
    def count(node):
        return node | {"state": node["state"] | {"count_": node["state"].get("count_", 0) + 1}}

    saved_nearest_neighbour(path)
    monkeypatch.setitem(migrations.MIGRATIONS, "source-nn", [count, count])
    save_model(path, {"nested": [({"deep": load_model(path)["model"]},)]})
    assert load_model(path)["nested"][0][0]["deep"].count_ == 2
    monkeypatch.undo()
    with pytest.raises(InputError, match=r"version 3 of 'source-nn'.*Upgrade"):
        load_model(path)


def test_other_state_needs_another_version():
    snapshot = json.loads(stored_state.SNAPSHOT.read_text())
    found = stored_state.state_keys(stored_state.fitted_estimators())
    assert found == {name: snapshot.get(name) for name in found}, (
        "Add a migration for each type whose state changed; then python -m tests.core.stored_state"
    )
    never_fitted_here = {"first-auto", "skada-adapter", "source-only"}
    assert set(model_file.TYPES) - {name.split()[0] for name in found} == never_fitted_here
