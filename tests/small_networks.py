"""Stand-ins for the pretrained networks, and images for them to read."""

import pytest

from tests.user_files import write

COLOURS = {"red": (200, 20, 20), "blue": (20, 20, 200)}


def save_networks(folder):
    """A folder with two tiny, untrained networks: "eyes" for images and "ears" for text."""
    transformers = pytest.importorskip("transformers")
    import torch

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "great", "awful"]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[6], depths=[1])
        transformers.ResNetModel(config).save_pretrained(folder / "eyes")
        sizes = {"hidden_size": 8, "num_attention_heads": 1, "intermediate_size": 8}
        config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
        transformers.BertModel(config).save_pretrained(folder / "ears")
    write(folder / "ears" / "vocab.txt", "\n".join(words))
    return folder


def album(folder, shade=0):
    images = pytest.importorskip("PIL.Image")
    for name, colour in COLOURS.items():
        (folder / name).mkdir(parents=True)
        for i in range(4):
            pixel = tuple(value + 5 * i + shade for value in colour)
            images.new("RGB", (8, 8), pixel).save(folder / name / f"{i}.PNG")
    return folder
