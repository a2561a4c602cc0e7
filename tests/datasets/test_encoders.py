import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from tests.small_networks import album, save_networks
from tests.user_files import pair_of, save, write
from viewshift.benchmarks import run
from viewshift.benchmarks.suites.from_files import FileData
from viewshift.datasets import encoders, pretrained
from viewshift.datasets.cache import cached_features
from viewshift.datasets.tables.inputs import read_inputs
from viewshift.datasets.tables.options import ColumnSpec
from viewshift.errors import DataUnavailableError, InputError
from viewshift.predictor.fitting import fit_predictor
from viewshift.predictor.model import Predictor

THINGS = ["book", "plot", "pan", "knife"]
TFIDF = {"text": ["review"], "text_encoder": "tfidf"}


def reviews(things):
    rows = [
        (f"{how} {word} {thing}", len(how) + len(thing), mood)
        for mood, word in (("glad", "great"), ("sad", "awful"))
        for thing in things
        for how in ("very", "quite", "so", "truly", "rather")
    ]
    return pd.DataFrame(rows, columns=["review", "price", "mood"])


SOURCE, TARGET = reviews(THINGS[:2]), reviews(THINGS[2:])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWSHIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    return save_networks(tmp_path_factory.mktemp("networks"))


def test_tfidf_is_scikit_learn_s_and_stays_sparse_with_a_blank_text():
    target = TARGET.assign(review=[" ", *TARGET["review"][1:]])
    pair = pair_of(SOURCE, target, label="mood", **TFIDF)
    texts = [*SOURCE["review"], *target["review"]]
    expected = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts).toarray()
    expected[20] = np.nan
    views = [domain.views["review:tfidf"] for domain in (pair.source, pair.target)]
    np.testing.assert_allclose(sparse.vstack(views).toarray(), expected)
    assert list(pair.source.views) == ["all", "review:tfidf"]
    assert "row 0, column 'review': rows with no text to read lack its view (1 of" in pair.notes[0]


def test_a_target_that_is_held_out_adds_no_word():
    inputs = read_inputs(SOURCE, TARGET, ColumnSpec("mood", **TFIDF))
    for target_words in (True, False):
        terms = inputs.pair(target_words=target_words).schema["encoders"]["review:tfidf"]["terms"]
        assert ("knife" in terms) is target_words


def test_a_model_file_labels_raw_text_even_in_a_file_of_one_column(tmp_path):
    options = {"ignore": ["price"], "method": "source-linear", **TFIDF}
    fit_predictor(SOURCE, TARGET, "mood", **options).save(tmp_path / "model")
    model = Predictor.load(tmp_path / "model")
    assert model.predict(TARGET)["prediction"].tolist() == TARGET["mood"].tolist()
    path = write(tmp_path / "new.csv", 'review\ngreat; truly\n"awful, so awful"\n')
    assert model.predict(path)["prediction"].tolist() == ["glad", "sad"]


def test_each_text_is_encoded_once_and_the_model_records_its_encoder(
    networks, tmp_path, monkeypatch
):
    encoded, encode = [], encoders.encode_sentences
    monkeypatch.setattr(
        encoders, "encode_sentences", lambda texts, by: encoded.extend(texts) or encode(texts, by)
    )
    folder = shutil.copytree(networks / "ears", tmp_path / "ears")
    options = {"text": ["review"], "text_encoder": f"{folder},tfidf", "method": "source-linear"}
    fit_predictor(SOURCE, TARGET, "mood", **options).save(tmp_path / "model")
    model = Predictor.load(tmp_path / "model")
    assert list(model.schema["encoders"]) == ["review:ears", "review:tfidf"]
    assert model.predict(TARGET[::-1])["prediction"].equals(TARGET["mood"][::-1])
    assert len(model.predict({"review": None, "price": 7})) == 1
    assert sorted(encoded) == sorted([*SOURCE["review"], *TARGET["review"]])
    write(folder / "vocab.txt", "other")
    with pytest.raises(InputError, match="has changed or gone"):
        model.predict(TARGET)


def test_the_default_encoder_is_pinned_and_its_absence_names_both_remedies(monkeypatch):
    (encoder,) = encoders.choose_encoders(["review"], [], None, None).values()
    assert (encoder["model"], len(encoder["revision"])) == ("intfloat/e5-small-v2", 40)
    monkeypatch.setattr(encoders, "find_spec", lambda name: None)
    with pytest.raises(DataUnavailableError, match=r"--text-encoder tfidf.*text extra"):
        pair_of(SOURCE, label="mood", text=["review"])


