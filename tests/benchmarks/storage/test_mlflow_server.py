"""Tracking to a real `mlflow server`."""

import subprocess
import sys

import pytest

from tests.benchmarks.tracked import assert_mlflow_shows_the_tables, client_of, runs_of
from tests.processes import environment, free_port, is_listening, running, wait_until
from viewshift.benchmarks.storage.background_sync import BackgroundSync
from viewshift.benchmarks.storage.store import Store

pytestmark = pytest.mark.slow


def test_refused_artifacts_and_a_deleted_run_are_made_good(tracked, fill, monkeypatch):
    port, place = free_port(), tracked.parent
    database = (tracked / "mlflow.db").rename(place / "server.db")
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port]
    command += ["--workers", 1, "--backend-store-uri", f"sqlite:///{database}"]
    env = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    with running(command, env, cwd=place, stderr=subprocess.DEVNULL):
        fill(seeds=1)
        (place / "mlartifacts").mkdir(exist_ok=True)
        (obstacle := place / "mlartifacts/1").write_text("a file in the experiment's way")
        wait_until(lambda: is_listening(port))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        assert not BackgroundSync(Store(tracked)).finish()
        first, _ = runs_of(tracked, "metrics.accuracy > 0 and tags.artifacts = 'missing'")

        obstacle.unlink()
        client_of(tracked).delete_run(first.info.run_id)
        assert BackgroundSync(Store(tracked)).finish()
        assert_mlflow_shows_the_tables(tracked)
    assert len(list(place.glob("mlartifacts/**/confusion.csv"))) == 2
