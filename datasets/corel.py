"""1,400 Corel photographs in three domains, with one view per image backbone."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import numpy as np

from viewshift.datasets.backbones import DEFAULT_BACKBONES, Backbone, extract_features
from viewshift.datasets.cache import Arrays, cached_arrays, read_arrays
from viewshift.datasets.fetch import RemoteFile, fetch, packaged_table
from viewshift.datasets.locations import find_local
from viewshift.datasets.progress import with_progress
from viewshift.errors import DataUnavailableError
from viewshift.tasks import Domain
from viewshift.types import Floats

STORED_FEATURES = "corel/features.npz"
_HOST = "https://raw.githubusercontent.com"
_PARALLEL_DOWNLOADS = 8


@cache
def corel_index() -> list[dict[str, str]]:
    """One row per photograph: its domain, class, subcategory, origin and checksum."""
    return packaged_table("corel_index.csv")


def load_corel(backbones: Sequence[Backbone] = DEFAULT_BACKBONES) -> dict[str, Domain]:
    stored = find_local(STORED_FEATURES) if tuple(backbones) == DEFAULT_BACKBONES else None
    views = _read_stored(stored) if stored else {b.view: _extracted(b) for b in backbones}
    domains = np.array([row["domain"] for row in corel_index()])
    labels = np.array([row["class"] for row in corel_index()])
    return {
        name: Domain(
            name, {view: X[domains == name] for view, X in views.items()}, labels[domains == name]
        )
        for name in dict.fromkeys(domains.tolist())
    }


def photograph(row: dict[str, str]) -> RemoteFile:
    url = f"{_HOST}/{row['source_repo']}/{row['source_commit']}/{quote(row['source_path'])}"
    return RemoteFile(f"corel/{row['file']}", url, row["sha256"])


def _read_stored(path: Path) -> dict[str, Floats]:
    stored = read_arrays(path) or {}
    images = [row["file"] for row in corel_index()]
    views = [backbone.view for backbone in DEFAULT_BACKBONES]
    if not (
        np.array_equal(stored.get("image", []), images)
        and all(len(stored.get(view, [])) == len(images) for view in views)
    ):
        raise DataUnavailableError(
            f"The data file {path} is damaged, or is not of these photographs. It has no "
            "download: move it away, and the features will be extracted from the photographs."
        )
    return {view: stored[view] for view in views}


def _extracted(backbone: Backbone) -> Floats:
    def extract() -> Arrays:
        return {"features": extract_features(backbone, _fetch_photographs)}

    images = hashlib.sha256("".join(row["sha256"] for row in corel_index()).encode()).hexdigest()
    return cached_arrays("corel", (images, backbone.version()), extract)["features"]


def _fetch_photographs() -> list[Path]:
    remotes = [photograph(row) for row in corel_index()]
    with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
        paths = pool.map(partial(fetch, announce=False), remotes)
        return list(with_progress(paths, len(remotes), "Fetching the Corel photographs"))
