"""Turning images and texts into features with frozen, pretrained networks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from viewshift.datasets.fetch import DownloadError, file_sha256, offline
from viewshift.errors import DataUnavailableError, InputError, install_advice
from viewshift.progress import step
from viewshift.resources import torch_device
from viewshift.types import Floats

BATCH_SIZE = 16
_IMAGE_SIZE = (224, 224)
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)
_EXTRACTOR_VERSION = 1


@dataclass(frozen=True)
class Backbone:
    """A pretrained network, and the name of the view that it makes."""

    view: str
    model: str
    """A name on the Hugging Face hub, or a folder written by `save_pretrained`."""
    revision: str = "main"

    def version(self) -> tuple[object, ...]:
        """Changes when the features would. A folder is known by its contents."""
        folder = Path(self.model)
        if not folder.is_dir():
            return _EXTRACTOR_VERSION, self.model, self.revision
        files = sorted(path for path in folder.iterdir() if path.is_file())
        return _EXTRACTOR_VERSION, *map(file_sha256, files)


DEFAULT_BACKBONES = (
    Backbone("resnet18", "microsoft/resnet-18", "65a5785d9156231087c481e0c7dd33a5ff6f7e3e"),
    Backbone("resnet50", "microsoft/resnet-50", "34c2154c194f829b11125337b98c8f5f9965ff19"),
    Backbone("dinov2", "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
)
SENTENCE_ENCODER = Backbone(
    "sentences", "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"
)
MAX_TOKENS = 128
# The encoder was trained with this before every text.
_PREFIX = "query: "


_device = ContextVar("device", default="cpu")


@contextmanager
def extracting_on(device: str) -> Iterator[None]:
    """Within this block, any network that has to compute features runs on that torch device."""
    token = _device.set(device)
    try:
        yield
    finally:
        _device.reset(token)


def parse_backbones(given: object) -> tuple[Backbone, ...]:
    """From a list, or a comma-separated text, of default views, folders and NAME[@REVISION]."""
    names = given.split(",") if isinstance(given, str) else given
    if not (
        isinstance(names, list | tuple)
        and names
        and all(isinstance(name, str) and name.strip() for name in names)
    ):
        raise InputError(f"backbones must be hub names or folders between commas, not {given!r}.")
    backbones = tuple(_parse_one(name.strip()) for name in names)
    if len({backbone.view for backbone in backbones}) < len(backbones):
        raise InputError(f"backbones names a model twice: {given!r}.")
    return backbones


def extract_features(backbone: Backbone, find_images: Callable[[], Sequence[Path]]) -> Floats:
    """n x d pooled outputs. Images are asked for only once the model has loaded."""
    model = _load_image_model(backbone)
    paths = find_images()
    batches = [paths[start : start + BATCH_SIZE] for start in range(0, len(paths), BATCH_SIZE)]
    with step(f"Extracting {Path(backbone.view).name}", len(batches)) as work:
        rows = [_pooled_output(model, batch, backbone) for batch in work.counting(batches)]
    return np.vstack(rows)


def encode_sentences(texts: Sequence[str], encoder: Backbone = SENTENCE_ENCODER) -> Floats:
    """One row per text: the mean of the encoder's outputs over its first 128 tokens.

    The default encoder is for English, and gives 384 columns. There must be at least one text.
    """
    model, tokenizer = _load_text_model(encoder)
    # Texts of like length share a batch, so that little of it is padding.
    order = np.argsort([len(text) for text in texts], kind="stable")
    prompts = [_PREFIX + texts[row].strip() for row in order]
    batches = [prompts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE)]
    with step(f"Encoding {len(texts):,} texts", len(batches)) as work:
        rows = [_mean_output(model, tokenizer, batch, encoder) for batch in work.counting(batches)]
    return np.vstack(rows)[order.argsort()]


def read_image(path: Path) -> Floats:
    """3 x 224 x 224: a bicubic resize with no crop, standardised as for ImageNet."""
    from PIL import Image

    with Image.open(path) as image:
        resized = image.convert("RGB").resize(_IMAGE_SIZE, Image.Resampling.BICUBIC)
    pixels = np.asarray(resized, dtype=np.float32) / 255
    return np.asarray((pixels - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).transpose(2, 0, 1)


def load_pretrained(backbone: Backbone, kind: str) -> Any:
    """The backbone's model or tokenizer, by the name of its class in `transformers`."""
    import transformers

    # Its own bars would be drawn over ours, and into logs, however quick the work.
    bars: Any = transformers.logging
    had_bars = bars.is_progress_bar_enabled()
    bars.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(
            backbone.model,
            revision=backbone.revision,
            local_files_only=offline(),
            trust_remote_code=False,
        )
    except Exception as error:  # The hub, the file formats and the models each raise their own.
        reason = str(error).partition("\n")[0].rstrip(".")
        on_hub = not Path(backbone.model).is_dir()
        if on_hub and offline():
            reason = "it is no folder or cached model, and VIEWSHIFT_OFFLINE forbids downloads"
        fault = f"The backbone {backbone.model} cannot be loaded ({reason})."
        if on_hub:
            fault += (
                f" Get it from https://huggingface.co with `hf download {backbone.model} "
                f"--revision {backbone.revision}`, or name a folder that holds it."
            )
        raise (DownloadError if on_hub and not offline() else DataUnavailableError)(fault) from None
    finally:
        if had_bars:
            bars.enable_progress_bar()


