"""Results that are slow to compute, kept so that each is computed once per machine.

A data set's arrays go in NPZ files, and the features of users' single texts and images in SQLite.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from viewshift.atomic import atomic_write
from viewshift.datasets.fetch import cache_folder, find_local
from viewshift.errors import DataUnavailableError
from viewshift.hashing import short_hash
from viewshift.progress import step
from viewshift.types import Floats

Arrays = dict[str, NDArray[Any]]
Item = TypeVar("Item")

ITEMS_PER_SAVE = 2048
"""An interrupted run loses the work of at most this many."""
_WAIT_SECONDS = 60
_HASH_DIGITS = 20

logger = logging.getLogger(__name__)


def cached_arrays(name: str, version: object, compute: Callable[[], Arrays]) -> Arrays:
    """The stored result of `compute`. The repr of `version` must cover its inputs and its code.

    A damaged entry is computed again. A second process waits for the first one's result. Where
    the cache cannot be written, the result is returned without being kept.
    """
    path = cache_folder() / "derived" / f"{name}-{short_hash(repr(version), _HASH_DIGITS)}.npz"
    if arrays := _read_arrays(path):
        return arrays
    with ExitStack() as held:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_suffix(".lock")))
        if arrays := _read_arrays(path):
            return arrays
        arrays = compute()
        with suppress(OSError), atomic_write(path) as file:
            np.savez(file, allow_pickle=False, **arrays)
        return arrays


def _read_arrays(path: Path) -> Arrays | None:
    """The contents of an NPZ file, or None if it is absent or fails its own checksums."""
    damage = (OSError, ValueError, EOFError, BadZipFile, ZlibError, RuntimeError)
    with suppress(*damage), path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        if stored.zip is not None and stored.zip.testzip() is None:
            return dict(stored)
    return None


def stored_features(file: str, items: str, fits: Callable[[Arrays], bool]) -> Arrays | None:
    """Features that were extracted elsewhere and put in a data folder, or None if there are none.

    The file has no checksum, so `fits` must check it. `items` names the rows, as "reviews".
    """
    if not (path := find_local(file)):
        return None
    if not fits(stored := _read_arrays(path) or {}):
        raise DataUnavailableError(
            f"The data file {path} is damaged, or is not of these {items}. It has no download: "
            f"move it away, and the features will be extracted from the {items}."
        )
    return stored


def cached_features(
    version: object,
    items: Mapping[str, Item],
    compute: Callable[[dict[str, Item]], Mapping[str, Floats]],
) -> dict[str, Floats]:
    """The features of `items`, which are keyed by a hash of their contents.

    `compute` gets the items that are not stored, and may leave out those that it cannot read.
    The repr of `version` must cover its model and its code.
    """
    path = cache_folder() / "features" / f"{short_hash(repr(version), _HASH_DIGITS)}.sqlite"
    stored = _execute(path, "SELECT key, row FROM features WHERE key = ?", zip(items))
    features: dict[str, Floats] = {key: np.frombuffer(row, "<f4") for key, row in stored}
    new = [key for key in items if key not in features]
    starts = range(0, len(new), ITEMS_PER_SAVE)
    n_parts = len(starts) if len(starts) > 1 else None
    with step(f"Computing the features of {len(new):,} items", n_parts) as work:
        for start in work.counting(starts):
            computed = compute({key: items[key] for key in new[start : start + ITEMS_PER_SAVE]})
            rows = {key: row.astype("<f4") for key, row in computed.items()}
            features |= rows
            entries = ((key, row.tobytes()) for key, row in rows.items())
            _execute(path, "INSERT OR REPLACE INTO features VALUES (?, ?)", entries)
    return features


def _execute(path: Path, statement: str, values: Iterable[tuple[Any, ...]]) -> list[Any]:
    """Run the statement for each of `values`, in one transaction, and return the rows selected.

    A cache that is damaged or cannot be written costs time, and stops nothing.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS features (key TEXT PRIMARY KEY, row BLOB)")
            return [row for each in values for row in store.execute(statement, each)]
    except (OSError, sqlite3.Error) as error:
        logger.warning("Note: features are not cached (%s); check or delete %s.", error, path)
        return []
