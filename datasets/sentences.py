"""Turning texts into features with a pretrained sentence encoder."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from viewshift.datasets.backbones import BATCH_SIZE, Backbone, load_pretrained
from viewshift.errors import DataUnavailableError, install_advice
from viewshift.progress import step
from viewshift.types import Floats

SENTENCE_ENCODER = Backbone(
    "sentences", "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"
)
MAX_TOKENS = 128
# The encoder was trained with this before every text.
_PREFIX = "query: "


@step("Loading the sentence encoder")
def encode_sentences(texts: Sequence[str], encoder: Backbone = SENTENCE_ENCODER) -> Floats:
    """One row per text: the mean of the encoder's outputs over its first 128 tokens.

    The default encoder is for English, and gives 384 columns. There must be at least one text.
    """
    if not find_spec("transformers"):
        raise DataUnavailableError(f"Encoding texts needs transformers. {install_advice('text')}")
    tokenizer = load_pretrained(encoder, "AutoTokenizer")
    model = load_pretrained(encoder, "AutoModel").float().eval()
    # Texts of like length share a batch, so that little of it is padding.
    order = np.argsort([len(text) for text in texts], kind="stable")
    prompts = [_PREFIX + texts[row].strip() for row in order]
    batches = [prompts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE)]
    with step(f"Encoding {len(texts):,} texts", len(batches)) as work:
        rows = [_mean_output(model, tokenizer, batch) for batch in work.counting(batches)]
    return np.vstack(rows)[order.argsort()]


def _mean_output(model: Any, tokenizer: Any, prompts: list[str]) -> Floats:
    import torch

    tokens = tokenizer(
        prompts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
    )
    with torch.inference_mode():
        outputs = model(**tokens).last_hidden_state
    is_token = tokens["attention_mask"][..., None]
    return np.asarray(((outputs * is_token).sum(1) / is_token.sum(1)).numpy())
