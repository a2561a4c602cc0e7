import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests.benchmarks.toy import TOY, cells_of, toy_batches, toy_suite
from viewshift.arguments import parse_overrides
from viewshift.benchmarks.planning import provenance
from viewshift.benchmarks.planning.batches import study_workloads
from viewshift.benchmarks.planning.request import Request
from viewshift.benchmarks.planning.studies import STUDIES
from viewshift.benchmarks.suites import SUITES
from viewshift.benchmarks.suites.target_rows import lose_views
from viewshift.catalogue import Origin, Setting
from viewshift.catalogue.methods import BUILT_IN
from viewshift.catalogue.registry import build_estimator, expand_methods, known_methods
from viewshift.errors import InputError
from viewshift.parameters import check_parameters


def keys(batches):
    return {cell.key for cell in cells_of(batches)}


def test_keys_do_not_depend_on_method_order_or_on_the_other_cells():
    both = keys(toy_batches(methods=("source-nn", TOY)))
    assert len(both) == 8
    assert both == keys(toy_batches(methods=(TOY, "source-nn")))
    assert keys(toy_batches(methods=(TOY,), tasks=("b->*",), seeds=1)) < both


@pytest.mark.parametrize(
    "change",
    [
        {"suite": toy_suite(noise=1.0)},
        {"overrides": {TOY: {"jitter": 2}}},
        {"overrides": {"toy": {"rows": 20}}},
        {"selection": "circular"},
    ],
)
def test_keys_change_with_data_parameters_and_selection(change):
    assert not keys(toy_batches(methods=(TOY,))) & keys(toy_batches(methods=(TOY,), **change))


def test_keys_cover_the_share_of_target_labels(monkeypatch):
    before = keys(toy_batches(methods=("target-only",)))
    larger = replace(BUILT_IN["target-only"], target_label_share=0.2)
    monkeypatch.setitem(known_methods(), "target-only", larger)
    assert not before & keys(toy_batches(methods=("target-only",)))


def test_keys_cover_the_code_of_a_lambda_that_a_suite_fixes():
    def with_fixed(function):
        suite, fixed = toy_suite(), Setting(TOY, "once", function, Origin.UNTUNED)
        suite = replace(suite, info=replace(suite.info, settings=(fixed,)))
        return cells_of(toy_batches(suite, (TOY,)))[0]

    first, same, other = map(with_fixed, [lambda x: x + 1, lambda x: x + 1, lambda x: x + 2])
    assert first.key == same.key != other.key
    assert pickle.loads(pickle.dumps(other)).estimator().once(1) == 3


def test_keys_cover_the_code_that_scores(monkeypatch):
    before, read = keys(toy_batches()), provenance._source
    edits = {"viewshift.benchmarks.running.execution": b"\nMAX_CURVE_POINTS = 5"}
    monkeypatch.setattr(provenance, "_source", lambda name: read(name) + edits.get(name, b""))
    assert not before & keys(toy_batches())


def test_setting_a_default_makes_no_new_variant():
    same = toy_batches(methods=(TOY,), overrides={TOY: {"jitter": 0.1}})
    assert keys(same) == keys(toy_batches(methods=(TOY,)))
    changed = toy_batches(overrides={"toy": {"rows": 20}}, selection="oracle")
    assert changed[0].cells[0].variant == "source-nn [rows=20, select=oracle]"


