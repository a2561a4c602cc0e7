"""A user's method reuses cells only after one has been computed again and agrees."""

import logging
from itertools import count

import pytest

from tests.benchmarks.hidden_edits import EDITS, Project
from tests.benchmarks.inline import run_inline
from tests.benchmarks.toy import TOY, Toy, toy_suite
from viewshift.benchmarks import load_results, run
from viewshift.benchmarks.running.execution import run_cell


@pytest.fixture
def computed(inline, monkeypatch):
    """The cells that reach a worker."""
    cells = []
    run_inline(monkeypatch, lambda cell, task: cells.append(cell) or run_cell(cell, task))
    monkeypatch.setattr(logging.getLogger("viewshift"), "propagate", True)
    return cells


@pytest.fixture
def project(computed, monkeypatch, tmp_path):
    made = Project(tmp_path / "project")
    made.enter(monkeypatch)
    yield made
    made.forget_imports()


def toy_run(methods, **options):
    return run(toy_suite(noise=0.5), methods, **{"seeds": 2, **options})


def test_one_cell_of_each_variant_is_checked_and_none_of_a_built_in_method(computed):
    request = {"methods": [TOY, "source-nn"], "grid": {f"{TOY}.jitter": [0.2, 0.3]}}
    toy_run(**request)
    computed.clear()
    assert toy_run(**request).n_computed == 0
    assert sorted(cell.params["jitter"] for cell in computed) == [0.2, 0.3]


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_supersedes_the_cells_of_every_task_and_undoing_it_brings_them_back(project, edit):
    before = toy_run(project.method()).cells
    project.write(edit)
    after = toy_run(project.method(), tasks="a->b")
    assert after.n_computed == 2
    assert after.cells["accuracy"].max() < 0.2 < 0.8 < before["accuracy"].min()
    assert load_results().cells["key"].tolist() == after.cells["key"].tolist()
    assert load_results().left_out["cells"].sum() == 4
    project.write(None)
    again = toy_run(project.method())
    assert (again.n_computed, again.cells["key"].tolist()) == (0, before["key"].tolist())


@pytest.mark.parametrize("other", [{"tasks": "b->a"}, {"set": {"Mine.jitter": 0.2}}])
@pytest.mark.parametrize(("edit", "n_kept"), [(None, 2), ("json", 0)])
def test_new_cells_join_old_ones_only_if_those_still_hold(project, other, edit, n_kept):
    toy_run(project.method(), tasks="a->b")
    project.write(edit)
    added = toy_run(project.method(), **other).cells
    assert len(load_results().cells) == len(added) + n_kept


def test_a_method_that_has_changed_loses_its_cells_on_other_suites(project, caplog):
    toy_run(project.method())
    run("digits-offline", project.method(), tasks="MNIST*", seeds=1)
    project.write("json")
    toy_run(project.method())
    assert set(load_results().cells["suite"]) == {"toy"}
    assert "Mine has changed" in caplog.text
    assert "not repeatable" not in caplog.text


def test_a_check_that_fails_shows_no_old_score_and_loses_none(project):
    before = toy_run(project.method()).cells
    (project.folder / "settings.json").unlink()
    assert set(toy_run(project.method()).cells["status"]) == {"failed"}
    project.write(None)
    again = toy_run(project.method())
    assert (again.n_computed, again.cells["key"].tolist()) == (0, before["key"].tolist())


class Unseeded(Toy):
    seeds = count()

    def _fit(self, problem):
        self.random_state = next(self.seeds)
        super()._fit(problem)


def test_a_method_that_does_not_repeat_itself_reuses_nothing_and_is_told_why(computed, caplog):
    assert [toy_run(Unseeded(jitter=9.0)).n_computed for _ in range(2)] == [4, 4]
    assert "Unseeded is not repeatable" in caplog.text
