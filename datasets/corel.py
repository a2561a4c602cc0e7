"""1,400 Corel photographs in three domains, with one view per image backbone."""

from collections.abc import Sequence
from functools import cache

from viewshift.datasets.backbones import DEFAULT_BACKBONES, Backbone
from viewshift.datasets.fetch import RemoteFile, packaged_table
from viewshift.datasets.photographs import Album, listed_photograph
from viewshift.tasks import Domain

STORED_FEATURES = "corel/features.npz"
"""Where `Album` looks in the data folder, under the name that version 0.1.0 gave it."""


@cache
def corel_index() -> list[dict[str, str]]:
    """One row per photograph: its domain, class, subcategory, origin and checksum."""
    return packaged_table("corel_index.csv")


def load_corel(backbones: Sequence[Backbone] = DEFAULT_BACKBONES) -> dict[str, Domain]:
    """All three domains by name. Views that are not stored or cached are extracted first."""
    return Album("corel", corel_index(), "class", DEFAULT_BACKBONES).domains(backbones)


def photograph(row: dict[str, str]) -> RemoteFile:
    """The file behind a row of the index. Only programs written for version 0.1.0 call it."""
    return listed_photograph("corel", row)
