"""Keeping arrays that are slow to derive, so that they are computed once per machine."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from viewshift.atomic import atomic_write
from viewshift.datasets.locations import cache_folder
from viewshift.hashing import short_hash

Arrays = dict[str, NDArray[Any]]


def version_name(version: object) -> str:
    """The part of a cached file's name that tells its versions apart."""
    return short_hash(repr(version), 20)


def cached_arrays(name: str, version: object, compute: Callable[[], Arrays]) -> Arrays:
    """The stored result of `compute`. The repr of `version` must cover its inputs and its code.

    A damaged entry is computed again. A second process waits for the first one's result. Where
    the cache cannot be written, the result is returned without being kept.
    """
    path = cache_folder() / "derived" / f"{name}-{version_name(version)}.npz"
    if arrays := read_arrays(path):
        return arrays
    with ExitStack() as held:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_suffix(".lock")))
        if arrays := read_arrays(path):
            return arrays
        arrays = compute()
        with suppress(OSError), atomic_write(path) as file:
            np.savez(file, allow_pickle=False, **arrays)
        return arrays


def read_arrays(path: Path) -> Arrays | None:
    """The contents of an NPZ file, or None if it is absent or fails its own checksums."""
    damage = (OSError, ValueError, EOFError, BadZipFile, ZlibError, RuntimeError)
    with suppress(*damage), path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        if stored.zip is not None and stored.zip.testzip() is None:
            return dict(stored)
    return None
