from collections import defaultdict

import pytest

from tests.contract.methods import REGRESSORS
from viewshift.benchmarks import api
from viewshift.benchmarks.experiments.task_sample import spread_sample
from viewshift.benchmarks.planning.studies import STUDIES
from viewshift.benchmarks.suites import SUITES
from viewshift.catalogue import CONTROLS
from viewshift.cli import main
from viewshift.errors import InputError

TASK_COUNTS = {
    "office-caltech": 9,
    "usps-mnist": 2,
    "msrc-voc": 2,
    "reuters": 6,
    "corel": 6,
    "urban-cities": 72,
}
PANEL = (
    "dlrc", "mvt-dae", "auto", "tca", "dasa", "coral", "ot", "arrls", "meda", "spl", "dann",
    "importance", "kmm", "em-prior", "bbse", "self-training",
)  # fmt: skip
SAMPLED = {
    **dict.fromkeys(("urban-cities", "urban", "urban-nearby"), 8),
    **dict.fromkeys(("office31", "amazon-text", "newsgroups"), 2),
    "office-caltech-views": 4,
}
EVERYWHERE = ("mvt-dae", "dlrc", "tca", "gfk", "tjm", "msda", "fine-tune", "consensus-svm")


def tasks_by_method(grids):
    tasks = defaultdict(list)
    for grid in grids:
        for variant in grid.variants if not grid.suite.protocol else ():
            tasks[variant.name] += grid.tasks
    return {name: sorted(found) for name, found in tasks.items()}


@pytest.fixture
def planned(monkeypatch):
    """The workloads that `viewshift reproduce` would run with these arguments."""

    def of(*arguments):
        found = []

        def stop(grids, *_, **keywords):
            found.extend(grids)
            raise SystemExit

        monkeypatch.setattr(api, "run_workloads", stop)
        with pytest.raises(SystemExit):
            main(["reproduce", *arguments])
        return found

    return of


@pytest.mark.parametrize("flags", [(), ("--no-studies",), ("--published",)])
def test_reproduce_runs_every_method_on_the_papers_97_tasks(planned, flags):
    grids = [grid for grid in planned(*flags) if not grid.study]
    assert {grid.seeds for grid in grids} == {5}
    assert sum(TASK_COUNTS.values()) == 97
    for name, n_tasks in TASK_COUNTS.items():
        info = SUITES[name].info
        tasks = tasks_by_method(grid for grid in grids if grid.suite.info.name == name)
        assert len(info.tasks) == n_tasks
        for method in (*EVERYWHERE, *CONTROLS, *info.controls, *info.paper_methods):
            assert tasks[method] == sorted(info.tasks), (name, method)


def test_the_paper_s_cities_take_the_place_of_the_others_unless_those_are_named(planned):
    assert {grid.suite.info.name for grid in planned()} == set(TASK_COUNTS)
    published = planned("--published")
    assert set(SUITES) - {g.suite.info.name for g in published} == {"urban", "urban-nearby"}
    studies = {g.study for g in published if g.suite.info.name == "urban-cities"}
    assert studies == {"", "dictionary-size", "convergence"}
    for name in ("urban", "urban-nearby"):
        assert [(g.suite.info.name, len(g.tasks)) for g in planned(name)] == [(name, 72)]


def published(*suites, **flags):
    return api.reproduction(True, studies=False, suites=suites, **flags).workloads()


def test_the_multi_view_methods_are_published_where_views_go_missing():
    tasks = tasks_by_method(published("extrasensory"))
    assert tasks["mvt-dae"] == tasks["dismute"] == tasks["imt"] == tasks["car"] != []


@pytest.mark.parametrize("name", [n for n, s in SUITES.items() if s.info.label_kind == "numbers"])
def test_every_regressor_is_published_on_every_suite_of_numbers(name):
    tasks = sorted(SUITES[name].info.tasks)
    assert tasks_by_method(published(name)) == dict.fromkeys(REGRESSORS, tasks)


@pytest.mark.parametrize("name", [n for n, s in SUITES.items() if s.info.label_kind == "classes"])
def test_a_paper_s_methods_get_every_task_and_so_does_the_panel_on_small_suites(name):
    info, tasks = SUITES[name].info, tasks_by_method(published(name))
    for method in (*info.paper_methods, *CONTROLS) if info.paper_methods else ():
        assert tasks[method] == sorted(info.tasks)
    assert tasks["auto"] == sorted(spread_sample(info.tasks, SAMPLED.get(name, len(info.tasks))))
    drawn = [task for grid in published(name) if grid.is_sample for task in grid.tasks]
    assert sorted(drawn) == tasks["auto"] * (name in SAMPLED)
    for method in (*CONTROLS, *PANEL):
        assert tasks[method] in (tasks["auto"], sorted(info.tasks))


def test_every_study_is_run_and_only_selection_is_cut_down(planned):
    for flags in ((), ("--published",)):
        seeds = {(grid.study, grid.seeds) for grid in planned(*flags) if grid.study}
        assert seeds == {(name, 1 if name == "selection" else 5) for name in STUDIES}
    sizes = [(g.study, len(g.tasks)) for g in planned("--published")]
    assert [n for study, n in sizes if study == "selection"] == [1] * len(STUDIES["selection"])
    assert ("depth", 9) in sizes


def test_a_request_narrows_the_cells_and_adds_none():
    assert tasks_by_method(published("office-caltech", tasks="C->*", methods="sgf,meda,car")) == {
        "sgf": ["C->A", "C->D", "C->W"],
        "meda": ["C->A", "C->D", "C->W"],
    }


@pytest.mark.parametrize(
    ("asked", "message"),
    [({"methods": "car"}, "none of those methods"), ({"set": "tca.n_components=3"}, "no --set")],
)
def test_what_was_not_published_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        published("digits-offline", **asked)


def test_the_shipped_cells_are_those_of_the_shipped_experiment():
    planned = {
        (grid.suite.info.name, grid.study, task, variant.name)
        for grid in api.reproduction(True).workloads()
        for task in grid.tasks
        for variant in grid.variants
    }
    cells = api.load_results("published").cells
    assert set(cells[["suite", "study", "task", "method"]].itertuples(index=False)) == planned
    assert cells["release"].nunique() == 1
    assert "failed" not in set(cells["status"])
