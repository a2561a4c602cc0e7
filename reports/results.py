"""The results table: one row per cell. Every report is made from it, with no store."""

import base64
import gzip
import json
import lzma
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from viewshift.atomic import atomic_write
from viewshift.errors import InputError
from viewshift.metrics import ACCURACY, COVERAGE, INTERVAL_WIDTH, LABEL_FREE, METRICS
from viewshift.reports.comparable import GroupId
from viewshift.reports.own_files import TABLE_FILES, check_replaceable
from viewshift.types import Integers

if TYPE_CHECKING:
    from viewshift.tasks import Task

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_START = r"^(?=['=+\-@\t\r])"

Columns = Mapping[str, type]
_BLANKS: dict[type, object] = {float: np.nan, int: 0, str: ""}


def empty_table(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns)).astype(columns)


def write_table(path: Path, table: pd.DataFrame, columns: Columns) -> None:
    guarded = {
        name: table[name].astype(str).str.replace(FORMULA_START, "'", regex=True)
        for name, kind in columns.items()
        if kind is str
    }
    text = table.assign(**guarded)[list(columns)].to_csv(index=False, lineterminator="\n")
    with atomic_write(path) as file:
        # With no time stamp, the same table gives the same bytes.
        file.write(gzip.compress(text.encode(), mtime=0) if path.suffix == ".gz" else text.encode())


def read_table(path: Path, columns: Columns, optional: Collection[str] = ()) -> pd.DataFrame:
    """An `optional` column is empty if the file lacks the column."""
    kinds = {name: str if kind is float else kind for name, kind in columns.items()}
    try:
        table = pd.read_csv(path, usecols=columns.__contains__, dtype=kinds, keep_default_na=False)
        for name in (name for name in table if columns[name] is float):
            # Some versions of pandas miss the last bit, which can break a tie the other way.
            table[name] = pd.Series([float(text or "nan") for text in table[name]], dtype=float)
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} is not a viewshift results table: {error}") from None
    absent = (name for name in optional if name in columns and name not in table)
    table = table.assign(**{name: _BLANKS[columns[name]] for name in absent})
    if lacking := [name for name in columns if name not in table]:
        raise InputError(f"{path} is not a viewshift results table: it lacks {', '.join(lacking)}.")
    text = [name for name, kind in columns.items() if kind is str]
    return table.assign(**{name: table[name].astype(str).str.removeprefix("'") for name in text})


FORMAT_VERSION = 4
CELLS_FILE = "results.csv"
DETAILS_FILE = "details.csv.gz"
DRAWS_FILE = "draws.csv.gz"
LEFT_OUT_FILE = "left_out.csv"
# A compact export has every cell in one file, without the outcome of each row.
COMPACT_FILE = "results.csv.gz"
# The same file as the package ships it, packed tighter.
PUBLISHED_FILE = "published.csv.xz"
INTERVALS_FILE = "intervals.csv.gz"

WRONG, RIGHT, UNSCORED = 0, 1, 2

