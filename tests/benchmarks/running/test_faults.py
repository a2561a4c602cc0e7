"""After each fault no finished cell is lost or doubled, and the table is an undisturbed run's."""

import os
import random
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.benchmarks.sweeps import N_CELLS, SWEEP, Outcome, stored
from tests.manual import tables
from tests.processes import (
    VIEWSHIFT,
    environment,
    free_port,
    is_alive,
    is_listening,
    running,
    viewshift,
    wait_until,
)
from viewshift.benchmarks.storage.tracking import SYNC_CACHE

pytestmark = pytest.mark.slow

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def sweep(out, *extra, **options):
    return running([*VIEWSHIFT, *SWEEP, "--jobs", 2, "--out", out, *extra], **PIPES, **options)


def resume(out, uri=None, **options):
    """Finish the sweep, and check that it kept every cell that was there."""
    before = stored(out)
    finished = viewshift(*SWEEP, "--out", out, **options)
    assert finished.returncode == 0, finished.stderr
    assert f"{N_CELLS - len(before)} computed, {len(before)} reused" in finished.stderr
    assert before.items() <= stored(out).items()
    return Outcome.of(out, finished.stdout, uri)


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def test_sigkill_at_five_seeded_moments(tmp_path, undisturbed):
    rng = random.Random(0)
    for _ in range(5):
        before = stored(tmp_path)
        with sweep(tmp_path) as process:
            wait_until(lambda before=before: len(stored(tmp_path)) > len(before))
            time.sleep(rng.uniform(0, 0.5))
            workers = family(process)
            process.kill()
            wait_until(lambda workers=workers: not any(map(is_alive, workers)), seconds=30)
        assert before.items() <= stored(tmp_path).items()
    assert len(stored(tmp_path)) < N_CELLS
    assert resume(tmp_path) == undisturbed


def test_ctrl_c_leaves_no_orphans(tmp_path, undisturbed):
    with sweep(tmp_path) as process:
        wait_until(lambda: len(stored(tmp_path)) >= 4)
        workers = family(process)
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
        wait_until(lambda: not any(map(is_alive, workers)), seconds=30)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert len(stored(tmp_path)) < N_CELLS
    assert resume(tmp_path) == undisturbed


def test_ctrl_c_does_not_wait_for_a_long_cell(tmp_path):
    with sweep(tmp_path, "--set", "tests.benchmarks.toy:Toy.seconds=3600") as process:
        wait_until(lambda: len(stored(tmp_path)) >= 2)
        os.killpg(process.pid, signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130


def test_a_worker_that_dies(tmp_path, undisturbed):
    with sweep(tmp_path) as process:
        wait_until(lambda: len(stored(tmp_path)) >= 4)
        next(p for p in family(process) if "spawn_main" in " ".join(p.cmdline())).kill()
        table, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    assert Outcome.of(tmp_path, table) == undisturbed


def test_cells_past_the_timeout_fail_and_are_retried(tmp_path, undisturbed):
    hurried = viewshift(*SWEEP, "--out", tmp_path, "--timeout", 0.3)
    assert hurried.returncode == 1
    assert "ran past the timeout of 0.3 s" in hurried.stdout
    assert Outcome.of(tmp_path, viewshift(*SWEEP, "--out", tmp_path).stdout) == undisturbed


def test_two_sweeps_started_together_into_one_new_folder(tmp_path, undisturbed):
    out = tmp_path / "new"
    with sweep(out) as first, sweep(out) as second:
        outputs = [process.communicate(timeout=600) for process in (first, second)]
    assert (first.returncode, second.returncode) == (0, 0), outputs
    for table, errors in outputs:
        assert "MLflow is behind" not in errors
        assert Outcome.of(out, table) == undisturbed


def in_own_mounts(script):
    """Run a shell script whose mounts no other process sees."""
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("this machine offers no private mounts")
    command = [*private, "sh", "-c", script]
    return subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=600)


def test_a_full_disk(tmp_path, undisturbed):
    (small := tmp_path / "small").mkdir()
    out = tmp_path / "moved"
    run = shlex.join([*VIEWSHIFT, *SWEEP, "--out", str(small)])
    full = in_own_mounts(
        f"mount -t tmpfs -o size=48k none {small} && {run}; status=$?; "
        f"mkdir {out}; cp -r {small}/cells {out}; exit $status"
    )
    assert full.returncode == 2
    assert "No space left on device" in full.stderr
    assert "Traceback" not in full.stderr
    assert 0 < len(stored(out)) < N_CELLS
    assert resume(out) == undisturbed


def test_a_read_only_disk_refuses_a_run_and_still_reports(tmp_path, undisturbed):
    assert resume(tmp_path) == undisturbed
    writable = viewshift("report", "--out", tmp_path).stdout
    assert next(tables(writable)) == next(tables(undisturbed.table))
    freeze = f"mount --bind {tmp_path} {tmp_path} && mount -o remount,bind,ro {tmp_path} && "
    run, report = (
        in_own_mounts(freeze + shlex.join([*VIEWSHIFT, *command, "--out", str(tmp_path)]))
        for command in (SWEEP, ["report"])
    )
    assert run.returncode == 2
    assert "Read-only file system" in run.stderr
    assert "Traceback" not in run.stderr
    assert (report.returncode, report.stdout) == (0, writable)


def test_a_tracking_server_that_goes_away(tmp_path, undisturbed):
    port, out = free_port(), tmp_path / "out"
    uri = f"http://127.0.0.1:{port}"
    env = environment(MLFLOW_TRACKING_URI=uri)
    command = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1]
    command += ["--host", "127.0.0.1", "--backend-store-uri", database_path(tmp_path)]

    def server():
        env = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
        return running(command, env, cwd=tmp_path, stderr=subprocess.DEVNULL)

    def has_logged():
        return (out / SYNC_CACHE).exists() and '"ok"' in (out / SYNC_CACHE).read_text()

    with server() as first:
        wait_until(lambda: is_listening(port))
        with running([*VIEWSHIFT, *SWEEP, "--jobs", 1, "--out", out], env, **PIPES) as process:
            wait_until(has_logged)
            os.killpg(first.pid, signal.SIGKILL)
            table, errors = process.communicate(timeout=600)
    assert (process.returncode, table) == (0, undisturbed.table)
    assert "MLflow is behind" in errors
    with server():
        wait_until(lambda: is_listening(port))
        assert resume(out, uri, env=env) == undisturbed
    assert len(list(tmp_path.glob("mlartifacts/**/predictions.json"))) >= N_CELLS
    assert not (out / "mlflow.db").exists()


def database_path(folder):
    return f"sqlite:///{folder / 'server.db'}"
