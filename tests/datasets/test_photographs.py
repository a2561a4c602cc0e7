import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.datasets.folders import use_empty_folders
from viewshift.benchmarks.suites import SUITES
from viewshift.datasets import photographs
from viewshift.datasets.fetch import fetch_all, file_sha256
from viewshift.datasets.photographs import COREL, OFFICE31, load_corel
from viewshift.datasets.pretrained import DEFAULT_BACKBONES, extract_features, parse_backbones
from viewshift.errors import DataUnavailableError, InputError


def test_a_local_backbone_is_extracted_in_batches_and_cached(monkeypatch, tmp_path, capsys, steps):
    transformers, images = pytest.importorskip("transformers"), pytest.importorskip("PIL.Image")
    import torch

    folder = use_empty_folders(monkeypatch, tmp_path) / "corel"
    folder.mkdir()
    colours, index = np.random.default_rng(0).integers(256, size=(20, 3)), []
    for i, colour in enumerate(colours):
        images.new("RGB", (12, 8), tuple(colour)).save(folder / f"{i}.png")
        own = {"file": f"{i}.png", "domain": f"D{1 + i // 10}", "class": str(i % 2)}
        index.append(COREL.index[i] | own | {"sha256": file_sha256(folder / f"{i}.png")})
    monkeypatch.setattr(photographs, "packaged_table", lambda name: index)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[6], depths=[1])
        model = transformers.ResNetModel(config).eval()
    name = str(tmp_path / "tiny")
    model.save_pretrained(name)
    pixels = torch.tensor((colours / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).float()
    expected = model(pixels[..., None, None].expand(-1, -1, 224, 224)).pooler_output.detach()

    found = load_corel("D2", name).views[name]
    assert_allclose(found, expected.flatten(1)[10:], atol=1e-4)
    assert "Extracting tiny 100%" in map(str, steps)
    assert capsys.readouterr().out == ""

    (folder / "0.png").unlink()
    task = SUITES["corel"].with_options({"backbones": name}).draw("D1->D2", 0)
    assert (len(task.source), name in task.data_note) == (8, True)


def test_damaged_stored_features_are_refused(monkeypatch, tmp_path):
    folder = use_empty_folders(monkeypatch, tmp_path) / "corel"
    folder.mkdir()
    (folder / "features.npz").write_bytes(b"PK")
    with pytest.raises(DataUnavailableError, match=r"features\.npz is damaged"):
        COREL.features(DEFAULT_BACKBONES[0])


@pytest.mark.parametrize("given", ["", 3, [], "resnet18,microsoft/resnet-18"])
def test_bad_backbones_are_refused(given):
    with pytest.raises(InputError, match="backbones"):
        parse_backbones(given)


@pytest.mark.slow
@pytest.mark.parametrize("backbone", DEFAULT_BACKBONES, ids=lambda backbone: backbone.view)
def test_the_extractor_matches_the_stored_features(data_folder, backbone):
    sample = slice(0, None, 270)
    try:
        found = extract_features(backbone, lambda: fetch_all(COREL.files[sample]))
    except DataUnavailableError as error:
        pytest.skip(str(error))
    with np.load(data_folder / "corel/features.npz") as stored:
        assert_allclose(found, stored[backbone.view][sample], atol=1e-3, rtol=0)


def test_the_photographs_come_in_one_archive_for_each_commit():
    assert [len({file.url for file in album.files}) for album in (COREL, OFFICE31)] == [2, 1]
    first = OFFICE31.files[0]
    assert first.url == (
        "https://github.com/syorami/DDC-transfer-learning/archive/"
        "9090f7fdd7c149c6158c5145b516abee97bb0944.zip"
    )
    assert first.member == "data/Office31/amazon/images/back_pack/frame_0001.jpg"
