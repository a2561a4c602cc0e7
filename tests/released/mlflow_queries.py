"""What a released folder's MLflow store must still answer."""

import json
from pathlib import Path

from tests.benchmarks.tracked import client_of, runs_of


def assert_queries_find_what_they_found(stored, out):
    """An MLflow of another schema keeps the old database whole, and its runs get new ids."""
    kept = [path.read_bytes() for path in out.glob("mlflow.schema-*.db")]
    assert kept in ([], [(stored / "results/mlflow.db").read_bytes()])
    for query, released in json.loads((stored / "queries.json").read_text()).items():
        found = [run.info.run_id for run in runs_of(out, query or "tags.kind = 'cell'")]
        assert len(found) == len(released), query
        assert kept or sorted(found) == sorted(released), query
    files = (stored / "results").glob("artifacts/*/artifacts/predictions.json")
    released = {path.parts[-3]: json.loads(path.read_text()) for path in files}
    for run in runs_of(out, "tags.kind = 'cell' and tags.status = 'ok'")[::10]:
        name = run.info.run_id
        assert run.info.artifact_uri == (out / f"artifacts/{name}/artifacts").as_uri()
        file = client_of(out).download_artifacts(name, "predictions.json", out.parent)
        assert json.loads(Path(file).read_text()) in (
            released.values() if kept else [released[name]]
        )
