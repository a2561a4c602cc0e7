"""Reading back what MLflow holds of a results folder."""

import pytest

from viewshift.benchmarks.storage.mlflow_database import connect
from viewshift.benchmarks.storage.mlflow_experiment import all_runs
from viewshift.benchmarks.storage.mlflow_runs import table_name
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.storage.tracking import tracking_uri
from viewshift.benchmarks.suites.lookup import catalogue
from viewshift.reports.scores import summaries


def client_of(out, uri=None):
    return connect(uri or tracking_uri(out))


def runs_of(out, query="", uri=None):
    client = client_of(out, uri)
    return [run for found in client.search_experiments() for run in all_runs(client, found, query)]


def assert_mlflow_shows_the_tables(out, uri=None):
    """One summary for each table row, with its figures and its cells; every other cell marked."""
    store, runs = Store(out), runs_of(out, uri=uri)
    cells = [run.data.tags for run in runs if run.data.tags["kind"] == "cell"]
    assert sorted(tags["key"] for tags in cells) == sorted(r.cell.key for r in store.records())
    assert "RUNNING" not in {run.info.status for run in runs}

    rows = summaries(store.results(), catalogue())
    found = [run for run in runs if run.data.tags["kind"] == "summary"]
    by_name = {(run.data.tags["table"], run.info.run_name): run for run in found}
    assert len(found) == len(by_name) == len(rows)
    for row in rows:
        run = by_name[table_name(row.group_id), row.variant]
        metrics, score = run.data.metrics, row.means.get("accuracy")
        assert metrics.get("mean_accuracy") == pytest.approx(score and score.mean)
        assert metrics.get("stderr_accuracy") == pytest.approx(score and score.stderr)
        by_task = sorted(v for key, v in metrics.items() if key.startswith("task_mean/"))
        assert by_task == pytest.approx(sorted(score.mean for score in row.by_task.values()))
        beneath = {tags["key"] for tags in cells if tags["mlflow.parentRunId"] == run.info.run_id}
        assert beneath == set(row.keys)
    current = {tags["key"] for tags in cells if tags["current"] == "true"}
    assert current == set(store.results().cells["key"])
