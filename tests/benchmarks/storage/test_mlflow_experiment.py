"""viewshift replaces or deletes only what this results folder wrote."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.benchmarks.toy import TOY, Toy, toy_suite
from tests.benchmarks.tracked import assert_mlflow_shows_the_tables, client_of, runs_of
from viewshift.benchmarks.storage import mlflow_database
from viewshift.benchmarks.storage.mlflow_database import local_folder
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.storage.tracking import Tracker

CELLS, SUMMARIES = "tags.kind = 'cell'", "tags.kind = 'summary'"
EARLIER = "tags.kind = 'earlier-summary'"


def as_they_are(folder, query=""):
    return {run.info.run_id: run.to_dictionary() for run in runs_of(folder, query)}


def remove_signatures(database):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("delete from tags where key = 'signature'")


@pytest.fixture
def shared(tracked, monkeypatch):
    """A database that several folders log to."""
    database = (tracked / "mlflow.db").rename(tracked.parent / "shared.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}")
    return database


@pytest.mark.parametrize("name", ["mine", "toy"])
def test_a_user_s_experiment_keeps_its_artifacts(tracked, fill, name):
    client, place = client_of(tracked), (tracked.parent / "theirs/artifacts").as_uri()
    run_id = client.create_run(client.create_experiment(name, place)).info.run_id
    client.log_text(run_id, "mine", "note.txt")
    before = client.get_run(run_id).to_dictionary()
    fill(seeds=1)
    Tracker(tracked).update()
    Tracker(moved := tracked.rename(tracked.with_name("moved"))).update()
    assert client_of(moved).get_experiment_by_name(name).artifact_location == place
    assert client_of(moved).get_run(run_id).to_dictionary() == before
    assert len(runs_of(moved, CELLS)) == 2


def test_a_user_s_artifacts_that_move_with_the_folder_are_found(tracked, fill):
    fill(seeds=1)
    Tracker(tracked).update()
    client = client_of(tracked)
    run_id = client.create_run(client.get_experiment_by_name("toy").experiment_id).info.run_id
    client.log_text(run_id, "mine", "note.txt")
    Tracker(moved := tracked.rename(tracked.with_name("moved"))).update()
    place = local_folder(client_of(moved).get_run(run_id).info.artifact_uri)
    assert (place / "note.txt").read_text() == "mine"


@pytest.mark.parametrize("is_signed", [True, False])
def test_a_user_s_run_that_copies_our_tags_is_left_alone_and_so_is_ours(tracked, fill, is_signed):
    fill(seeds=1)
    Tracker(tracked).update()
    if not is_signed:
        remove_signatures(tracked / "mlflow.db")
    client, ours = client_of(tracked), set(as_they_are(tracked))
    for run in runs_of(tracked):
        tags = run.data.tags | {"mine": "yes"}
        copy = client.create_run(run.info.experiment_id, run.info.start_time, tags)
        client.set_terminated(copy.info.run_id)
    theirs = as_they_are(tracked, "tags.mine = 'yes'")
    Tracker(tracked).update()
    assert set(as_they_are(tracked)) == ours | set(theirs)
    fill(toy_suite(version="v2"), seeds=1)
    Tracker(tracked).update()
    assert as_they_are(tracked, "tags.mine = 'yes'") == theirs


def test_a_copied_folder_leaves_the_first_one_s_runs_alone(tracked, fill, shared):
    lost, _ = fill(seeds=1)
    Tracker(tracked).update()
    first = as_they_are(tracked)
    copy = shutil.copytree(tracked, tracked.with_name("copy"))
    (copy / f"cells/{lost.cell.key}.json").unlink()
    Tracker(copy).update()
    both = as_they_are(tracked)
    assert len(both) == len(first) + 2
    assert {run_id: both[run_id] for run_id in first} == first
    Tracker(tracked).update()
    Tracker(copy.rename(copy.with_name("renamed"))).update()
    assert as_they_are(tracked) == both
    assert len({run.data.tags["summary.folder"] for run in runs_of(tracked, SUMMARIES)}) == 2


def test_a_shared_store_s_unsigned_runs_are_not_doubled(tracked, fill, shared):
    fill(seeds=1)
    Tracker(tracked).update()
    before = set(as_they_are(tracked))
    remove_signatures(shared)
    Tracker(tracked).update()
    assert set(as_they_are(tracked)) == before


def edited(offset):
    class Edited(Toy):
        def _predict(self, views, domain):
            return (super()._predict(views, domain) + offset) % 3

    return Edited()


@pytest.mark.parametrize("keeps_cache", [True, False])
def test_the_summaries_from_before_and_after_an_edit_can_be_compared(tracked, fill, keeps_cache):
    def run(offset):
        fill(methods=(edited(offset),), seeds=1)
        if not keeps_cache:
            shutil.rmtree(tracked / "synced", ignore_errors=True)
        Tracker(tracked).update()
        assert_mlflow_shows_the_tables(tracked)
        (current,) = runs_of(tracked, SUMMARIES)
        return current

    first, second = run(0), run(1)
    (earlier,) = runs_of(tracked, EARLIER)
    assert earlier.info.run_id == first.info.run_id
    assert earlier.data.metrics == first.data.metrics != second.data.metrics
    assert earlier.data.tags["current"] == "false"
    assert earlier.info.run_name.startswith(f"{second.info.run_name} (")
    assert list(Tracker(tracked).table_pages(Store(tracked))) == ["toy", "toy, every version"]
    assert earlier.data.tags["summary.code_version"] != second.data.tags["summary.code_version"]
    assert earlier.data.params["summary.jitter"] == second.data.params["summary.jitter"] == "0.1"

    assert run(0).info.run_id == first.info.run_id
    assert list(as_they_are(tracked, EARLIER)) == [second.info.run_id]


def test_more_seeds_replace_a_summary(tracked, fill):
    for seeds in (1, 2):
        fill(methods=(TOY,), seeds=seeds)
        Tracker(tracked).update()
    assert_mlflow_shows_the_tables(tracked)
    assert not runs_of(tracked, EARLIER)


def test_a_windows_share_is_a_local_folder():
    assert local_folder("file://server/share/my%20runs").as_posix() == "//server/share/my runs"
    assert local_folder("s3://bucket/runs") is None


@pytest.mark.skipif(os.name == "nt", reason="Windows would look for the host")
def test_artifacts_are_written_to_an_address_with_a_host(tracked, fill, monkeypatch):
    """Elsewhere than on Windows, MLflow passes over the host and writes to the path."""
    share = (tracked.parent / "share").as_uri().replace("file://", "file://localhost")
    monkeypatch.setattr(mlflow_database, "artifacts_uri", lambda folder: share)
    fill(seeds=1)
    Tracker(tracked).update()
    assert len(list(tracked.parent.glob("share/*/artifacts/predictions.json"))) == 2
