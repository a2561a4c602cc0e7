"""Serving MLflow's UI for a results folder, with a link to each table."""

import os
import socket
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

from viewshift.benchmarks.storage.mlflow_database import artifacts_uri
from viewshift.benchmarks.storage.mlflow_runs import runs_page
from viewshift.benchmarks.storage.mlflow_summaries import table_name, view_key
from viewshift.benchmarks.storage.store import Store, open_store
from viewshift.benchmarks.storage.tracking import DATABASE_SCHEMES, Tracker, tracking_uri
from viewshift.benchmarks.suites.lookup import catalogue
from viewshift.errors import InputError
from viewshift.reports.scores import summaries

HOST = "127.0.0.1"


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
    pages = _pages(store, tracker)
    if not is_database:
        print(f"The runs are on your tracking server: {uri}")
        if uri.startswith(("http://", "https://")):
            _print_links(uri.rstrip("/"), pages)
        return
    from mlflow.cli import server

    threading.Thread(target=_announce, args=[port, pages], daemon=True).start()
    # Nothing here uses MLflow's job queue, whose workers take a gigabyte.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    arguments = ["--backend-store-uri", uri, "--host", HOST, "--port", str(port), "--workers", "1"]
    arguments += ["--no-serve-artifacts", "--default-artifact-root", artifacts_uri(folder)]
    server.main(arguments, standalone_mode=False)


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}); give another --port."
        ) from None


def _pages(store: Store, tracker: Tracker) -> dict[str, str]:
    """By table: its path in the UI. Studies come last."""
    arenas = dict.fromkeys(row.arena for row in summaries(store.results(), catalogue()))
    return {
        table_name(arena): runs_page(
            tracker.experiment_id(arena.suite), view_key(table_name(arena))
        )
        for arena in arenas
    }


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
