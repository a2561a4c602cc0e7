from collections import defaultdict

import pytest

from viewshift.benchmarks import api
from viewshift.benchmarks.planning.batches import study_grids
from viewshift.benchmarks.planning.publication import (
    LEAN_PANEL,
    only_methods,
    published_grids,
    published_studies,
    published_tasks,
    sampled_tasks,
)
from viewshift.benchmarks.planning.request import Options, Request
from viewshift.benchmarks.suites import SUITES
from viewshift.catalogue import CONTROLS
from viewshift.errors import InputError


def tasks_by_method(grids):
    tasks = defaultdict(list)
    for grid in grids:
        for variant in grid.variants if not grid.suite.protocol else ():
            tasks[variant.name] += grid.tasks
    return {name: sorted(found) for name, found in tasks.items()}


@pytest.mark.parametrize("name", SUITES)
def test_a_paper_s_methods_get_every_task_and_the_panel_one_sample(name):
    info = SUITES[name].info
    tasks = tasks_by_method(published_grids([SUITES[name]], Request()))
    for method in (*info.paper_methods, *CONTROLS) if info.paper_methods else ():
        assert tasks[method] == sorted(published_tasks(info))
    for method in (*CONTROLS, *LEAN_PANEL):
        assert tasks[method] in (sorted(sampled_tasks(info)), sorted(published_tasks(info)))


def test_only_the_selection_study_is_sampled():
    depth, selection = (study_grids(name, Request()) for name in ("depth", "selection"))
    assert list(published_studies(depth)) == depth
    for grid in published_studies(selection):
        assert len(grid.tasks) == 1
        assert grid.tasks[0] in sampled_tasks(grid.suite.info)


def test_a_request_narrows_the_cells_and_adds_none():
    grids = published_grids([SUITES["office-caltech"]], Request(tasks=("C->*",)))
    assert tasks_by_method(only_methods(grids, ["sgf", "meda", "car"])) == {
        "sgf": ["C->A", "C->D", "C->W"],
        "meda": ["C->W"],
    }


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (Request(("car",)), "hold none of those methods"),
        (Request(("tca",), overrides={"tca": {"n_components": 3}}), "takes no --set"),
    ],
)
def test_what_was_not_published_is_refused(asked, message, tmp_path):
    with pytest.raises(InputError, match=message):
        api.repeat_published("digits-offline", asked, Options(tmp_path))
