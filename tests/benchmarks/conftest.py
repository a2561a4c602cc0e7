import pytest

from tests.benchmarks.sweeps import SWEEP, Outcome
from tests.processes import viewshift


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """What the sweep gives when nothing goes wrong."""
    out = tmp_path_factory.mktemp("undisturbed")
    finished = viewshift(*SWEEP, "--jobs", 1, "--out", out)
    assert finished.returncode == 0, finished.stderr
    return Outcome.of(out, finished.stdout)