COLUMNS: dict[str, type] = {
    "suite": str,
    "task": str,
    "method": str,
    "seed": int,
    "status": str,  # ok, failed or skipped
    **dict.fromkeys(METRICS, float),  # shares are 0 to 1; empty when the target has no labels
    LABEL_FREE: float,  # the selection rule's score; higher is better
    COVERAGE: float,  # the share of rows that a regressor's 80% intervals hold
    INTERVAL_WIDTH: float,  # their mean width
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
    "draw": str,  # a hash of the task's data, and its row among the draws
    "outcomes": str,  # packed: WRONG, RIGHT or UNSCORED for each target row; empty for numbers
    "curve": str,  # JSON, studies only: a list of values by name, "step" among them
    "device": str,
    "environment": str,  # JSON: versions and platform
    "format": int,
    "protocol": str,  # JSON: the suite's options that are not the usual ones
    "scaling": str,  # in words; empty in format 1
    "release": str,  # the version of viewshift that last asked for the cell
    "code": str,  # a hash of the method's code; empty in format 1
    "shape": str,  # JSON: the data's rows and views; empty if an earlier version stored the cell
    "trials": str,  # JSON: each candidate that selection tried; empty if there was no search
    "no_scores": str,  # why the metrics that judge class scores are empty
    "metric": str,  # the suite's own, for a suite that the reader does not know
    "sampled_from": int,  # if its task is one of a sample, how many tasks that stands for; else 0
    "account": str,  # JSON: what a user was told about their own data; see account.py
    "jackknife": str,  # what paired tests need of each metric; see jackknife.py
}
_OPTIONAL = (
    *("shape", "trials", "no_scores", "metric", "sampled_from", "account", "jackknife"),
    *(COVERAGE, INTERVAL_WIDTH),
    *(METRICS.keys() - {ACCURACY}),
)
_ADDED_IN_FORMAT_2 = ("protocol", "scaling", "release", "code")
# The options that suites had in format 1, where they stood among the method's in `setting`.
_FORMAT_1_OPTIONS = {
    *("source_rows", "target_rows", "rows_per_class", "dslr_rows_per_class"),
    *("source_share", "backbones"),
}
# These are most of the bytes and no use in a spreadsheet, so they are stored apart, compressed.
_BULKY = ("outcomes", "curve", "environment", "shape", "trials", "account", "jackknife")
CELL_COLUMNS = {name: kind for name, kind in COLUMNS.items() if name not in _BULKY}
_DETAIL_COLUMNS = {name: COLUMNS[name] for name in ("key", *_BULKY)}
DRAW_COLUMNS: dict[str, type] = {"draw": str, "units": str}  # packed: each target row's unit
# How many of a variant's stored cells are superseded, for each cause.
LEFT_OUT_COLUMNS: dict[str, type] = {
    **dict.fromkeys((*GroupId._fields, "variant", "cause"), str),
    "cells": int,
}
# What the bootstrap found for a comparison, which a hash of its cells names.
INTERVAL_COLUMNS: dict[str, type] = {
    "comparison": str,
    "stderr": float,
    "degrees_of_freedom": float,
}
_COMPACT_COLUMNS = {name: kind for name, kind in COLUMNS.items() if name != "outcomes"}


@dataclass(frozen=True)
class Results:
    """The cells of a run, from which every table, figure and verdict is made.

    Attributes
    ----------
    cells : pandas.DataFrame
        One row for each task, variant and seed, with the columns in `COLUMNS`.
    draws : pandas.DataFrame
        For each draw of the data, which unit (a row, or a day) each target row belongs to.
    left_out : pandas.DataFrame
        How many stored cells are superseded, by table, variant and cause.
    intervals : pandas.DataFrame
        The standard errors of the report's comparisons. It is empty unless the results come from
        a compact export of cells that were stored without a jackknife.
    """

    cells: pd.DataFrame
    draws: pd.DataFrame
    left_out: pd.DataFrame = field(default_factory=partial(empty_table, LEFT_OUT_COLUMNS))
    intervals: pd.DataFrame = field(default_factory=partial(empty_table, INTERVAL_COLUMNS))

    @staticmethod
    def exist_in(folder: Path) -> bool:
        """Say whether `folder` holds a results table, plain or compact."""
        return (folder / CELLS_FILE).exists() or compact_file(folder) is not None

    @classmethod
    def read(cls, folder: Path) -> "Results":
        """Open the results table in `folder`, whichever version wrote it."""
        if not (folder / CELLS_FILE).exists() and (compact := compact_file(folder)):
            _formats(compact)
            cells = read_table(compact, _COMPACT_COLUMNS, _OPTIONAL)
            cells = cells.assign(outcomes="", format=FORMAT_VERSION).astype(COLUMNS)
            return cls._with_the_rest(cells, empty_table(DRAW_COLUMNS), folder, has_intervals=True)
        is_format_1 = (_formats(folder / CELLS_FILE) == 1).all()
        optional = _OPTIONAL + _ADDED_IN_FORMAT_2 * int(is_format_1)
        cells = read_table(folder / CELLS_FILE, CELL_COLUMNS, optional).assign(
            format=FORMAT_VERSION
        )
        details = read_table(folder / DETAILS_FILE, _DETAIL_COLUMNS, _OPTIONAL)
        details = details.drop_duplicates("key")
        if not cells["key"].isin(details["key"]).all():
            raise InputError(f"{folder / DETAILS_FILE} lacks some cells of {CELLS_FILE}.")
        cells = cells.merge(details, on="key", how="left")
        draws = read_table(folder / DRAWS_FILE, DRAW_COLUMNS)
        if is_format_1:
            return cls(_from_format_1(cells), draws)
        return cls._with_the_rest(cells, draws, folder, (folder / INTERVALS_FILE).exists())

    def write(self, folder: Path) -> None:
        """Write results.csv, and the files that go with it, into `folder`."""
        check_replaceable(folder, TABLE_FILES)
        write_table(folder / DRAWS_FILE, self.draws, DRAW_COLUMNS)
        write_table(folder / DETAILS_FILE, self.cells, _DETAIL_COLUMNS)
        write_table(folder / LEFT_OUT_FILE, self.left_out, LEFT_OUT_COLUMNS)
        if self.intervals.empty:
            (folder / INTERVALS_FILE).unlink(missing_ok=True)
        else:
            write_table(folder / INTERVALS_FILE, self.intervals, INTERVAL_COLUMNS)
        write_table(folder / CELLS_FILE, self.cells, CELL_COLUMNS)
        (folder / COMPACT_FILE).unlink(missing_ok=True)

    def write_compact(self, folder: Path) -> None:
        """Write the cells and `intervals` without per-row details, replacing an earlier export."""
        check_replaceable(folder, TABLE_FILES)
        write_table(folder / LEFT_OUT_FILE, self.left_out, LEFT_OUT_COLUMNS)
        write_table(folder / INTERVALS_FILE, self.intervals, INTERVAL_COLUMNS)
        cells = self.cells.assign(format=FORMAT_VERSION)
        write_table(folder / COMPACT_FILE, cells, _COMPACT_COLUMNS)
        for name in (CELLS_FILE, DETAILS_FILE, DRAWS_FILE, PUBLISHED_FILE):
            (folder / name).unlink(missing_ok=True)

    def where(self, wanted: Iterable[bool]) -> "Results":
        """Keep the cells for which `wanted` is true, and what was left out of their tables."""
        cells = self.cells.loc[np.fromiter(wanted, bool)].reset_index(drop=True)
        kept = set(group_ids_of(cells))
        beside = np.fromiter((group_id in kept for group_id in group_ids_of(self.left_out)), bool)
        return replace(self, cells=cells, left_out=self.left_out.loc[beside].reset_index(drop=True))

    @classmethod
    def _with_the_rest(
        cls, cells: pd.DataFrame, draws: pd.DataFrame, folder: Path, has_intervals: bool
    ) -> "Results":
        left_out = read_table(folder / LEFT_OUT_FILE, LEFT_OUT_COLUMNS)
        intervals = [read_table(folder / INTERVALS_FILE, INTERVAL_COLUMNS)] if has_intervals else []
        return cls(cells[list(COLUMNS)], draws, left_out, *intervals)


