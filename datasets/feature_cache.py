"""Keeping the features of single texts and images, so that each is encoded once per machine."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np

from viewshift.datasets.cache import version_name
from viewshift.datasets.locations import cache_folder
from viewshift.progress import step
from viewshift.types import Floats

Item = TypeVar("Item")

ITEMS_PER_SAVE = 2048
"""An interrupted run loses the work of at most this many."""
_WAIT_SECONDS = 60

logger = logging.getLogger(__name__)


def cached_features(
    version: object,
    items: Mapping[str, Item],
    compute: Callable[[dict[str, Item]], Mapping[str, Floats]],
) -> dict[str, Floats]:
    """The features of `items`, which are keyed by a hash of their contents.

    `compute` gets the items that are not stored, and may leave out those that it cannot read.
    The repr of `version` must cover its model and its code.
    """
    path = cache_folder() / "features" / f"{version_name(version)}.sqlite"
    features: dict[str, Floats] = {}
    with _opened(path) as store:
        for key in items:
            for (row,) in store.execute("SELECT row FROM features WHERE key = ?", (key,)):
                features[key] = np.frombuffer(row, "<f4")
    new = [key for key in items if key not in features]
    starts = range(0, len(new), ITEMS_PER_SAVE)
    n_parts = len(starts) if len(starts) > 1 else None
    with step(f"Computing the features of {len(new):,} items", n_parts) as work:
        for start in work.counting(starts):
            computed = compute({key: items[key] for key in new[start : start + ITEMS_PER_SAVE]})
            rows = {key: row.astype("<f4") for key, row in computed.items()}
            features |= rows
            with _opened(path) as store:
                entries = ((key, row.tobytes()) for key, row in rows.items())
                store.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", entries)
    return features


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A cache that is damaged or cannot be written costs time, and stops nothing."""
    try:
        with closing(_connect(path)) as store, store:
            yield store
    except sqlite3.Error as error:
        logger.warning("Note: features are not cached (%s); try deleting %s.", error, path)


def _connect(path: Path) -> sqlite3.Connection:
    table = "CREATE TABLE IF NOT EXISTS features (key TEXT PRIMARY KEY, row BLOB)"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, _WAIT_SECONDS)) as store:
            store.execute(table)
    except (OSError, sqlite3.Error) as error:
        logger.warning("Note: features are not cached (%s); check or delete %s.", error, path)
        return sqlite3.connect(":memory:").execute(table).connection
    return sqlite3.connect(path, _WAIT_SECONDS)
