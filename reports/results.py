"""The results table: one row per cell. Every report is made from it, with no store."""

import base64
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from viewshift.atomic import write_text
from viewshift.errors import InputError
from viewshift.types import Integers

FORMAT_VERSION = 1
CELLS_FILE = "results.csv"
DRAWS_FILE = "draws.csv"

WRONG, RIGHT, UNSCORED = 0, 1, 2

COLUMNS: dict[str, type] = {
    "suite": str,
    "task": str,
    "method": str,
    "seed": int,
    "status": str,  # ok, failed or skipped
    "accuracy": float,  # 0 to 1, as are the next three; empty when the target has no labels
    "balanced_accuracy": float,
    "macro_f1": float,
    "label_free_score": float,  # the selection rule's score; higher is better
    "fit_seconds": float,
    "predict_seconds": float,
    "key": str,
    "variant": str,  # the table row: the method's name, then whatever was changed, in brackets
    "params": str,  # JSON: the resolved parameters
    "fitted": str,  # JSON: parameters that the fit lowered or selected
    "selection": str,  # the rule, or empty
    "study": str,  # or empty
    "setting": str,  # JSON: what --set or the study changed
    "once": int,  # 1 if no seed could change the result, so it was computed once
    "reason": str,  # why it failed or was skipped; for a finished cell, a warning
    "data_note": str,
    "draw": str,  # a hash of the task's data, and the row of draws.csv
    "outcomes": str,  # packed: WRONG, RIGHT or UNSCORED for each target row
    "curve": str,  # JSON, studies only: a list of values by name, "step" among them
    "device": str,
    "environment": str,  # JSON: code version, package versions, processor
    "format": int,
}
DRAW_COLUMNS: dict[str, type] = {"draw": str, "units": str}  # packed: each target row's unit

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_START = r"^(?=['=+\-@\t\r])"


@dataclass(frozen=True)
class Results:
    cells: pd.DataFrame
    draws: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> "Results":
        cells = _read(folder / CELLS_FILE, COLUMNS)
        if (cells["format"] > FORMAT_VERSION).any():
            raise InputError(f"{folder / CELLS_FILE} comes from a later viewshift; upgrade.")
        return cls(cells, _read(folder / DRAWS_FILE, DRAW_COLUMNS))

    def write(self, folder: Path) -> None:
        _write(folder / DRAWS_FILE, self.draws, DRAW_COLUMNS)
        _write(folder / CELLS_FILE, self.cells, COLUMNS)


def pack(values: Integers) -> str:
    """Non-negative integers as short text."""
    # Grouping the bytes by significance puts the runs of zeros together.
    planes = np.asarray(values, dtype="<u4").view(np.uint8).reshape(-1, 4).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 9)).decode()


def unpack(text: str) -> Integers:
    planes = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8).reshape(4, -1)
    return np.ascontiguousarray(planes.T).view("<u4").ravel().astype(np.int64)


def _write(path: Path, table: pd.DataFrame, columns: dict[str, type]) -> None:
    guarded = {
        name: table[name].astype(str).str.replace(FORMULA_START, "'", regex=True)
        for name, kind in columns.items()
        if kind is str
    }
    text = table.assign(**guarded)[list(columns)].to_csv(index=False, lineterminator="\n")
    write_text(path, text)


def _read(path: Path, columns: dict[str, type]) -> pd.DataFrame:
    gaps = {name: [""] for name, kind in columns.items() if kind is float}
    try:
        table = pd.read_csv(
            path,
            usecols=list(columns),
            dtype=columns,
            keep_default_na=False,
            na_values=gaps,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a viewshift results table: {error}") from None
    text = [name for name, kind in columns.items() if kind is str]
    return table.assign(**{name: table[name].str.removeprefix("'") for name in text})
