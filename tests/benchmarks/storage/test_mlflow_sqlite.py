"""MLflow's own client is the oracle of the rows that are written without it."""

import math
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tests.benchmarks.toy import toy_suite
from tests.benchmarks.tracked import assert_mlflow_shows_the_tables, client_of
from viewshift.benchmarks.storage import mlflow_ledger, tracking
from viewshift.benchmarks.storage.mlflow_sqlite import SqliteClient, has_known_tables
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.tracking import Tracker


def every_row(folder):
    """Of every table, with the ids of runs and the times of day struck out."""
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        dump = "\n".join(database.iterdump())
        names = dict(database.execute("select run_uuid, name || lifecycle_stage from runs"))
    named = re.sub(r"\b[0-9a-f]{32}\b", lambda found: names[found[0]], dump)
    return sorted(re.sub(r"(?<!\.)\b\d{13}\b", "TIME", named).splitlines())


def test_every_row_is_the_one_that_mlflow_writes(tracked, fill, empty_database, monkeypatch):
    first, second = fill(seeds=1)
    odd = replace(second, metrics={"nan": math.nan, "up": math.inf, "down": -math.inf})
    fill(toy_suite(noise=1.0, version="v2"), seeds=1, tasks=("a->b",))

    def log():
        shutil.copy(empty_database, tracked)
        Tracker(tracked).sync([Record(first.cell, "failed", "it broke", "a traceback"), odd])
        Tracker(tracked).update()
        return every_row(tracked)

    assert has_known_tables(empty_database)
    ours = log()
    monkeypatch.setattr(tracking, "has_known_tables", lambda path: False)
    assert ours == log()


def test_a_run_keeps_its_cell_s_times(tracked, fill):
    times = {"fit_seconds": 2.0, "predict_seconds": 0.5}
    Tracker(tracked).sync([replace(fill(seeds=1)[0], finished=1000.0, metrics=times)])
    (run,) = client_of(tracked).search_runs(["1"], "tags.kind = 'cell'")
    assert (run.info.start_time, run.info.end_time) == (997_500, 1_000_000)


def test_tables_of_another_shape_are_left_to_mlflow(tracked, fill, monkeypatch):
    with closing(sqlite3.connect(tracked / "mlflow.db")) as database:
        database.execute("alter table runs add column added_later text")
    monkeypatch.setattr(SqliteClient, "_open", None)
    fill(seeds=1)
    Tracker(tracked).update()
    assert_mlflow_shows_the_tables(tracked)


def test_runs_that_were_noted_but_never_committed_are_logged_again(tracked, fill, monkeypatch):
    def die(client):
        if client._database is not None:
            client._database.close()
            raise KeyboardInterrupt

    first, second = fill(seeds=1)
    Tracker(tracked).sync([first])
    with monkeypatch.context() as patch:
        patch.setattr(SqliteClient, "close", die)
        with pytest.raises(KeyboardInterrupt):
            Tracker(tracked).sync([second])
    assert second.cell.key in mlflow_ledger.Ledger(tracked, "toy").read()
    Tracker(tracked).update()
    assert_mlflow_shows_the_tables(tracked)
