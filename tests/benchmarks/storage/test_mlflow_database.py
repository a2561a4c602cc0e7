import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from unittest.mock import Mock

import psutil
import pytest
import sqlalchemy

from tests.benchmarks.tracked import assert_mlflow_shows_the_tables, client_of
from viewshift.benchmarks.storage import mlflow_database
from viewshift.benchmarks.storage.mlflow_database import database_uri, make_usable
from viewshift.benchmarks.storage.tracking import Tracker
from viewshift.errors import InputError


@pytest.mark.parametrize("name", ["José", "what? 50%20 it's", "a#b&c"])
def test_the_database_lies_in_its_folder_whatever_the_name(tmp_path, name):
    if "?" in name and sqlalchemy.__version__.startswith(("1.", "2.0")):
        with pytest.raises(InputError, match="rename the folder"):
            database_uri(tmp_path / name)
        return
    found = sqlalchemy.make_url(database_uri(tmp_path / name)).database
    assert found == (tmp_path / name / "mlflow.db").as_posix()


def test_an_interruption_while_the_database_is_made_leaves_none(tmp_path, monkeypatch):
    def interrupt(engine):
        assert sqlalchemy.inspect(engine).get_table_names()
        raise KeyboardInterrupt

    monkeypatch.setenv("VIEWSHIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("mlflow.store.db.utils._upgrade_db", interrupt)
    with pytest.raises(KeyboardInterrupt):
        make_usable(tmp_path)
    assert not (tmp_path / "mlflow.db").exists()
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("cache", ["absent", "damaged", "unwritable"])
def test_mlflow_makes_one_database_and_later_ones_are_copies(
    tmp_path, empty_database, monkeypatch, cache
):
    def make(uri):
        shutil.copy(empty_database, sqlalchemy.make_url(uri).database)
        return Mock()

    monkeypatch.setattr(mlflow_database, "connect", create := Mock(side_effect=make))
    monkeypatch.setenv("VIEWSHIFT_CACHE", str(kept := tmp_path / "cache"))
    if cache == "unwritable":
        kept.write_text("a file in the folder's way")
    elif cache == "damaged":
        kept.mkdir()
        (kept / f"empty-mlflow-{version('mlflow')}.db").write_text("not a database " * 99)
    for folder in (tmp_path / "first", tmp_path / "second"):
        folder.mkdir()
        make_usable(folder)
        with closing(sqlite3.connect(folder / "mlflow.db")) as database:
            found = database.execute("select name, artifact_location from experiments").fetchall()
        assert found == [("Default", (folder / "artifacts/0").as_uri())]
    assert create.call_count == (2 if cache == "unwritable" else 1)


def half_made(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("delete from alembic_version")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:100_000]),
        lambda path: path.write_text("not a database " * 99),
        lambda path: path.write_bytes(b""),
        half_made,
    ],
    ids=["truncated", "overwritten", "empty", "half made"],
)
def test_a_damaged_database_is_kept_and_rebuilt(tracked, fill, damage, caplog):
    fill(seeds=1)
    Tracker(tracked).update()
    damage(tracked / "mlflow.db")
    damaged = (tracked / "mlflow.db").read_bytes()
    Tracker(tracked).update()
    assert_mlflow_shows_the_tables(tracked)
    (kept,) = tracked.glob("mlflow.damaged-*.db")
    assert kept.read_bytes() == damaged
    assert kept.name in caplog.text


def test_a_locked_database_is_not_taken_for_a_damaged_one(tracked, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path: connect(path, timeout=0))
    with closing(connect(tracked / "mlflow.db")) as other:
        other.execute("begin exclusive")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            make_usable(tracked)
    assert not list(tracked.glob("mlflow.damaged*"))


def test_the_database_is_not_left_open(tracked, fill):
    fill(seeds=1)
    Tracker(tracked).update()
    assert str(tracked / "mlflow.db") not in [file.path for file in psutil.Process().open_files()]


def set_revision(path, revision):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("update alembic_version set version_num = ?", (revision,))


# One that MLflow once had, and one that it does not know.
@pytest.mark.parametrize("revision", ["451aebb31d03", "ffffffffffff"])
def test_a_database_of_another_schema_is_kept_unchanged_and_rebuilt(
    tracked, fill, revision, caplog
):
    fill(seeds=1)
    Tracker(tracked).update()
    client = client_of(tracked)
    theirs = client.create_run(client.get_experiment_by_name("toy").experiment_id).info.run_id
    client.log_text(theirs, "mine", "note.txt")
    set_revision(tracked / "mlflow.db", revision)
    before = (tracked / "mlflow.db").read_bytes()
    Tracker(tracked).update()
    assert_mlflow_shows_the_tables(tracked)
    (kept,) = tracked.glob(f"mlflow.schema-{revision}-*.db")
    assert kept.read_bytes() == before
    assert (tracked / f"artifacts/{theirs}/artifacts/note.txt").read_text() == "mine"
    assert f"runs and notes of your own, is kept unchanged as {kept.name}" in caplog.text


def test_a_user_s_database_of_another_schema_is_refused_unchanged(tracked, fill, monkeypatch):
    database = (tracked / "mlflow.db").rename(tracked.parent / "shared.db")
    set_revision(database, "451aebb31d03")
    before = database.read_bytes()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}")
    fill(seeds=1)
    with pytest.raises(InputError, match=r"has schema 451aebb31d03.*mlflow db upgrade"):
        Tracker(tracked).update()
    assert database.read_bytes() == before
