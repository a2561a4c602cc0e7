"""The folder's own MLflow database: made whole or not at all, and mended after damage or a move."""

import logging
import shutil
import sqlite3
import time
import uuid
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from viewshift.atomic import atomic_write
from viewshift.datasets.locations import cache_folder
from viewshift.errors import InputError

logger = logging.getLogger(__name__)

DATABASE = "mlflow.db"
ARTIFACTS = "artifacts"


def database_uri(folder: Path) -> str:
    return _sqlite_uri(folder.resolve() / DATABASE)


def artifacts_uri(folder: Path) -> str:
    return (folder.resolve() / ARTIFACTS).as_uri()


def last_change(folder: Path) -> str:
    """Text that differs once anything has written to the database or removed a run's artifacts."""
    found = [path.stat() for path in (folder / DATABASE, folder / ARTIFACTS) if path.exists()]
    return str([(status.st_size, status.st_mtime_ns) for status in found])


def make_usable(folder: Path) -> None:
    """Leave a sound database in `folder`, whose runs find their artifacts there."""
    path = folder.resolve() / DATABASE
    if path.exists() and _is_damaged(path):
        kept = path.with_name(f"mlflow.damaged-{time.strftime('%Y%m%d-%H%M%S')}.db")
        path.rename(kept)
        logger.warning("%s is damaged. It is kept as %s, and rebuilt.", path, kept.name)
    if path.exists():
        _follow_move(path, artifacts_uri(folder))
    else:
        _create(path)


def _sqlite_uri(path: Path) -> str:
    text = path.as_posix()
    # SQLAlchemy decodes the path from version 2.1, and takes it literally before.
    if tuple(map(int, version("sqlalchemy").split(".")[:2])) >= (2, 1):
        text = text.replace("%", "%25").replace("?", "%3F")
    elif "?" in text:
        raise InputError(f"A '?' in {path} needs SQLAlchemy 2.1; upgrade it, or rename the folder")
    return f"sqlite:///{text}"


def _is_damaged(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as database:
        try:
            if database.execute("pragma quick_check").fetchone() != ("ok",):
                return True
            # MLflow adds its default experiment last, so a database without it is half made.
            begun = database.execute("select 1 from sqlite_master where name = 'experiments'")
            return not (
                begun.fetchone() and database.execute("select 1 from experiments").fetchone()
            )
        except sqlite3.OperationalError:
            # A lock or a lack of permission says nothing against the contents.
            raise
        except sqlite3.DatabaseError:
            return True


def _create(path: Path) -> None:
    """MLflow takes seconds to make an empty database, so the first is kept to copy from."""
    for leftover in [*path.parent.glob(".mlflow-*.partial*"), *path.parent.glob(f"{path.name}-*")]:
        leftover.unlink()
    partial = path.with_name(f".mlflow-{uuid.uuid4().hex}.partial")
    empty = cache_folder() / f"empty-mlflow-{version('mlflow')}.db"
    if not _copy_if_sound(empty, partial):
        _create_with_mlflow(partial)
        with suppress(OSError):
            empty.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(empty) as file:
                file.write(partial.read_bytes())
    with closing(sqlite3.connect(partial)) as database, database:
        default = f"{artifacts_uri(path.parent)}/0"
        database.execute("update experiments set artifact_location = ?", (default,))
    partial.replace(path)


def _copy_if_sound(source: Path, copy: Path) -> bool:
    with suppress(OSError):
        if not _is_damaged(shutil.copyfile(source, copy)):
            return True
    copy.unlink(missing_ok=True)
    return False


def _create_with_mlflow(path: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    store = SqlAlchemyStore(_sqlite_uri(path), artifacts_uri(path.parent))  # type: ignore[no-untyped-call]
    store.engine.dispose()


def _follow_move(path: Path, artifacts: str) -> None:
    """MLflow keeps absolute addresses, and its API cannot change them."""
    with closing(sqlite3.connect(path)) as database, database:
        moved = database.execute(
            "select experiment_id, artifact_location from experiments "
            "where artifact_location like ? and artifact_location != ?",
            (f"file:%/{ARTIFACTS}", artifacts),
        )
        for experiment, old in moved.fetchall():
            database.execute(
                "update runs set artifact_uri = replace(artifact_uri, ?, ?) "
                "where experiment_id = ?",
                (old, artifacts, experiment),
            )
            database.execute(
                "update experiments set artifact_location = ? where experiment_id = ?",
                (artifacts, experiment),
            )
