"""Computing a floor's cells by running the script that defines its method or its suite.

The script runs in a process of its own, as far as the call of `run` that completes the floor.
Earlier calls go to a temporary folder, so that no stored cell is reused or changed.
"""

import os
import pickle
import runpy
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from viewshift.arguments import split_names
from viewshift.benchmarks.floors.floors import Floor
from viewshift.benchmarks.planning.batches import CellBatch, Workload, matching_tasks, plan
from viewshift.benchmarks.planning.request import Options
from viewshift.benchmarks.running.runner import DIVERSION, compute
from viewshift.benchmarks.storage.record import Record
from viewshift.errors import InputError

REQUEST, ANSWER = "request.pickle", "records.jsonl"
REPLAYING = "VIEWSHIFT_REPLAYING"


def replayed_records(floor: Floor, beside: Path, workers: Options) -> list[Record]:
    if not floor.script:
        raise InputError(
            "Only a script can compute its cells, and stored ones say nothing of today's code. "
            "Name the script in the column `script`, or run it and write the floors again."
        )
    if not (script := beside / floor.script).is_file():
        raise InputError(f"Its script, {script}, is not there.")
    if REPLAYING in os.environ:
        raise InputError(f"{script} checks floors before it has run {floor.stored}.")
    with TemporaryDirectory() as folder:
        Path(folder, REQUEST).write_bytes(pickle.dumps((floor, script.resolve(), workers)))
        ended = subprocess.run(
            [sys.executable, "-P", "-m", __name__, folder],
            env={**os.environ, REPLAYING: "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if (answer := Path(folder, ANSWER)).exists():
            return [Record.from_json(line) for line in answer.read_bytes().splitlines()]
    said = ended.stderr.decode(errors="replace").strip().splitlines()[-1:] * bool(ended.returncode)
    place = f"{floor.stored} on every task of its floor in {floor.suite}"
    raise InputError(" ".join([f"{script} ended before it had run {place}.", *said]))


class _Complete(BaseException):
    """Ends the script, whatever errors it catches."""


class _Collector:
    """Computes the floor's cells as the script asks for them."""

    def __init__(self, floor: Floor, workers: Options, folder: Path) -> None:
        self._floor, self._folder = floor, folder
        self._workers = replace(workers, out=folder / "results")
        self._records: dict[tuple[str, int], Record] = {}
        self._patterns = split_names(floor.tasks)

    def __call__(self, workloads: Sequence[Workload]) -> Options:
        ours = [w for w in workloads if w.suite.info.name == self._floor.suite and not w.study]
        batches = [batch for workload in ours for batch in self._batches(workload)]
        for record in compute(batches, self._workers):
            self._records[record.cell.task, record.cell.seed] = record
        done = [task for task, _ in self._records]
        known = [task for w in ours for task in matching_tasks(w.suite.info.tasks, self._patterns)]
        if set(known) <= set(done) and all(matching_tasks(done, [p]) for p in self._patterns):
            lines = (record.to_json() for record in self._records.values())
            (self._folder / ANSWER).write_text("\n".join(lines), encoding="utf-8")
            raise _Complete
        return self._workers

    def _batches(self, workload: Workload) -> list[CellBatch]:
        tasks = matching_tasks(workload.tasks, self._patterns)
        return [
            CellBatch(batch.suite, [c for c in batch.cells if c.variant == self._floor.stored])
            for batch in plan(replace(workload, tasks=tasks, seeds=self._floor.seeds))
        ]


def _replay(folder: Path) -> None:
    floor, script, workers = pickle.loads((folder / REQUEST).read_bytes())
    DIVERSION.set(_Collector(floor, workers, folder))
    sys.argv[:] = [str(script)]
    sys.path.insert(0, str(script.parent))
    with suppress(_Complete):
        runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    _replay(Path(sys.argv[1]))