def compact_file(folder: Path) -> Path | None:
    # A clone's old build/ folder carries an earlier release's cells into the package.
    paths = (folder / name for name in (PUBLISHED_FILE, COMPACT_FILE))
    return next(filter(Path.exists, paths), None)


def _formats(path: Path) -> pd.Series:
    formats = read_table(path, {"format": int})["format"]
    if (formats > FORMAT_VERSION).any():
        raise InputError(f"{path} comes from a later viewshift; upgrade.")
    return formats


def group_ids_of(table: pd.DataFrame) -> list[GroupId]:
    """The table that each row belongs to."""
    return [GroupId(*row) for row in table[list(GroupId._fields)].itertuples(index=False)]


def _from_format_1(cells: pd.DataFrame) -> pd.DataFrame:
    def protocol(setting: str, params: str) -> str:
        changed, own = json.loads(setting or "{}"), json.loads(params or "{}")
        options = {name: changed[name] for name in changed.keys() & _FORMAT_1_OPTIONS - own.keys()}
        return json.dumps(options, sort_keys=True, separators=(",", ":"))

    return cells.assign(
        protocol=list(map(protocol, cells["setting"], cells["params"])),
        release=[json.loads(text or "{}").get("viewshift", "") for text in cells["environment"]],
    )[list(COLUMNS)].astype(COLUMNS)


def pack(values: Integers) -> str:
    """Non-negative integers as short text."""
    # Grouping the bytes by significance puts the runs of zeros together.
    planes = np.asarray(values, dtype="<u4").view(np.uint8).reshape(-1, 4).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 9)).decode()


def unpack(text: str) -> Integers:
    planes = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8).reshape(4, -1)
    return np.ascontiguousarray(planes.T).view("<u4").ravel().astype(np.int64)


class Shape(NamedTuple):
    """The rows and views of a cell's task. What was not recorded is None, or empty."""

    source_rows: int | None = None
    target_rows: int | None = None
    views: dict[str, int] = {}
    """By name, the number of columns."""

    @classmethod
    def parse(cls, text: str) -> "Shape":
        return cls(**json.loads(text or "{}"))

    @property
    def text(self) -> str:
        return json.dumps(self._asdict(), separators=(",", ":"))


def shape_text(task: "Task") -> str:
    views = {str(name): int(view.shape[1]) for name, view in task.source.views.items()}
    return Shape(len(task.source), len(task.target), views).text
