"""A remembered plan is the plan, and whatever could change it makes it forgotten."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.benchmarks.toy import TOY, toy_suite
from viewshift.benchmarks import run
from viewshift.benchmarks.planning import provenance
from viewshift.benchmarks.running import runner as plans
from viewshift.benchmarks.suites.suite import Suite

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def planner(monkeypatch):
    """The toy suite gets a suite hash, as if it were built in, and viewshift is one small file."""
    Path("code.py").write_text("x = 1")
    monkeypatch.setattr(Suite, "edition", "first")
    monkeypatch.setattr(provenance, "_package_files", lambda: [Path("code.py")])
    monkeypatch.setattr(plans, "plan", planner := Mock(wraps=plans.plan))
    return planner


def sweep(suite=None, methods="source-nn,tca", **options):
    return run(suite or toy_suite(), methods, **{"seeds": 2, "tasks": "a->b", **options})


def test_the_same_request_gives_the_same_cells_without_planning(planner):
    first, second = sweep(), sweep()
    assert (first.n_computed, second.n_computed, planner.call_count) == (4, 0, 1)
    assert second.cells.equals(first.cells)


@pytest.mark.parametrize(
    ("change", "n_computed"),
    [
        ({"set": "tca.n_components=2"}, 2),
        ({"set": "toy.rows=20"}, 4),
        ({"seeds": 3}, 2),
        ({"suite": toy_suite(noise=1.0)}, 4),
        ({"suite": toy_suite(version="v2")}, 4),
    ],
)
def test_other_settings_or_data_are_computed(planner, change, n_computed):
    sweep()
    assert sweep(**change).n_computed == n_computed
    assert sweep().n_computed == 0


def test_an_edit_to_a_method_computes_its_cells_again(planner, monkeypatch):
    def edited(module):
        return code(module) + "edited" * (module == "viewshift.baselines.tca")

    sweep()
    code = provenance._code
    Path("code.py").write_text("x = 2")
    with monkeypatch.context() as patch:
        patch.setattr(provenance, "_code", edited)
        assert sweep().n_computed == 2
    provenance.reread_sources()


def test_every_source_and_table_of_the_package_counts():
    names = {f"{path.parent.name}/{path.name}" for path in provenance._package_files()}
    assert {"baselines/tca.py", "numerics/matrices.py", "running/execution.py"} <= names
    assert {Path(name).suffix for name in names} >= {".py", ".pyi", ".toml"}
    assert not any(name.endswith(".pyc") for name in names)


def test_another_library_version_or_suite_hash_is_planned_again(planner, monkeypatch):
    sweep()
    monkeypatch.setattr(plans, "environment", lambda: {"numpy": "99"})
    sweep()
    monkeypatch.setattr(Suite, "edition", "second")
    sweep()
    assert planner.call_count == 3


def test_a_user_s_method_and_a_suite_without_a_hash_are_always_planned(planner, monkeypatch):
    sweep(methods=TOY), sweep(methods=TOY)
    monkeypatch.setattr(Suite, "edition", "")
    sweep(), sweep()
    assert planner.call_count == 4


def test_a_cell_that_was_lost_or_failed_is_computed(planner):
    lost, failed, *_ = sweep().sweep.records
    Path(f"results/cells/{lost.cell.key}.json").unlink()
    assert sweep().n_computed == 1
    text = replace(failed, status="failed").to_json()
    Path(f"results/cells/{failed.cell.key}.json").write_text(text)
    assert sweep().n_computed == 1


@pytest.mark.parametrize("text", ["", "[]", '{"a": '])
def test_a_damaged_cache_is_passed_over(planner, text):
    sweep()
    Path("results", plans.PLANS_FILE).write_text(text)
    assert (len(sweep().cells), planner.call_count) == (4, 2)