def test_class_folders_are_a_source_and_a_folder_of_images_a_target(networks, tmp_path):
    source, target = album(tmp_path / "source"), album(tmp_path / "target", shade=2)
    write(source / "red" / "._0.png", "what macOS adds")
    write(source / "red" / "Thumbs.db", "what Windows adds")
    options = {"backbones": str(networks / "eyes"), "method": "source-nn"}
    model = fit_predictor(source, target / "red", **options)
    assert "8 rows, 2 classes: blue (4), red (4)" in model.summary[0]
    assert model.predict(target)["prediction"].tolist() == ["blue"] * 4 + ["red"] * 4


def test_paths_start_at_their_table_and_an_unreadable_image_is_a_missing_view(networks, tmp_path):
    folder, spec = album(tmp_path / "data"), {"backbones": str(networks / "eyes")}
    expected = pair_of(folder, label="colour", **spec).source.views["image:eyes"]
    write(folder / "torn.png", (folder / "red" / "0.PNG").read_bytes()[:40])
    paths = [
        "blue/0.PNG",
        "red\\1.PNG",
        folder / "red" / "2.PNG",
        "gone.png",
        "torn.png",
        "",
        "red",
    ]
    table = pd.DataFrame({"photo": paths, "size": range(7), "colour": list("abbabab")})
    pair = pair_of(save(table, folder / "a.csv"), label="colour", image="photo", **spec)
    np.testing.assert_array_equal(pair.source.views["photo:eyes"][:3], expected[[0, 5, 6]])
    assert np.isnan(pair.source.views["photo:eyes"][3:]).all()
    assert "row 5, column 'photo': rows with no image to read lack its view (4" in pair.notes[0]
    with pytest.raises(InputError, match=r"no image that can be read.*Paths start from"):
        pair_of(save(table[:2], tmp_path / "a.csv"), label="colour", image="photo", **spec)


def test_a_suite_s_edition_follows_its_images(networks, tmp_path):
    domains = {name: str(album(tmp_path / name)) for name in "ab"}
    recipe = {
        "name": "s",
        "label": "label",
        "domains": domains,
        "backbones": str(networks / "eyes"),
    }
    before = FileData(recipe).suite().edition
    assert FileData(recipe).suite().edition == before
    shutil.copy(tmp_path / "a" / "red" / "0.PNG", tmp_path / "b" / "blue" / "0.PNG")
    assert FileData(recipe).suite().edition != before


@pytest.mark.parametrize("fault", ["damaged", "not a folder"])
def test_a_cache_that_cannot_be_used_stops_nothing(cache, fault):
    def features():
        return cached_features(1, {"k": 2}, lambda new: {k: np.full(2, new[k]) for k in new})

    if fault == "damaged":
        features()
        write(next(cache.rglob("*.sqlite")), "not a database" * 20)
    else:
        write(cache, "a file")
    assert features()["k"].tolist() == [2, 2]


@pytest.mark.parametrize("command", ["fit", "run"])
def test_the_chosen_device_reaches_the_encoder(networks, tmp_path, monkeypatch, command):
    def stop(device):
        raise SystemExit(device)

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr(pretrained, "torch_device", stop)
    text = {"text": ["review"], "text_encoder": str(networks / "ears")}
    files = {name: str(save(SOURCE, tmp_path / f"{name}.csv")) for name in "ab"}
    suite = FileData({"name": "s", "label": "mood", "domains": files, **text}).suite()
    commands = {
        "fit": lambda: fit_predictor(SOURCE, TARGET, "mood", device="cuda", **text),
        "run": lambda: run(suite, "source-nn", device="cuda", jobs=1, out=tmp_path / "out"),
    }
    with pytest.raises(SystemExit, match="cuda"):
        commands[command]()


@pytest.mark.parametrize("models", [["ann/bert", "bob/bert"], ["ann/bert", "bert"]])
def test_models_whose_names_end_alike_each_get_a_view(models):
    chosen = encoders.choose_encoders(["review"], [], ",".join([*models, "ann/gpt"]), None)
    assert list(chosen) == [f"review:{name}" for name in (*models, "gpt")]
    assert [encoder["model"] for encoder in chosen.values()] == [*models, "ann/gpt"]
