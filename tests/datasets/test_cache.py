import subprocess
import sys

import numpy as np
import pytest

from tests.datasets.folders import use_empty_folders
from viewshift.datasets.cache import cached_arrays


@pytest.fixture(autouse=True)
def _folders(monkeypatch, tmp_path):
    use_empty_folders(monkeypatch, tmp_path)


def stored(value, version=1):
    return cached_arrays("x", version, lambda: {"x": np.full(500, value)})["x"].mean()


def test_an_entry_is_reused_until_its_version_changes():
    assert [stored(1), stored(2), stored(3, version=2)] == [1, 1, 3]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda b: b[:-30], lambda b: b[:999] + b"?" + b[1000:]]
)
def test_a_damaged_entry_is_replaced(tmp_path, damage):
    stored(1)
    (path,) = tmp_path.rglob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    assert [stored(2), stored(3)] == [2, 2]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "cache").touch()
    assert [stored(1), stored(2)] == [1, 2]


def test_two_processes_compute_an_entry_once():
    script = (
        "import os, time; from viewshift.datasets.cache import cached_arrays;"
        "print(cached_arrays('x', 1, lambda: time.sleep(1) or {'x': os.getpid()})['x'])"
    )
    both = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in "ab"]
    first, second = (int(process.communicate()[0]) for process in both)
    assert first == second
