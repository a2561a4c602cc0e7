"""Keeping MLflow in step with the store, once for each cell."""

import logging
import os
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from viewshift.atomic import write_text
from viewshift.benchmarks.planning.cell import as_json
from viewshift.benchmarks.storage import mlflow_ledger as notes
from viewshift.benchmarks.storage.mlflow_artifacts import Uploader, local_folder
from viewshift.benchmarks.storage.mlflow_database import (
    DATABASE,
    artifacts_uri,
    database_uri,
    last_change,
    make_usable,
)
from viewshift.benchmarks.storage.mlflow_experiment import ExperimentWriter
from viewshift.benchmarks.storage.mlflow_runs import stamp
from viewshift.benchmarks.storage.mlflow_sqlite import SqliteClient, has_known_tables
from viewshift.benchmarks.storage.mlflow_summaries import expected_parent, parent_runs
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.suites.lookup import catalogue
from viewshift.errors import ViewshiftError
from viewshift.hashing import short_hash
from viewshift.reports.scores import summaries

logger = logging.getLogger(__name__)

DATABASE_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow would wait minutes for a server that has gone; the next sweep catches up instead.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}


def apply_mlflow_defaults() -> None:
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)


def tracking_uri(folder: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or database_uri(folder)


class Tracker:
    """Gives MLflow what it lacks of a results folder. It imports MLflow only if it must."""

    def __init__(self, folder: Path) -> None:
        apply_mlflow_defaults()
        self._folder, self._uri = folder.resolve(), tracking_uri(folder)
        self._is_own = self._uri == database_uri(folder)
        self._lock = FileLock(folder / ".mlflow.lock")
        self._connection: tuple[Any, Uploader] | None = None
        # Only the folder's own database shows, without being asked, whether others have changed it.
        self._trusts_notes = self._is_own

    def sync(self, records: Iterable[Record], stop: threading.Event | None = None) -> None:
        """Log those of these cells that MLflow lacks. `update` then puts them in their places."""
        with self._session():
            for suite, group in _by_suite(records).items():
                writer = self._writer(suite)
                for record in group.values():
                    if stop is not None and stop.is_set():
                        return
                    writer.add_cell(record, expected_parent(record))

    def update(self, store: Store | None = None) -> None:
        """Make MLflow show the store: each cell once, under its table row or as superseded."""
        store = store or Store(self._folder)
        with self._session():
            rows = summaries(store.results(), catalogue())
            for suite, records in _by_suite(store.records()).items():
                parents = parent_runs([r for r in rows if r.arena.suite == suite], records.values())
                wanted = [[p.identity, p.stamp, p.keys] for p in parents]
                digest = short_hash(as_json([wanted, [stamp(r) for r in records.values()]]))
                if not (ledger := notes.Ledger(self._folder, suite)).is_settled(digest):
                    self._writer(suite).arrange(parents, records)
                    if self._connect()[1].error is None:
                        ledger.settle(digest)
        if self._connection and (error := self._connection[1].error):
            raise ViewshiftError(f"it has every metric, but artifacts were refused ({error})")

    def experiment_id(self, suite: str) -> str:
        with self._session():
            return str(self._experiment(suite).experiment_id)

    @contextmanager
    def _session(self) -> Iterator[None]:
        with self._lock:
            if not (self._trusts_notes and notes.are_notes_for(self._folder, self._state())):
                notes.discard_notes(self._folder)
                if self._is_own:
                    make_usable(self._folder)
                self._trusts_notes = True
            self._close_database()
            try:
                yield
            except BaseException:
                self._trusts_notes = False
                raise
            finally:
                self._close_database()
            if not notes.are_notes_for(self._folder, self._state()):
                notes.vouch_for_notes(self._folder, self._state())

    def _state(self) -> str:
        return self._uri + (last_change(self._folder) if self._is_own else "")

    def _connect(self) -> tuple[Any, Uploader]:
        if self._connection is None:
            client = self._new_client()
            self._connection = client, Uploader(client)
            self._close_database()
        return self._connection

    def _new_client(self) -> Any:
        if self._is_own and has_known_tables(self._folder / DATABASE):
            return SqliteClient(self._folder / DATABASE)
        from mlflow import MlflowClient

        return MlflowClient(self._uri)

    def _close_database(self) -> None:
        """MLflow would hold the file for the life of the process, even after it is replaced."""
        client = self._connection[0] if self._connection else None
        if isinstance(client, SqliteClient):
            client.close()
        elif client and self._is_own:
            client._tracking_client.store.engine.dispose()

    def _writer(self, suite: str) -> ExperimentWriter:
        notes.stop_vouching(self._folder)
        (client, uploader), ledger = self._connect(), notes.Ledger(self._folder, suite)
        return ExperimentWriter(client, self._experiment(suite), ledger, uploader, self._owner())

    def _owner(self) -> str:
        if self._is_own:
            return "own"
        path = self._folder / ".mlflow.name"
        if not path.exists():
            write_text(path, f"{self._folder.name}-{uuid.uuid4().hex[:8]}")
        return path.read_text(encoding="utf-8")

    def _experiment(self, suite: str) -> Any:
        client, _ = self._connect()
        # A server knows where its artifacts go. With a database, MLflow would take ./mlruns.
        artifacts = artifacts_uri(self._folder) if self._uri.startswith(DATABASE_SCHEMES) else None
        experiment = client.get_experiment_by_name(suite)
        if experiment is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client.get_experiment(client.create_experiment(suite, artifacts, tags))
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        place = local_folder(experiment.artifact_location)
        if artifacts and experiment.artifact_location != artifacts and place and not place.exists():
            logger.warning(
                "MLflow looks for the artifacts of %s in %s, which has gone. They are written "
                "there again, since the database is not this folder's own.", suite, place,
            )  # fmt: skip
        return experiment


def _by_suite(records: Iterable[Record]) -> dict[str, dict[str, Record]]:
    suites: dict[str, dict[str, Record]] = defaultdict(dict)
    for record in records:
        suites[record.cell.suite][record.cell.key] = record
    return suites
