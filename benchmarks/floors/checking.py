"""Measuring floors again, with today's code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from threadpoolctl import threadpool_limits

from viewshift.arguments import split_names
from viewshift.benchmarks.floors.floors import Floor, with_paths
from viewshift.benchmarks.planning.batches import (
    CellBatch,
    matching_tasks,
    plan,
    requested_workloads,
)
from viewshift.benchmarks.planning.provenance import reread_sources
from viewshift.benchmarks.planning.request import Options, Request
from viewshift.benchmarks.running.execution import run_cell
from viewshift.benchmarks.running.runner import compute
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store, latest_records
from viewshift.benchmarks.suites.lookup import suite_of
from viewshift.datasets.fetch import DownloadError
from viewshift.errors import DataUnavailableError, ViewshiftError

# The file holds two decimals, so a margin of 0 must allow for their rounding.
ROUNDING = 0.005


@dataclass(frozen=True)
class FloorCheck:
    floor: Floor
    status: Literal["passed", "failed", "skipped"]
    reason: str

    def __str__(self) -> str:
        return f"{self.floor.name} {self.status}: {self.reason}"


def check_floor(
    floor: Floor, beside: Path, out: Path | None = None, workers: Options | None = None
) -> FloorCheck:
    """Run the floor's cells and judge their mean. Nothing is written.

    Cells in `out` are reused where their keys still match. The others are computed in this
    process, unless `workers` says where.
    """
    try:
        if floor.stored:
            records = _stored(floor, out)
        else:
            records = records_of(floor_batches(floor, beside), out, workers)
    except ViewshiftError as error:
        is_absent = isinstance(error, DataUnavailableError) and not isinstance(error, DownloadError)
        return FloorCheck(floor, "skipped" if is_absent else "failed", str(error))
    return judge(floor, records)


def floor_batches(floor: Floor, beside: Path) -> list[CellBatch]:
    reread_sources()
    name = str(beside / floor.suite) if floor.suite.lower().endswith(".toml") else floor.suite
    suite = suite_of(name, with_paths(floor.recipe, lambda path: str(beside / path)) or None)
    changes = {floor.method: floor.parameters, suite.info.name: floor.options}
    request = Request((floor.method,), split_names(floor.tasks), floor.seeds, changes, floor.select)
    return [batch for workload in requested_workloads([suite], request) for batch in plan(workload)]


def records_of(
    batches: Sequence[CellBatch], out: Path | None = None, workers: Options | None = None
) -> list[Record]:
    cells = [cell for batch in batches for cell in batch.cells]
    stored = (Store(out).get(cell.key) for cell in cells) if out else ()
    found = {record.cell.key: record for record in stored if record and record.is_final}
    if workers is not None:
        computed = list(compute(batches, workers, lambda cell: cell.key not in found))
    else:
        # A worker has one thread, and another number may round differently.
        with threadpool_limits(1):
            computed = [
                run_cell(cell, batch.draw())
                for batch in batches
                for cell in batch.cells
                if cell.key not in found
            ]
    found |= {record.cell.key: record for record in computed}
    return [found[cell.key] for cell in cells]


def judge(floor: Floor, records: Sequence[Record]) -> FloorCheck:
    for record in records:
        if record.cell.data_note != floor.data:
            return FloorCheck(
                floor, "skipped", f"It holds for other data: {floor.data or 'the usual'}."
            )
        if "accuracy" not in record.metrics:
            why = record.reason if record.status != "ok" else "Its target has no labels."
            return FloorCheck(floor, "failed", f"{record.cell.name} has no accuracy. {why}")
    mean = 100 * fmean(record.metrics["accuracy"] for record in records)
    holds = mean >= floor.lowest - ROUNDING
    reason = f"{mean:.2f}% against a floor of {floor.lowest:.2f}% (it was {floor.measured:.2f}%)."
    return FloorCheck(floor, "passed" if holds else "failed", reason)


def _stored(floor: Floor, out: Path | None) -> list[Record]:
    current = latest_records(Store(out).records()) if out else []
    records = [
        record
        for record in current
        if (record.cell.suite, record.cell.variant) == (floor.suite, floor.stored)
        and not (record.cell.study or record.lineage.group_id.is_earlier)
        and record.cell.seed < floor.seeds
        and matching_tasks([record.cell.task], split_names(floor.tasks))
    ]
    tasks = sorted({record.cell.task for record in records})
    n_needed = sum(floor.seeds if r.cell.once else 1 for r in records)
    lacks_task = not all(matching_tasks(tasks, [glob]) for glob in split_names(floor.tasks))
    if lacks_task or n_needed < len(tasks) * floor.seeds:
        raise ViewshiftError(
            f"{out or 'The results folder'} lacks some of its cells, and only the script or "
            "notebook that defines its method or suite can compute them. Run that first."
        )
    return records
