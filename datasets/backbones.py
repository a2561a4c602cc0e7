"""Turning photographs into features with pretrained networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from viewshift.datasets.fetch import DownloadError, file_sha256
from viewshift.datasets.locations import offline
from viewshift.errors import DataUnavailableError, InputError, install_advice
from viewshift.progress import step
from viewshift.types import Floats

BATCH_SIZE = 16
_IMAGE_SIZE = (224, 224)
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)
_EXTRACTOR_VERSION = 1


@dataclass(frozen=True)
class Backbone:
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
    model = _load_model(backbone)
    paths = find_images()
    batches = [paths[start : start + BATCH_SIZE] for start in range(0, len(paths), BATCH_SIZE)]
    with step(f"Extracting {Path(backbone.view).name}", len(batches)) as work:
        rows = [_pooled_output(model, batch, backbone) for batch in work.counting(batches)]
    return np.vstack(rows)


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
def _load_model(backbone: Backbone) -> Any:
    if not (find_spec("transformers") and find_spec("PIL")):
        raise DataUnavailableError(
            f"Reading photographs needs Pillow and transformers. {install_advice('images')}"
        )
    model = load_pretrained(backbone, "AutoModel")
    if model.main_input_name != "pixel_values":
        raise InputError(f"The backbone {backbone.model} does not take images.")
    return model.float().eval()


def _pooled_output(model: Any, paths: Sequence[Path], backbone: Backbone) -> Floats:
    import torch

    pixels = torch.from_numpy(np.stack([read_image(path) for path in paths]))
    with torch.inference_mode():
        pooled = getattr(model(pixel_values=pixels), "pooler_output", None)
    if pooled is None:
        raise InputError(f"The backbone {backbone.model} has no pooler_output to use as features.")
    return np.asarray(pooled.flatten(1).numpy())
