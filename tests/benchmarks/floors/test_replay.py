"""The pytest guard, in a real process, on a script's class whose results are all stored."""

import os
import re
import subprocess
import sys

import pytest

from tests.benchmarks.floors.users_pytest import guard
from tests.benchmarks.hidden_edits import EDITS, Project
from tests.benchmarks.sweeps import stored
from tests.processes import environment, viewshift

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    env = environment()
    env["PYTHONPATH"] += os.pathsep + str(project.installed)
    # An edit within the second that keeps a file's size would go unseen by its compiled copy.
    env["PYTHONDONTWRITEBYTECODE"] = "1"
    subprocess.run([sys.executable, "script.py"], cwd=project.folder, env=env, check=True)
    (project.folder / "finished").unlink()
    viewshift("floors", "write", "floors.csv", cwd=project.folder).check_returncode()
    return project, env


def test_a_sound_script_passes_and_is_run_no_further_than_its_floor(guarded):
    project, env = guarded
    project.write(None)
    before = stored(project.folder / "results")
    finished = guard(project.folder, env)
    assert (finished.returncode, "1 passed" in finished.stdout) == (0, True), finished.stdout
    assert stored(project.folder / "results") == before
    assert not (project.folder / "finished").exists()
    assert str(project.folder) not in (project.folder / "floors.csv").read_text()


@pytest.mark.parametrize("edit", EDITS)
def test_each_edit_fails_the_guard_by_its_true_accuracy(guarded, edit):
    project, env = guarded
    project.write(edit)
    finished = guard(project.folder, env)
    assert finished.returncode == 1
    now, floor = re.search(r"([\d.]+)% against a floor of ([\d.]+)%", finished.stdout).groups()
    assert float(now) < 15 < 40 < float(floor)


@pytest.mark.parametrize(
    ("script", "reason"),
    [("", "ended before it had run Mine"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_script_that_no_longer_runs_its_method_fails_the_guard(guarded, script, reason):
    project, env = guarded
    (project.folder / "script.py").write_text(script)
    finished = guard(project.folder, env)
    assert finished.returncode == 1
    assert reason in finished.stdout
