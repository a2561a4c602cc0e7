"""MLflow's database: making a results folder's own, and checking any before MLflow opens it."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname
from weakref import WeakSet

from viewshift.atomic import atomic_write
from viewshift.datasets.fetch import cache_folder
from viewshift.errors import InputError

logger = logging.getLogger(__name__)

DATABASE, ARTIFACTS = "mlflow.db", "artifacts"
DEFAULT_EXPERIMENT = "0"
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow would wait minutes for a server that has gone; the next sweep catches up instead.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}

_engines: WeakSet[Any] = WeakSet()


def connect(uri: str) -> Any:
    """An `MlflowClient`. Importing MLflow takes seconds, so it waits until now."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient
    from sqlalchemy import Engine, event

    if not event.contains(Engine, "engine_connect", _note_engine):
        event.listen(Engine, "engine_connect", _note_engine)
    return MlflowClient(uri)


def close_connections(path: Path) -> None:
    """MLflow would hold the file for the life of the process, even after it is replaced.

    Its client cannot be closed, so `connect` has SQLAlchemy report the engines in use.
    """
    for engine in list(_engines):
        if engine.url.database == path.as_posix():
            engine.dispose()


def _note_engine(connection: Any) -> None:
    _engines.add(connection.engine)


def database_uri(folder: Path) -> str:
    return _sqlite_uri(folder.resolve() / DATABASE)


def artifacts_uri(folder: Path) -> str:
    return (folder.resolve() / ARTIFACTS).as_uri()


def local_folder(uri: str) -> Path | None:
    """The folder of a file: address. With a host in it, that is a Windows share."""
    parts = urlparse(uri)
    share = f"//{parts.netloc}" if parts.netloc else ""
    return Path(share + url2pathname(parts.path)) if parts.scheme == "file" else None


def last_change(folder: Path) -> str:
    """Text that differs once anything has written to the database or removed a run's artifacts."""
    found = [path.stat() for path in (folder / DATABASE, folder / ARTIFACTS) if path.exists()]
    return str([(status.st_size, status.st_mtime_ns) for status in found])


def make_usable(folder: Path) -> None:
    """Leave in `folder` a sound database with the installed MLflow's schema.

    Any other is renamed and never changed, since it may hold the user's own runs.
    """
    close_connections(path := folder.resolve() / DATABASE)
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        empty = _empty_database(Path(scratch))
        if path.exists():
            found = _file_revision(path)
            if found == _file_revision(empty):
                return
            _set_aside(path, found)
        for journal in path.parent.glob(f"{DATABASE}-*"):
            journal.unlink()
        point_to_artifacts(empty, f"{artifacts_uri(folder)}/0", DEFAULT_EXPERIMENT, ())
        with atomic_write(path) as file:
            file.write(empty.read_bytes())


def check_schema(uri: str) -> None:
    """Refuse a user's database of another schema, which MLflow might migrate on opening it."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        wanted = _file_revision(_empty_database(Path(scratch)))
    if (found := _revision(uri)) not in (None, wanted):
        raise InputError(
            f"the database of MLFLOW_TRACKING_URI has schema {found}, and MLflow "
            f"{version('mlflow')} needs {wanted}. Install the MLflow that made it, or back it up "
            "and run `mlflow db upgrade`"
        )


def point_to_artifacts(
    database: Path, location: str, experiment_id: str, run_ids: Iterable[str]
) -> None:
    """Change where an experiment and these of its runs keep their artifacts.

    This alone bypasses MLflow's client: MLflow stores absolute addresses and has no call that
    changes them. Logging a moved folder again would lose its runs' ids and the notes on them.
    Call it only on a database that `make_usable` has passed.
    """
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "update experiments set artifact_location = ? where experiment_id = ?",
            (location, experiment_id),
        )
        connection.executemany(
            "update runs set artifact_uri = ? where run_uuid = ?",
            [(f"{location}/{run_id}/artifacts", run_id) for run_id in run_ids],
        )


def _set_aside(path: Path, revision: str | None) -> None:
    kind = "damaged" if revision is None else f"schema-{revision}"
    kept = path.rename(path.with_name(f"mlflow.{kind}-{datetime.now():%Y%m%d-%H%M%S-%f}.db"))
    for journal in path.parent.glob(f"{DATABASE}-*"):
        journal.rename(kept.with_name(kept.name + journal.name.removeprefix(DATABASE)))
    if revision is None:
        logger.warning("%s is damaged. It is kept as %s, and rebuilt.", path, kept.name)
    else:
        logger.warning(
            "%s was made by another version of MLflow, so it is rebuilt from the cells. The old "
            "file, with any runs and notes of your own, is kept unchanged as %s. The MLflow that "
            "made it opens it with `mlflow server --backend-store-uri %s`.",
            path, kept.name, _sqlite_uri(kept),
        )  # fmt: skip


def _empty_database(scratch: Path) -> Path:
    """MLflow takes seconds to make an empty database, so the first is cached to copy from."""
    path, cached = scratch / DATABASE, cache_folder() / f"empty-mlflow-{version('mlflow')}.db"
    with suppress(OSError):
        if _file_revision(shutil.copyfile(cached, path)):
            return path
    path.unlink(missing_ok=True)
    connect(_sqlite_uri(path)).get_experiment(DEFAULT_EXPERIMENT)
    close_connections(path)
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(cached) as file:
            file.write(path.read_bytes())
    return path


def _file_revision(path: Path) -> str | None:
    """The schema's revision, or None if the file is damaged or has none."""
    with closing(sqlite3.connect(path)) as connection:
        try:
            is_sound = connection.execute("pragma quick_check").fetchone() == ("ok",)
        except sqlite3.OperationalError:
            # A lock or a lack of permission says nothing against the contents.
            raise
        except sqlite3.DatabaseError:
            return None
    return _revision(_sqlite_uri(path)) if is_sound else None


def _revision(uri: str) -> str | None:
    """MLflow versions its schema with Alembic, which can read that without migrating."""
    from alembic.runtime.migration import MigrationContext
    from sqlalchemy import NullPool, create_engine

    with create_engine(uri, poolclass=NullPool).connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def _sqlite_uri(path: Path) -> str:
    text = path.as_posix()
    # SQLAlchemy decodes the path from version 2.1, and takes it literally before.
    if tuple(map(int, version("sqlalchemy").split(".")[:2])) >= (2, 1):
        text = text.replace("%", "%25").replace("?", "%3F")
    elif "?" in text:
        raise InputError(f"A '?' in {path} needs SQLAlchemy 2.1; upgrade it, or rename the folder")
    return f"sqlite:///{text}"
