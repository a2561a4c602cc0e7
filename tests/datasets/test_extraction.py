"""Office-31's and the reviews' features: stored where they are, and otherwise extracted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.datasets.folders import use_empty_folders
from viewshift.datasets import amazon_text
from viewshift.datasets.backbones import Backbone, extract_features, parse_backbones
from viewshift.datasets.fetch import fetch
from viewshift.datasets.office31 import load_office31, office31_album
from viewshift.datasets.photographs import listed_photograph
from viewshift.datasets.sentences import encode_sentences
from viewshift.errors import DataUnavailableError

# The stored features are in half precision.
AS_STORED = {"rtol": 2e-3, "atol": 1e-3}


def or_skip(extract, *arguments):
    try:
        return extract(*arguments)
    except DataUnavailableError as error:
        pytest.skip(str(error))


@pytest.mark.slow
@pytest.mark.parametrize("view", ["resnet50", "dinov2"])
def test_office31_is_extracted_as_it_is_stored(data_folder, view):
    names = ("amazon", "dslr", "webcam")
    firsts = [next(row for row in office31_album().index if row["domain"] == d) for d in names]
    paths = [or_skip(fetch, listed_photograph("office31", row)) for row in firsts]
    found = or_skip(extract_features, *parse_backbones(view), lambda: paths)
    assert_allclose(found, [load_office31(d, view).views[view][0] for d in names], **AS_STORED)


@pytest.mark.slow
def test_reviews_are_encoded_as_they_are_stored(data_folder):
    sample = slice(0, None, 111)
    found = or_skip(encode_sentences, amazon_text.read_reviews("kitchen")[sample])
    stored = amazon_text.load_amazon_text("kitchen").views["sentences"]
    assert_allclose(found, stored[sample], **AS_STORED)


def test_a_texts_features_do_not_depend_on_its_company(tmp_path, capsys, steps):
    transformers = pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad"]
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(words), **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path)
    encoder = Backbone("tiny", str(tmp_path))
    capsys.readouterr()
    texts = ["good " * 300, "bad", *(f"good {'bad ' * n}" for n in range(18))]
    together = encode_sentences(texts, encoder)
    assert_allclose(together[[1, 5]], encode_sentences([texts[1], texts[5]], encoder), atol=1e-5)
    assert_allclose(together[0], encode_sentences(["good " * 200], encoder)[0], atol=1e-5)
    assert len(np.unique(together, axis=0)) == len(texts)
    assert "Encoding 20 texts 100%" in map(str, steps)
    assert capsys.readouterr().err == ""


def test_reviews_are_encoded_once_unless_their_features_are_stored(monkeypatch, tmp_path):
    stored = use_empty_folders(monkeypatch, tmp_path) / amazon_text.STORED_FEATURES
    encoded = [np.ones((2000, 2))]
    monkeypatch.setattr(amazon_text, "read_reviews", lambda domain: [])
    monkeypatch.setattr(amazon_text, "encode_sentences", lambda texts: encoded.pop())
    for _ in range(2):
        assert_array_equal(amazon_text.sentence_features("dvd"), 1)
    stored.parent.mkdir()
    np.savez(stored, dvd=np.zeros((2000, 2)), books=np.zeros((5, 2)))
    assert_array_equal(amazon_text.sentence_features("dvd"), 0)
    with pytest.raises(DataUnavailableError, match="damaged, or is not of these reviews"):
        amazon_text.sentence_features("books")
