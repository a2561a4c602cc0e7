"""Keeping MLflow in step with a results folder, and serving its UI."""

import json
import logging
import os
import socket
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import HTTPConnection
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from viewshift.atomic import write_text
from viewshift.benchmarks.planning.cell import as_json
from viewshift.benchmarks.storage import mlflow_database as database
from viewshift.benchmarks.storage.mlflow_experiment import (
    Entry,
    ExperimentWriter,
    count_earlier,
)
from viewshift.benchmarks.storage.mlflow_runs import (
    ParentRun,
    expected_parent,
    parent_runs,
    stamp,
    table_name,
    table_page,
    versions_name,
)
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store, open_store
from viewshift.benchmarks.suites.lookup import catalogue
from viewshift.errors import InputError, ViewshiftError
from viewshift.hashing import short_hash
from viewshift.progress import step
from viewshift.reports.scores import summaries

logger = logging.getLogger(__name__)

DATABASE_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")
SYNC_CACHE = "synced/runs.json"
HOST = "127.0.0.1"


def tracking_uri(folder: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or database.database_uri(folder)


class Tracker:
    """Gives MLflow what it lacks of a results folder.

    MLflow has no unique keys, and is slow to import and to search. So a sync cache in the folder
    lists our runs, and MLflow is imported only if something is missing. The cache is dropped
    whenever anything else may have changed MLflow.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._uri = folder.resolve(), tracking_uri(folder)
        self._is_own = self._uri == database.database_uri(folder)
        self._lock = FileLock(folder / ".mlflow.lock")
        # Only the folder's own database shows, without being asked, whether others have changed it.
        self._trusts_cache = self._is_own
        self._runs: dict[str, dict[str, Entry]] = {}
        self._synced: dict[str, str] = {}
        """By suite: a hash of what MLflow was last made to hold, if it still holds that."""
        self._upload_error: Exception | None = None

    def sync(self, records: Iterable[Record], stop: threading.Event | None = None) -> None:
        """Log those of these cells that MLflow lacks. `update` then puts them in their places."""
        with self._session():
            for suite, group in _by_suite(records).items():
                with self._writer(suite) as writer:
                    for record in group.values():
                        if stop is not None and stop.is_set():
                            return
                        writer.add_cell(record, expected_parent(record))

    def update(self, store: Store | None = None) -> None:
        """Make MLflow show the store: each cell once, under its table row or as superseded."""
        store = store or Store(self._folder)
        with step("Logging to MLflow"), self._session():
            # Another sweep may be adding cells, and every cell of the table must be among these.
            rows, suites = summaries(store.results(), catalogue()), _by_suite(store.records())
            for suite, records in suites.items():
                parents = parent_runs([row for row in rows if row.group_id.suite == suite], records)
                wanted = [[p.identity, p.stamp, p.keys] for p in parents]
                digest = short_hash(as_json([wanted, [stamp(r) for r in records.values()]]))
                if self._synced.get(suite) != digest:
                    with self._writer(suite) as writer:
                        writer.arrange(parents, records)
                    if self._upload_error is None:
                        self._synced[suite] = digest
        if error := self._upload_error:
            raise ViewshiftError(f"it has every metric, but artifacts were refused ({error})")

    def table_pages(self, store: Store) -> dict[str, str]:
        """By table: its path in the UI. Studies come last.

        A table in which some method has an earlier summary has a second, with every version.
        """
        suites = {}
        with self._session():
            for row in summaries(store.results(), catalogue()):
                name, suite = table_name(row.group_id), row.group_id.suite
                suites[name] = suite
                parent = ParentRun(name, row.variant, row.method)
                if count_earlier(parent.identity, self._runs.get(suite, ())):
                    suites[versions_name(name)] = suite
            ids = {suite: self._experiment(suite).experiment_id for suite in {*suites.values()}}
        return {name: table_page(ids[suite], name) for name, suite in suites.items()}

    @contextmanager
    def _session(self) -> Iterator[None]:
        """Hold the folder's lock, with the sync cache read beforehand and saved afterwards."""
        path, saved = self._folder / SYNC_CACHE, ""
        with self._lock:
            with suppress(OSError, ValueError):
                saved = path.read_text(encoding="utf-8")
            if not (self._trusts_cache and self._load_cache(saved)):
                self._runs, self._synced, self._trusts_cache = {}, {}, False
                if self._is_own:
                    database.make_usable(self._folder)
                elif self._uri.startswith(DATABASE_SCHEMES):
                    database.check_schema(self._uri)
            try:
                yield
            except BaseException:
                path.unlink(missing_ok=True)
                raise
            finally:
                database.close_connections(self._folder / database.DATABASE)
            cache = json.dumps({"state": self._state(), "synced": self._synced, "runs": self._runs})
            if cache != saved:
                path.parent.mkdir(exist_ok=True)
                write_text(path, cache)
            self._trusts_cache = True

    def _load_cache(self, text: str) -> bool:
        """Return whether the text is a whole cache of MLflow as it now is."""
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            cache = json.loads(text)
            self._synced = dict(cache["synced"])
            self._runs = {
                suite: {name: Entry(*entry) for name, entry in runs.items()}
                for suite, runs in cache["runs"].items()
            }
            return bool(cache["state"] == self._state())
        return False

    def _state(self) -> str:
        changed = database.last_change(self._folder) if self._is_own else ""
        return short_hash(f"{self._uri} {version('mlflow')} {changed}")

    @contextmanager
    def _writer(self, suite: str) -> Iterator[ExperimentWriter]:
        self._synced.pop(suite, None)
        is_known, entries = suite in self._runs, self._runs.setdefault(suite, {})
        writer = ExperimentWriter(self._client, self._experiment(suite), self._owner(), entries)
        if not is_known:
            stored = Store(self._folder).get
            if self._is_own:
                writer.follow_move(self._folder, stored)
            writer.find_runs(stored)
        writer.upload_error = self._upload_error
        yield writer
        self._upload_error = writer.upload_error

    @cached_property
    def _client(self) -> Any:
        return database.connect(self._uri)

    def _owner(self) -> str:
        """The folder's identity among those that share a server."""
        if self._is_own:
            return "own"
        path = self._folder / ".mlflow.name"
        if not path.exists():
            write_text(path, f"{self._folder.name}-{uuid.uuid4().hex[:8]}")
        # A copy of the folder has the same name, but another inode. Renaming changes neither.
        place = path.stat().st_ino or path
        return f"{path.read_text(encoding='utf-8')}-{short_hash(str(place), 6)}"

    def _experiment(self, suite: str) -> Any:
        client, is_database = self._client, self._uri.startswith(DATABASE_SCHEMES)
        # A server knows where its artifacts go. With a database, MLflow would take ./mlruns.
        artifacts = database.artifacts_uri(self._folder) if is_database else None
        experiment = client.get_experiment_by_name(suite)
        if experiment is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client.get_experiment(client.create_experiment(suite, artifacts, tags))
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        place = database.local_folder(experiment.artifact_location)
        is_elsewhere = (
            is_database and not self._is_own and experiment.artifact_location != artifacts
        )
        if is_elsewhere and place and not place.exists():
            logger.warning(
                "MLflow looks for the artifacts of %s in %s, which has gone. They are written "
                "there again, since the database is not this folder's own.", suite, place,
            )  # fmt: skip
        return experiment


def serve(folder: Path, port: int) -> None:
    """Print the links once they work. A tracking server of the user's own needs no serving."""
    store, uri = open_store(folder), tracking_uri(folder)
    is_database = uri.startswith(DATABASE_SCHEMES)
    if is_database:
        _require_free(port)
    tracker = Tracker(folder)
    try:
        tracker.update(store)
    except Exception as error:
        raise InputError(f"MLflow could not be brought up to date: {error}") from error
    pages = tracker.table_pages(store)
    if not is_database:
        print(f"The runs are on your tracking server: {uri}")
        if uri.startswith(("http://", "https://")):
            _print_links(uri.rstrip("/"), pages)
        return
    from mlflow.cli import server

    threading.Thread(target=_announce, args=[port, pages], daemon=True).start()
    # Nothing here uses MLflow's job queue, whose workers take a gigabyte.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    artifacts = database.artifacts_uri(folder)
    arguments = ["--backend-store-uri", uri, "--host", HOST, "--port", str(port), "--workers", "1"]
    arguments += ["--no-serve-artifacts", "--default-artifact-root", artifacts]
    server.main(arguments, standalone_mode=False)


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}); give another --port."
        ) from None


def _announce(port: int, pages: dict[str, str]) -> None:
    while not _answers(port):
        time.sleep(0.2)
    _print_links(f"http://{HOST}:{port}", pages)


def _answers(port: int) -> bool:
    connection = HTTPConnection(HOST, port)
    with suppress(OSError):
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def _print_links(address: str, pages: dict[str, str]) -> None:
    for name, page in pages.items():
        print(f"{name}: {address}{page}", flush=True)


def _by_suite(records: Iterable[Record]) -> dict[str, dict[str, Record]]:
    suites: dict[str, dict[str, Record]] = defaultdict(dict)
    for record in records:
        suites[record.cell.suite][record.cell.key] = record
    return suites
