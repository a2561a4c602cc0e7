"""The calls of `MlflowClient` that tracking makes, answered straight from a SQLite database.

MLflow takes seconds to import, and then some ten transactions to log a run. These are the rows
that it would write. A database whose tables are not as they are here is left to MLflow.
"""

import math
import sqlite3
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

_POINT = "run_uuid key value timestamp step is_nan"
COLUMNS = {
    "experiments": "experiment_id name artifact_location lifecycle_stage creation_time "
    "last_update_time workspace",
    "experiment_tags": "experiment_id key value",
    "runs": "run_uuid name status start_time end_time deleted_time artifact_uri experiment_id "
    "lifecycle_stage user_id source_type source_name source_version entry_point_name",
    "tags": "run_uuid key value",
    "params": "run_uuid key value",
    "metrics": _POINT,
    "latest_metrics": _POINT,
}
LOCK_WAIT_SECONDS = 20
# MLflow's UI may have to wait while a transaction is open.
RUNS_PER_TRANSACTION = 500


class Point(NamedTuple):
    """One value of a metric."""

    key: str
    value: float
    timestamp: int
    step: int = 0


class Experiment(NamedTuple):
    experiment_id: str
    artifact_location: str
    lifecycle_stage: str
    tags: dict[str, str]


class RunInfo(NamedTuple):
    run_id: str
    status: str
    artifact_uri: str


class RunData(NamedTuple):
    tags: dict[str, str]
    metrics: dict[str, float]


class Run(NamedTuple):
    info: RunInfo
    data: RunData


def has_known_tables(path: Path) -> bool:
    with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)) as database:
        return all(
            {row[1] for row in database.execute(f"pragma table_info({table})")} == {*names.split()}
            for table, names in COLUMNS.items()
        )


class SqliteClient:
    """It opens the file when it is first asked something, and holds it until `close`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self._n_ended = 0

    def close(self) -> None:
        if self._database is not None:
            database, self._database = self._database, None
            with closing(database):
                database.commit()

    def get_experiment_by_name(self, name: str) -> Experiment | None:
        query = "select experiment_id from experiments where name = ? and workspace = 'default'"
        found = self._execute(query, name).fetchone()
        return None if found is None else self.get_experiment(found[0])

    def get_experiment(self, experiment_id: str) -> Experiment:
        def rows(columns: str, table: str) -> sqlite3.Cursor:
            query = f"select {columns} from {table} where experiment_id = ?"
            return self._execute(query, experiment_id)

        location, stage = rows("artifact_location, lifecycle_stage", "experiments").fetchone()
        tags = dict(rows("key, value", "experiment_tags"))
        return Experiment(str(experiment_id), location, stage, tags)

    def create_experiment(self, name: str, artifacts: str, tags: Mapping[str, str]) -> str:
        self._put("experiments", [(None, name, artifacts, "active", _now(), _now(), "default")])
        (experiment_id,) = self._execute("select last_insert_rowid()").fetchone()
        self._put("experiment_tags", [(experiment_id, *tag) for tag in tags.items()])
        return str(experiment_id)

    def restore_experiment(self, experiment_id: str) -> None:
        restore = "update {} set lifecycle_stage = 'active', {} = ? where experiment_id = ?"
        self._execute(restore.format("experiments", "last_update_time"), _now(), experiment_id)
        self._execute(restore.format("runs", "deleted_time"), None, experiment_id)

    def set_experiment_tag(self, experiment_id: str, key: str, value: str) -> None:
        self._put("experiment_tags", [(experiment_id, key, value)])

    def create_run(
        self, experiment_id: str, start_time: int | None, tags: Mapping[str, str], run_name: str
    ) -> Run:
        run_id, root = uuid.uuid4().hex, self.get_experiment(experiment_id).artifact_location
        info = RunInfo(run_id, "RUNNING", f"{root}/{run_id}/artifacts")
        known = (run_id, run_name, info.status, start_time or _now(), None, None, info.artifact_uri)
        self._put("runs", [(*known, experiment_id, "active", "unknown", "UNKNOWN", "", "", "")])
        tags = {**tags, "mlflow.runName": run_name}
        self.log_values(run_id, (), {}, tags)
        return Run(info, RunData(tags, {}))

    def log_values(
        self,
        run_id: str,
        metrics: Sequence[Point],
        params: Mapping[str, str],
        tags: Mapping[str, str],
    ) -> None:
        """MLflow's `log_batch`, for plain values. A metric's points must all come in one call."""
        points = [_row(run_id, point) for point in sorted(metrics, key=lambda point: point.step)]
        self._put("latest_metrics", {row[1]: row for row in points}.values())
        self._put("metrics", points)
        self._put("params", [(run_id, *param) for param in params.items()])
        self._put("tags", [(run_id, *tag) for tag in tags.items()])

    def set_terminated(
        self, run_id: str, status: str = "FINISHED", end_time: int | None = None
    ) -> None:
        update = "update runs set status = ?, end_time = ? where run_uuid = ?"
        self._execute(update, status, end_time or _now(), run_id)
        self._n_ended += 1
        if self._n_ended % RUNS_PER_TRANSACTION == 0:
            self.close()

    def delete_run(self, run_id: str) -> None:
        update = "update runs set lifecycle_stage = 'deleted', deleted_time = ? where run_uuid = ?"
        self._execute(update, _now(), run_id)

    def get_run(self, run_id: str) -> Run:
        return self._runs("run_uuid = ?", run_id)[0]

    def active_runs(self, experiment_id: str) -> list[Run]:
        """The latest first, as MLflow lists them."""
        return self._runs("lifecycle_stage = 'active' and experiment_id = ?", experiment_id)

    def _runs(self, condition: str, value: str) -> list[Run]:
        def by_run(table: str) -> dict[str, dict[str, Any]]:
            query = f"select run_uuid, key, value from runs join {table} using (run_uuid)"
            found: dict[str, dict[str, Any]] = defaultdict(dict)
            for run_id, key, held in self._execute(f"{query} where {condition}", value):
                found[run_id][key] = held
            return found

        tags, metrics = by_run("tags"), by_run("latest_metrics")
        query = f"select run_uuid, status, artifact_uri from runs where {condition}"
        rows = self._execute(f"{query} order by start_time desc, run_uuid", value)
        return [Run(RunInfo(*row), RunData(tags[row[0]], metrics[row[0]])) for row in rows]

    def _put(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        names = COLUMNS[table].split()
        into = f"{table} ({', '.join(names)}) values ({', '.join('?' * len(names))})"
        self._open().executemany(f"insert or replace into {into}", rows)

    def _execute(self, statement: str, *values: Any) -> sqlite3.Cursor:
        return self._open().execute(statement, values)

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = sqlite3.connect(self._path, timeout=LOCK_WAIT_SECONDS)
        return self._database


def _row(run_id: str, point: Point) -> tuple[str, str, float, int, int, bool]:
    """SQL has neither NaN nor infinity, so MLflow keeps a flag and the largest number."""
    is_nan, largest = math.isnan(point.value), sys.float_info.max
    value = 0.0 if is_nan else max(-largest, min(float(point.value), largest))
    return run_id, point.key, value, point.timestamp, point.step, is_nan


def _now() -> int:
    return int(1000 * time.time())
