"""The folder of records: one file per cell, written whole or not at all."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from viewshift.atomic import write_text
from viewshift.benchmarks.planning.cell import Cell, as_json
from viewshift.benchmarks.storage.current import current_results, latest_records
from viewshift.benchmarks.storage.record import Record
from viewshift.errors import InputError
from viewshift.reports.results import CELLS_FILE, Results

logger = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._cells = folder / "cells"
        self._lock = FileLock(folder / ".cells.lock")
        self._final: dict[str, Record] = {}
        self._table: tuple[list[Record], Results] | None = None
        self._damaged: set[str] = set()

    def exists(self) -> bool:
        return self._cells.is_dir()

    def create(self) -> None:
        """Make the folder, and find out now rather than after the first cell if it is read-only."""
        self._cells.mkdir(parents=True, exist_ok=True)
        with self._lock:
            pass

    def get(self, key: str) -> Record | None:
        """The record, or None if it is absent or damaged, and so has to be computed."""
        if key in self._final:
            return self._final[key]
        path = self._path(key)
        try:
            record = Record.from_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError):
            if key not in self._damaged:
                self._damaged.add(key)
                logger.warning("%s is damaged and is left out. A run computes it again.", path)
            return None
        if record.is_final:
            self._final[key] = record
        return record

    def put(self, record: Record) -> Record:
        """Keep the record, unless another sweep finished the cell first. Return the one kept."""
        with self._lock:
            earlier = self.get(record.cell.key)
            if earlier is not None and earlier.is_final:
                return earlier
            self._write(record)
        return record

    def records(self) -> list[Record]:
        keys = sorted(path.stem for path in self._cells.glob("*.json"))
        return [record for key in keys if (record := self.get(key)) is not None]

    def renew(self, cells: Iterable[Cell], now: float) -> None:
        """Note that today's code and data still give these cells, and make them the latest."""
        planned = {cell.key: cell for cell in cells}
        with self._lock:
            for key, cell in planned.items():
                record = self.get(key)
                if record and _standing(record.cell) != _standing(cell):
                    self._write(replace(record, cell=cell, requested=now))
        self.bring_forward(planned, now)

    def bring_forward(self, keys: Iterable[str], now: float) -> None:
        """Make these cells the latest again, as when a change to the code or data is undone."""
        shown = {record.cell.key for record in latest_records(self.records())}
        wanted = [record for key in keys if (record := self.get(key)) is not None]
        hidden = {(r.cell.suite, r.cell.task) for r in wanted if r.cell.key not in shown}
        with self._lock:
            for record in wanted:
                if (record.cell.suite, record.cell.task) in hidden:
                    self._write(replace(record, requested=now))

    def results(self) -> Results:
        """The table is made again only if a record has come, gone or changed."""
        records = self.records()
        if self._table is None or self._table[0] != records:
            self._table = records, current_results(records)
        return self._table[1]

    def write_results(self) -> Results:
        """Write the results table beside the records, and return it."""
        with self._lock:
            results = self.results()
            try:
                results.write(self.folder)
            except PermissionError as error:
                # Windows refuses to replace a file that a spreadsheet has open.
                logger.warning(
                    "%s was not refreshed: %s. If a program has it open, close it and run "
                    "`viewshift report`.", self.folder / CELLS_FILE, error.strerror,
                )  # fmt: skip
        return results

    def _path(self, key: str) -> Path:
        return self._cells / f"{key}.json"

    def _write(self, record: Record) -> None:
        write_text(self._path(record.cell.key), record.to_json())
        if record.is_final:
            self._final[record.cell.key] = record


def _standing(cell: Cell) -> tuple[str, ...]:
    """What a cell's key leaves out, since it decides the cell's table and not its numbers."""
    return (
        cell.release,
        cell.edition,
        cell.basis,
        cell.definition,
        cell.scaling,
        cell.shape,
        as_json(cell.recipe),
    )


def open_store(folder: Path) -> Store:
    """The store in `folder`, which must hold one."""
    store = Store(folder)
    if not store.exists():
        raise InputError(
            f"{folder} holds no stored cells. Start with `viewshift run`, or give --out."
        )
    return store
