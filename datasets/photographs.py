"""Corel's and Office-31's photographs, with one view for each pretrained image network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from viewshift.datasets.cache import Arrays, cached_arrays, stored_features
from viewshift.datasets.fetch import RemoteFile, fetch_all, packaged_table
from viewshift.datasets.pretrained import Backbone, extract_features, parse_backbones
from viewshift.tasks import Domain
from viewshift.types import Floats

ARCHIVE_URL = "https://github.com/{source_repo}/archive/{source_commit}.zip"
"""One request for a whole commit, since GitHub blocks a client that asks for thousands of files."""


@dataclass(frozen=True)
class Album:
    """A set of photographs. Their features are read from a data folder, or else extracted."""

    folder: str
    """Its place inside a data folder."""
    label_column: str
    stored_views: tuple[str, ...]
    """The backbones whose features the folder's features.npz holds, where there is one."""

    @property
    def index(self) -> list[dict[str, str]]:
        """One row per photograph, with its domain, class, origin and checksum."""
        return packaged_table(f"{self.folder}_index.csv")

    @property
    def files(self) -> list[RemoteFile]:
        return [
            RemoteFile(
                f"{self.folder}/{row['file']}",
                ARCHIVE_URL.format(**row),
                row["sha256"],
                member=row["source_path"],
            )
            for row in self.index
        ]

    def features(self, backbone: Backbone) -> Floats:
        """A row for each photograph of the index."""

        def extract() -> Arrays:
            return {"features": extract_features(backbone, lambda: fetch_all(self.files))}

        if backbone in parse_backbones(self.stored_views) and (
            stored := stored_features(f"{self.folder}/features.npz", "photographs", self._fits)
        ):
            return stored[backbone.view].astype(np.float32)
        images = hashlib.sha256("".join(row["sha256"] for row in self.index).encode()).hexdigest()
        return cached_arrays(self.folder, (images, backbone.version()), extract)["features"]

    def _fits(self, stored: Arrays) -> bool:
        images = [row["file"] for row in self.index]
        return np.array_equal(stored.get("image", []), images) and all(
            len(stored.get(view, [])) == len(images) for view in self.stored_views
        )


COREL = Album("corel", "class", ("resnet18", "resnet50", "dinov2"))
OFFICE31 = Album("office31", "label", ("resnet50", "dinov2"))


def load_corel(domain: str, backbones: object) -> Domain:
    """People, animals and transport in "D1", "D2" or "D3". See `parse_backbones`."""
    return _domains(COREL, parse_backbones(backbones))[domain]


def load_office31(domain: str, backbones: object) -> Domain:
    """31 kinds of object in "amazon", "dslr" or "webcam". See `parse_backbones`."""
    return _domains(OFFICE31, parse_backbones(backbones))[domain]


@cache
def _domains(album: Album, backbones: Sequence[Backbone]) -> dict[str, Domain]:
    views = {backbone.view: album.features(backbone) for backbone in backbones}
    places = np.array([row["domain"] for row in album.index])
    labels = np.array([row[album.label_column] for row in album.index])
    members = {name: places == name for name in dict.fromkeys(places.tolist())}
    return {
        name: Domain(name, {view: X[rows] for view, X in views.items()}, labels[rows])
        for name, rows in members.items()
    }