def _parse_one(name: str) -> Backbone:
    for backbone in DEFAULT_BACKBONES:
        if name in (backbone.view, backbone.model):
            return backbone
    if (folder := Path(name).expanduser()).is_dir():
        return Backbone(name, str(folder))
    model, _, revision = name.partition("@")
    return Backbone(name, model, revision or "main")


@step("Loading the image network")
def _load_image_model(backbone: Backbone) -> Any:
    if not (find_spec("transformers") and find_spec("PIL")):
        raise DataUnavailableError(
            f"Reading photographs needs Pillow and transformers. {install_advice('images')}"
        )
    return _load_model(backbone, "pixel_values", "images")


@step("Loading the sentence encoder")
def _load_text_model(encoder: Backbone) -> tuple[Any, Any]:
    """The model and its tokenizer. Of an encoder-decoder such as T5, it is the encoder alone."""
    if not find_spec("transformers"):
        raise DataUnavailableError(f"Encoding texts needs transformers. {install_advice('text')}")
    model = _load_model(encoder, "input_ids", "text")
    tokenizer = load_pretrained(encoder, "AutoTokenizer")
    # GPT-2 has no token for padding. Any will do, since padding is masked and follows the text.
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.convert_ids_to_tokens(0)
    tokenizer.padding_side = "right"
    return model.get_encoder() if model.config.is_encoder_decoder else model, tokenizer


def _load_model(backbone: Backbone, main_input: str, content: str) -> Any:
    model = load_pretrained(backbone, "AutoModel")
    if model.main_input_name != main_input:
        raise InputError(f"The backbone {backbone.model} does not take {content}.")
    return model.float().eval().to(torch_device(_device.get()))


def _pooled_output(model: Any, paths: Sequence[Path], backbone: Backbone) -> Floats:
    import torch

    pixels = torch.from_numpy(np.stack([read_image(path) for path in paths]))
    pooled = _output(model, {"pixel_values": pixels}, "pooler_output", backbone)
    return np.asarray(pooled.flatten(1).numpy())


def _mean_output(model: Any, tokenizer: Any, prompts: list[str], encoder: Backbone) -> Floats:
    tokens = tokenizer(
        prompts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
    )
    outputs = _output(model, tokens, "last_hidden_state", encoder)
    is_token = tokens["attention_mask"][..., None]
    return np.asarray(((outputs * is_token).sum(1) / is_token.sum(1)).numpy())


def _output(model: Any, inputs: Mapping[str, Any], name: str, backbone: Backbone) -> Any:
    """One of the model's outputs for a batch, as a tensor on the processor."""
    import torch

    # TF32 convolutions would give a GPU coarser features than those that share their cache.
    with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        try:
            outputs = model(**{key: value.to(model.device) for key, value in inputs.items()})
        except (ValueError, TypeError, AttributeError, IndexError) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InputError(
                f"The backbone {backbone.model} cannot encode this input alone ({reason}); "
                "name another."
            ) from None
    if (output := getattr(outputs, name, None)) is None:
        raise InputError(f"The backbone {backbone.model} has no {name} to use as features.")
    return output.cpu()