def test_a_deterministic_method_runs_once_where_a_seed_draws_nothing():
    cells = cells_of(toy_batches(toy_suite(seed_draws=None), ("source-nn", TOY), tasks=("a->b",)))
    assert [(c.method, c.seed, c.once) for c in cells] == [
        ("source-nn", 0, True),
        (TOY, 0, False),
        (TOY, 1, False),
    ]
    assert cells[1].draw == cells[2].draw
    assert cells[1].params["random_state"] != cells[2].params["random_state"]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"methods": ("tcaa",)}, "Did you mean 'tca'"),
        ({"methods": ("no.such:Class",)}, "cannot be loaded"),
        ({"methods": ("pathlib:Path",)}, "is no estimator"),
        ({"tasks": ("a->c",)}, "No task matches 'a->c'"),
        ({"selection": "circle"}, "Did you mean 'circular'"),
        ({"device": "cuda:99"}, "no device 'cuda:99'"),
        ({"overrides": {"dlrc": {"n_layers": 1}}}, "not part of this run"),
        ({"overrides": {"toy": {"row": 1}}}, "Did you mean 'rows'"),
        ({"methods": (TOY,), "overrides": {TOY: {"jiter": 1}}}, "Did you mean 'jitter'"),
        ({"methods": (TOY,), "overrides": {TOY: {"random_state": 1}}}, "set by --seeds"),
        ({"methods": ("source-linear",), "overrides": {"source-linear": {"cost": -1}}}, "'cost'"),
        ({"suite": toy_suite(labelled=False), "selection": "oracle"}, "needs target labels"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(request_, message):
    with pytest.raises(InputError, match=message):
        toy_batches(**request_)


def test_assignments_are_read_as_people_type_them():
    typed = ["a.n=3", "a.rate = 1e-3", "a.on=TRUE", "a.k=rbf", "a.cap=none", "p.m:C.w=(8, 4)"]
    assert parse_overrides(typed) == {
        "a": {"n": 3, "rate": 0.001, "on": True, "k": "rbf", "cap": None},
        "p.m:C": {"w": (8, 4)},
    }
    with pytest.raises(InputError, match="takes the form"):
        parse_overrides(["n_layers=3"])


@pytest.mark.parametrize("views_lost", [1, 2])
def test_lost_views_are_counted_exactly_and_nested(views_lost):
    target = toy_suite().draw("a->b", 0).target

    def lost(share):
        views = lose_views(target, np.random.default_rng(0), share, views_lost).views
        return np.column_stack([np.isnan(view).all(axis=1) for view in views.values()])

    assert sorted(lost(0.3).sum(axis=1)) == [0] * 28 + [views_lost] * 12
    assert (lost(0.3) <= lost(0.6)).all()
    assert lost(0.9).any(axis=0).all()


def test_a_study_asked_for_by_name_runs_every_seed():
    def seeds(study):
        return {grid.seeds for grid in study_workloads(study, Request(seeds=3))}

    assert seeds("selection") == seeds("ablation") == {3}


@pytest.mark.parametrize("study", STUDIES)
def test_studies_name_real_tasks_and_valid_parameters(study):
    for grid in study_workloads(study, Request()):
        assert set(grid.tasks) <= set(grid.suite.info.tasks)
        for variant in grid.variants:
            check_parameters(build_estimator(variant.method).set_params(**variant.changes))


@pytest.mark.parametrize(
    ("suite", "methods"),
    [
        ("office-caltech", "sgf ltsl gfk tjm dasa tca msda guma dlrc"),
        ("usps-mnist", "tsc tca gfk tjm dlrc"),
        ("msrc-voc", "tsc tca gfk tjm dlrc"),
        ("reuters", "tca mtrick gtl gfk arrls dlrc"),
        ("corel", "fine-tune dismute imt car mvt-dae"),
        ("urban-cities", "floral consensus-svm mvt-dae persistence"),
        ("urban", "floral consensus-svm mvt-dae persistence"),
        ("urban-nearby", "floral consensus-svm mvt-dae persistence"),
    ],
)
def test_the_paper_group_holds_the_whole_table(suite, methods):
    found = {method.name for method in expand_methods(["paper"], SUITES[suite].info)}
    assert set(methods.split()) <= found


def test_suite_settings_name_real_parameters():
    for suite in SUITES.values():
        for setting in suite.info.settings:
            estimator = build_estimator(BUILT_IN[setting.method])
            assert setting.parameter in estimator.get_params()
