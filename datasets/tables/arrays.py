"""NPZ and MAT files: named arrays with a row per sample, laid side by side as a table."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from viewshift.datasets.tables import limits
from viewshift.datasets.tables.cells import fold
from viewshift.datasets.tables.table import UserTable
from viewshift.errors import InputError


def read_npz(path: Path, label: str | None = None) -> UserTable:
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(str(path), sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as file:
        if {"indptr", "indices", "format"} <= set(file):
            raise InputError(
                f"{path} holds the parts of a sparse matrix; save it with scipy.io.savemat."
            )
        try:
            arrays = dict(file)
        except ValueError as error:
            raise InputError(
                f"{path} cannot be read ({error}); save numbers and text only, as with "
                "labels.astype(str)."
            ) from None
    return _table(path, arrays, label)


def read_mat(path: Path, label: str | None = None) -> UserTable:
    with path.open("rb") as file:
        if io.matlab.matfile_version(file)[0] == 2:
            raise InputError(f"{path} is in MATLAB's format 7.3; save it again with '-v7'.")
        limits.check_bytes(str(path), path.stat().st_size)
        n_cells = sum(math.prod(shape) for _, shape, _ in io.whosmat(file))
        limits.check_shape(str(path), 1, 1, n_cells)
        variables = io.loadmat(file, spmatrix=False)
    arrays = {name: _plain(value) for name, value in variables.items() if not name.startswith("__")}
    return _table(path, arrays, label)


def _plain(variable: Any) -> Any:
    """A sparse matrix as a dense one, and a cell array of single values as an array of them."""
    if sparse.issparse(variable):
        return variable.toarray()
    if variable.dtype == object and all(np.size(cell) <= 1 for cell in variable.flat):
        values = [np.asarray(cell).item() if np.size(cell) else None for cell in variable.flat]
        return np.array(values, dtype=object).reshape(variable.shape)
    return variable


def _table(path: Path, arrays: dict[str, Any], label: str | None) -> UserTable:
    usable = {name: array for name, array in arrays.items() if _is_data(array)}
    if not usable:
        raise InputError(f"{path} holds no arrays of numbers; save each as a variable of its own.")
    label = next((name for name in usable if fold(name) == fold(label or "")), None)
    n_rows = _count_rows(path, usable, label)
    blocks = {
        name: array.reshape(n_rows, -1)
        for name, array in usable.items()
        if len(array) == n_rows or array.shape == (1, n_rows)
    }
    if label in blocks and blocks[label].shape[1] > 1:
        blocks[label] = _from_one_hot(f"{path}: the labels {label!r}", blocks[label])
    limits.check_shape(str(path), n_rows, sum(block.shape[1] for block in blocks.values()))
    matrices = {
        name: [f"{name}[{column + 1}]" for column in range(block.shape[1])]
        for name, block in blocks.items()
        if block.shape[1] > 1
    }
    frames = [
        pd.DataFrame(block, range(1, n_rows + 1), matrices.get(name, [name]))
        for name, block in blocks.items()
    ]
    notes = tuple(
        f"{path}: the variable {name!r} is left out, as it is no array of {n_rows:,} rows."
        for name in arrays
        if name not in blocks
    )
    return UserTable(str(path), pd.concat(frames, axis="columns"), matrices=matrices, notes=notes)


def _is_data(array: Any) -> bool:
    if not isinstance(array, np.ndarray) or array.ndim == 0 or array.size == 0:
        return False
    if array.dtype == object:
        return not any(isinstance(cell, np.ndarray) for cell in array.flat)
    return array.dtype.kind in "biufUSM"


def _count_rows(path: Path, arrays: dict[str, Any], label: str | None) -> int:
    """The height of the largest array. MATLAB's row vectors count by their length."""
    name, largest = max(arrays.items(), key=lambda item: item[1].size)
    is_row_vector = label and largest.shape == (1, arrays[label].size)
    n_rows = int(largest.size if is_row_vector else len(largest))
    if label and n_rows not in arrays[label].shape:
        raise InputError(f"{path}: {name!r} needs a row for each label; try its transpose.")
    return n_rows


def _from_one_hot(origin: str, block: Any) -> Any:
    """The position of each row's 1. A row of zeros has no label."""
    if not np.isin(block, (0, 1)).all() or block.sum(axis=1).max() > 1:
        raise InputError(f"{origin} are a matrix, but not one-hot; give each row one class.")
    return np.where(block.any(axis=1), block.argmax(axis=1), np.nan)[:, None]
