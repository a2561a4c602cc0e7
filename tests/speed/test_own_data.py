"""`fit` with its default method on tables that are wide, or that have many categories."""

import json
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from tests.user_files import orders, save
from viewshift.algorithms import Auto
from viewshift.datasets.tables.inputs import read_inputs
from viewshift.datasets.tables.options import ColumnSpec
from viewshift.predictor.fitting import fit_predictor

pytestmark = pytest.mark.speed

# The first was measured at 3.9, and has room for a busy machine.
MOST_TIMES_READ_CSV, MOST_TIMES_TREES, MOST_GIGABYTES = 5, 3, 1.5

# A process of its own, since a peak cannot be reset.
MEASURED = """
import atexit, json, resource, sys, time
from viewshift.cli import main

@atexit.register
def report():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([time.process_time(), peak / (1e9 if sys.platform == "darwin" else 1e6)]))

main(sys.argv[1:])
"""


def seconds_of(work):
    with threadpool_limits(1):
        started = time.process_time()
        work()
        return time.process_time() - started


def genes(seed):
    centres, labels = 0.15 * np.random.default_rng(0).normal(size=(3, 8000)), np.arange(200) % 3
    values = centres[labels] + np.random.default_rng(seed).normal(0.3 * seed, size=(200, 8000))
    return pd.DataFrame(values.round(4)).add_prefix("g").assign(label=labels)


def test_fit_on_200_rows_of_8000_columns(tmp_path, record_property):
    files = [save(genes(seed), tmp_path / f"{seed}.csv") for seed in (1, 2)]
    pair = read_inputs(*files, ColumnSpec("label")).pair()
    X, X_target = pair.source.views["all"], pair.target.views["all"]
    works = {
        "read_csv": lambda: list(map(pd.read_csv, files)),
        "fit": lambda: fit_predictor(*files).save(tmp_path / "model"),
        "its reading": lambda: read_inputs(*files, ColumnSpec("label")).pair(),
        "its method": lambda: Auto().fit(X, pair.source.labels, X_target=X_target),
    }
    unit, *seconds = np.min([list(map(seconds_of, works.values())) for _ in range(2)], axis=0)
    times = dict(zip(list(works)[1:], np.divide(seconds, unit), strict=True))
    shares = ", ".join(f"{name} {ratio:.1f}" for name, ratio in times.items())
    record_property("figure", f"in times read_csv ({unit:.2f} s): {shares}")
    assert times["fit"] < MOST_TIMES_READ_CSV, shares


def test_fit_and_predict_on_50_000_rows_with_a_category_of_1000_values(
    current, tmp_path, record_property
):
    source, target = orders(50_000, [1000], seed=0), orders(50_000, [1000], seed=1)
    files = save(source, tmp_path / "source.csv"), save(target, tmp_path / "target.csv")
    model, output = tmp_path / "model", tmp_path / "labelled.csv"
    fit = json.loads(current.script(MEASURED, "fit", *files, "--model", model).stdout)
    predict = json.loads(
        current.script(MEASURED, "predict", model, files[1], "--output", output).stdout
    )

    encoder = make_column_transformer((OneHotEncoder(), ["shop0"]), remainder="passthrough")
    X = encoder.fit_transform(source.drop(columns="label"))
    # Trees are grown one by one, so 20 take a tenth of the time of 200.
    trees = ExtraTreesClassifier(20, random_state=0)
    unit = 10 * seconds_of(lambda: trees.fit(X, source["label"]))
    accuracy = (pd.read_csv(output)["prediction"] == target["label"]).mean()
    record_property(
        "figure",
        f"fit {fit[0] / unit:.2f} times 200 extra trees ({unit:.0f} s), {fit[1]:.2f} GB; "
        f"predict {predict[0]:.0f} s, {predict[1]:.2f} GB; accuracy {accuracy:.1%}",
    )
    assert fit[0] < MOST_TIMES_TREES * unit
    assert max(fit[1], predict[1]) < MOST_GIGABYTES
    assert accuracy > trees.score(encoder.transform(target), target["label"])
