"""Selection in a run: one budget, every trial kept, and the user's own choices left alone."""

import json

import pytest
from scipy.stats import loguniform

from viewshift import InputError, make_shifted_blobs
from viewshift.baselines import TCA
from viewshift.benchmarks import load_results, own_suite, run

pytestmark = pytest.mark.usefixtures("inline")


def tuned(methods, **options):
    X, y, X_target, y_target = make_shifted_blobs()
    suite = own_suite({"a": (X, y), "b": (X_target, y_target)}, name="blobs")
    found = run(suite, methods, tasks="a->b", seeds=1, **options)
    return {record.cell.variant: record for record in found.sweep.records}


def tried(record, name):
    return {trial["params"].get(name) for trial in record.trials}


def test_every_method_gets_the_budget_and_its_winner_is_fitted():
    records = tuned(["tca", "coral", "source-linear"], select="source-cv", trials=7)
    for variant, record in records.items():
        assert variant.endswith("[trials=7, select=source-cv]")
        (winner,) = [trial for trial in record.trials if trial["won"]]
        assert len(record.trials) == 7
        assert winner["score"] == max(trial["score"] for trial in record.trials)
        fitted = record.cell.params | record.fitted
        assert fitted.get("regularisation") == winner["params"].get("regularisation")
    stored = load_results().results.cells.set_index("variant")["trials"].map(json.loads)
    assert stored.to_dict() == {variant: record.trials for variant, record in records.items()}


def test_a_users_space_replaces_the_methods_own():
    space = {"regularisation": loguniform(200, 300)}
    (record,) = tuned("tca", trials=4, set={"tca.search_space": space}).values()
    assert tried(record, "n_components") == {None}
    assert sum(200 <= value <= 300 for value in tried(record, "regularisation")) == 3
    typed = "tca.search_space={'regularisation': {'loguniform': [200, 300]}}"
    (again,) = tuned("tca", trials=4, set=typed).values()
    assert again.cell.key == record.cell.key


@pytest.mark.parametrize(
    ("methods", "options", "value"),
    [
        ({"weak": TCA(regularisation=7.0)}, {}, 7.0),
        (TCA(regularisation=7.0), {}, 7.0),
        ("tca", {"set": {"tca.regularisation": 1.0}}, 1.0),
        ({"mine": TCA()}, {"grid": {"mine.regularisation": [1.0]}}, 1.0),
    ],
)
def test_what_the_user_fixed_stays_fixed_and_the_rest_is_searched(methods, options, value):
    (record,) = tuned(methods, trials=4, **options).values()
    assert (record.cell.params | record.fitted)["regularisation"] == value
    assert tried(record, "regularisation") == {None}
    assert len(tried(record, "n_components")) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "from 1 to"),
        ({"trials": 2, "set": {"tca.trials": 2.5}}, "whole number"),
        ({"set": {"tca.search_space": {"n_components": [1]}}}, "needs a rule"),
        ({"trials": 2, "set": {"tca.search_space": {"size": [1]}}}, "no parameter 'size'"),
    ],
)
def test_a_faulty_search_is_refused_before_any_fit(options, message):
    with pytest.raises(InputError, match=message):
        tuned("tca", **options)
