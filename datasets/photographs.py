"""A listed set of photographs as features: stored ones if they are here, or else extracted."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np

from viewshift.datasets.backbones import Backbone, extract_features
from viewshift.datasets.cache import Arrays, cached_arrays
from viewshift.datasets.fetch import RemoteFile, fetch
from viewshift.datasets.stored_features import stored_features
from viewshift.progress import with_progress
from viewshift.tasks import Domain
from viewshift.types import Floats

_HOST = "https://raw.githubusercontent.com"
_PARALLEL_DOWNLOADS = 8


def listed_photograph(folder: str, row: dict[str, str]) -> RemoteFile:
    url = f"{_HOST}/{row['source_repo']}/{row['source_commit']}/{quote(row['source_path'])}"
    return RemoteFile(f"{folder}/{row['file']}", url, row["sha256"])


@dataclass(frozen=True)
class Album:
    folder: str
    """Its place inside a data folder."""
    index: Sequence[dict[str, str]]
    """One row per photograph, with its domain, class, origin and checksum."""
    label_column: str
    stored_backbones: Sequence[Backbone]
    """Those whose features the folder's features.npz holds, where there is one."""

    def domains(self, backbones: Sequence[Backbone]) -> dict[str, Domain]:
        """Every domain by name, with one view per backbone."""
        stored = self._stored() if set(backbones) & set(self.stored_backbones) else {}
        views = {b.view: stored[b] if b in stored else self._extracted(b) for b in backbones}
        places = np.array([row["domain"] for row in self.index])
        labels = np.array([row[self.label_column] for row in self.index])
        members = {name: places == name for name in dict.fromkeys(places.tolist())}
        return {
            name: Domain(name, {view: X[rows] for view, X in views.items()}, labels[rows])
            for name, rows in members.items()
        }

    def _stored(self) -> dict[Backbone, Floats]:
        stored = stored_features(f"{self.folder}/features.npz", "photographs", self._fits)
        if stored is None:
            return {}
        return {b: stored[b.view].astype(np.float32) for b in self.stored_backbones}

    def _fits(self, stored: Arrays) -> bool:
        images = [row["file"] for row in self.index]
        return np.array_equal(stored.get("image", []), images) and all(
            len(stored.get(b.view, [])) == len(images) for b in self.stored_backbones
        )

    def _extracted(self, backbone: Backbone) -> Floats:
        def extract() -> Arrays:
            return {"features": extract_features(backbone, self._fetch_photographs)}

        images = hashlib.sha256("".join(row["sha256"] for row in self.index).encode()).hexdigest()
        return cached_arrays(self.folder, (images, backbone.version()), extract)["features"]

    def _fetch_photographs(self) -> list[Path]:
        remotes = [listed_photograph(self.folder, row) for row in self.index]
        with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
            paths = pool.map(partial(fetch, announce=False), remotes)
            return list(with_progress(paths, len(remotes), f"Fetching {self.folder}'s photographs"))
