import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack

import psutil
import pytest

from tests.benchmarks.sweeps import N_CELLS, SWEEP, Outcome, stored
from tests.processes import VIEWSHIFT, environment, free_port, running, viewshift, wait_until
from viewshift.benchmarks.running.workers import DATA_KEY_PREFIX
from viewshift.reports.results import Results

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, which can see neither the data nor the cache."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    nowhere = str(tmp_path / "nowhere")
    env = environment(VIEWSHIFT_DATA=nowhere, VIEWSHIFT_CACHE=nowhere)
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [*dask, *arguments, *local]
            return stack.enter_context(
                running(command, env, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )

        start("scheduler", "--port", port)
        workers = [start("worker", address, "--nthreads", 1) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield address, client, workers
    assert not (tmp_path / "nowhere").exists()


def test_a_cluster_gives_the_same_numbers_and_sends_each_draw_once(tmp_path, cluster, undisturbed):
    address, client, _ = cluster
    finished = viewshift(*SWEEP, "--scheduler", address, "--out", tmp_path / "out")
    assert finished.returncode == 0, finished.stderr
    assert Outcome.of(tmp_path / "out", finished.stdout) == undisturbed

    def arrivals(dask_worker):
        return [event[0] for event in dask_worker.state.log if event[1] == "put-in-memory"]

    draws = set()
    for keys in client.run(arrivals).values():
        counts = Counter(key for key in keys if key.startswith(DATA_KEY_PREFIX))
        assert set(counts.values()) == {1}
        draws |= set(counts)
    assert len(draws) == N_CELLS // 2


def test_a_worker_killed_mid_sweep_loses_nothing(tmp_path, cluster, undisturbed):
    address, _, workers = cluster
    out = tmp_path / "out"
    command = [*VIEWSHIFT, *SWEEP, "--scheduler", address, "--out", out]
    with running(command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: len(stored(out)) >= 4)
        os.killpg(workers[0].pid, signal.SIGKILL)
        assert len(stored(out)) < N_CELLS
        table, _ = process.communicate(timeout=600)
    assert process.returncode == 0
    assert Outcome.of(out, table) == undisturbed


def test_the_timeout_holds_on_a_cluster(tmp_path, cluster):
    options = ["--scheduler", cluster[0], "--out", tmp_path / "out", "--timeout", 2, "--seeds", 1]
    finished = viewshift(*SWEEP, *options, "--set", "tests.benchmarks.toy:Toy.seconds=3600")
    assert finished.returncode == 1
    assert "4 computed, 0 reused; 2 failed" in finished.stderr


METHOD = """
import os
from viewshift.baselines import SourceNN

class Mine(SourceNN):
    def _predict(self, views, domain):
        # dask sets this for its workers, and it would slow the fits that are timed.
        assert "MALLOC_TRIM_THRESHOLD_" not in os.environ
        return super()._predict(views, domain) * {}
"""


def test_each_sweep_has_children_of_its_own_that_see_an_edit_and_then_close(tmp_path, cluster):
    address, client, _ = cluster
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    assert all("MALLOC_TRIM_THRESHOLD_" in worker.environ() for worker in workers)
    accuracies = []
    for factor in ("1", "(1 - 1)"):
        (tmp_path / "mine.py").write_text(METHOD.format(factor))
        options = ["--methods", "mine:Mine", "--scheduler", address, "--seeds", 2]
        finished = viewshift("run", *options, cwd=tmp_path)
        assert "4 computed, 0 reused; 0 failed" in finished.stderr
        accuracies.append(Results.read(tmp_path / "results").cells["accuracy"].mean())
        children = [child.cmdline() for worker in workers for child in worker.children()]
        assert [line for line in children if "resource_tracker" not in str(line)] == []
    assert accuracies[0] > 0.5 > accuracies[1]
