"""`diff`, `floors` and the pytest plug-in, on a method that a user makes two points worse."""

import runpy
import shutil
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.benchmarks.toy import Toy, toy_suite
from viewshift import InputError
from viewshift.benchmarks import run
from viewshift.benchmarks.floors import plugin
from viewshift.benchmarks.floors.floors import read_floors
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.suites.lookup import suite_of
from viewshift.cli import main

METHOD = """
from viewshift.baselines import SourceNN

class Mine(SourceNN):
    def _predict(self, views, domain):
        labels = super()._predict(views, domain)
        labels[:{spoilt}] = 1 - labels[:{spoilt}]
        return labels
"""
SUITE = 'label = "kind"\ntasks = ["a->b"]\n[domains]\na = "a.csv"\nb = "b.csv"\n'
RUN = ["run", "cities.toml", "--methods", "users_own:Mine,majority", "--seeds", "2"]


def call(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code


def spoil(n_rows):
    Path("users_own.py").write_text(METHOD.format(spoilt=n_rows))
    sys.modules.pop("users_own", None)


@pytest.fixture
def project(inline, monkeypatch, tmp_path):
    """A method that labels all of 100 target rows rightly, and its results."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    rng = np.random.default_rng(0)
    for name in "ab":
        kind = np.arange(100) % 2
        columns = {"x": 20 * kind + rng.normal(size=100), "kind": np.array(["p", "q"])[kind]}
        pd.DataFrame(columns).to_csv(f"{name}.csv", index=False)
    Path("cities.toml").write_text(SUITE)
    spoil(0)
    assert call(*RUN) == 0
    return tmp_path


def test_a_stored_suite_is_rebuilt_with_its_views_in_their_order(project):
    for name in "ab":
        pd.read_csv(f"{name}.csv").assign(y=np.arange(100) % 7).to_csv(f"{name}.csv", index=False)
    Path("views.toml").write_text(SUITE + '[views]\nzebra = "x"\nant = "y"\n')
    assert call("run", "views.toml", "--methods", "majority", "--seeds", 1, "--out", "views") == 0
    (record,) = Store(Path("views")).records()
    task = suite_of(record.cell.suite, record.cell.suite_config).draw("a->b", 0)
    assert list(task.source.views) == ["zebra", "ant"]


def test_diff_passes_a_rerun_and_catches_two_points(project, capsys):
    assert call(*RUN, "--out", "again") == 0
    assert call("diff", "results", "again") == 0
    spoil(2)
    assert call(*RUN, "--out", "worse") == 0
    capsys.readouterr()
    assert call("diff", "results", "worse") == 1
    (row,) = (line for line in capsys.readouterr().out.splitlines() if "Mine" in line)
    assert all(part in row for part in ("100.0", "98.0", "-2.0", "**worse**"))
    assert call("diff", "results", "worse", "--tolerance", 2) == 0
    assert call("diff", "worse", "results") == 0


def test_diff_counts_a_new_failure_and_refuses_folders_with_nothing_in_common(project, capsys):
    spoil("1 / 0")
    assert call(*RUN, "--out", "broken") == 1
    assert call("diff", "results", "broken") == 1
    assert "no longer runs" in capsys.readouterr().out
    run(toy_suite(), "source-nn", seeds=1, out="other")
    assert call("diff", "results", "other") == 2


def test_floors_run_todays_code_in_a_copy_with_no_results(project, monkeypatch, capsys):
    assert call("floors", "write", "floors.csv") == 0
    assert str(project) not in Path("floors.csv").read_text()
    Path("copy").mkdir()
    for name in ("a.csv", "b.csv", "floors.csv"):
        shutil.move(name, "copy")
    assert call("floors", "check", "copy/floors.csv", "--out", "none") == 0
    spoil(2)
    assert call("floors", "check", "copy/floors.csv") == 1
    printed = capsys.readouterr().out
    assert "98.00% against a floor of 99.00%" in printed
    assert printed.endswith("1 passed, 1 failed, 0 skipped\n")


def test_each_row_is_a_test_in_the_users_own_pytest(project):
    assert call("floors", "write", "floors.csv") == 0
    Path("test_theirs.py").write_text("def test_theirs():\n    pass\n")
    spoil(2)
    # A checkout that is not installed has no entry point.
    installed = entry_points(group="pytest11", name="viewshift")
    load = [] if installed else ["-p", "viewshift.benchmarks.floors.plugin"]
    command = [sys.executable, "-P", "-m", "pytest", *load, "--viewshift-floors", "floors.csv"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 1
    assert "1 failed, 2 passed" in finished.stdout
    assert "FAILED floors.csv::cities-users_own:Mine" in finished.stdout


def test_the_plug_in_loads_under_pluggy_1_0_and_pytest_6(monkeypatch):
    def old_hookimpl(hookwrapper=False, optionalhook=False, tryfirst=False, trylast=False):
        return lambda function: function

    monkeypatch.setattr(pytest, "hookimpl", old_hookimpl)
    monkeypatch.delattr(pytest, "Parser")
    assert "pytest_addoption" in runpy.run_path(plugin.__file__)


def test_a_floor_that_only_a_script_can_run_judges_its_stored_cells(inline):
    run(toy_suite(noise=0.5), {"ours": Toy()}, seeds=2)
    assert call("floors", "write", "floors.csv") == 0
    assert call("floors", "check", "floors.csv") == 0
    assert call("floors", "check", "floors.csv", "--out", "elsewhere") == 1
    run(toy_suite(noise=0.5), {"ours": Toy(jitter=9.0)}, seeds=2)
    assert call("floors", "check", "floors.csv") == 1


def test_writing_floors_replaces_no_other_file(project):
    before = Path("a.csv").read_bytes()
    assert call("floors", "write", "a.csv") == 2
    assert Path("a.csv").read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        "suite,method,measured,margin\ncorel,tca,80.5,1\n",
        "\ufeffSuite; method; measured; margin;\r\n;;;;\r\ncorel; tca; 80.5; 1;\r\n",
        'suite\tmethod\tmeasured\tmargin\tseeds\n"corel"\ttca\t80.50\t1.0\t\n\n',
    ],
)
def test_a_floors_file_is_read_as_a_spreadsheet_saves_it(tmp_path, text):
    (tmp_path / "floors.csv").write_bytes(text.encode())
    (floor,) = read_floors(tmp_path / "floors.csv")
    assert (floor.suite, floor.method, floor.lowest, floor.seeds) == ("corel", "tca", 79.5, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("suite,method,measured\ncorel,tca,80\n", "floor 1 has no margin"),
        ("suite,method,measured,margn\ncorel,tca,80,1\n", "Did you mean 'margin'"),
        ("suite;method;measured;margin\ncorel;tca;80,5;1\n", "such as 81.5, not '80,5'"),
        ("suite,method,measured,margin\ncorel,tca,nan,1\n", "in percent"),
        ("suite,method,measured,margin,format\ncorel,tca,80,1,2\n", "later viewshift"),
        ("suite,method,measured,margin\n", "holds no floor"),
    ],
)
def test_a_bad_floors_file_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "floors.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_floors(tmp_path / "floors.csv")
