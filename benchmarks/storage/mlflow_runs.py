"""How a record looks as an MLflow run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from viewshift.benchmarks.planning.cell import as_json
from viewshift.benchmarks.storage.mlflow_artifacts import Uploader, recalls
from viewshift.benchmarks.storage.mlflow_sqlite import Point, SqliteClient
from viewshift.benchmarks.storage.record import FORMAT_VERSION, Record
from viewshift.hashing import short_hash

# Layout 1 had cells alone, and no tag to say so.
LAYOUT_VERSION = 2
KEY_TAG = "key"
STAMP_TAG = "stamp"
ARTIFACTS_TAG = "artifacts"
MISSING = "missing"
MAX_VALUE_LENGTH = 5000
RUN_STATUS = {"ok": "FINISHED", "failed": "FAILED", "skipped": "KILLED"}


def stamp(record: Record) -> str:
    """Changes when a cell that is tried again ends differently."""
    if record.status == "ok":
        return "ok"
    return f"{record.status}-{short_hash(record.reason)[:8]}"


def all_runs(client: Any, experiment: Any, filter_string: str = "") -> Iterator[Any]:
    if isinstance(client, SqliteClient):
        yield from client.active_runs(experiment.experiment_id)
        return
    token = None
    while True:
        page = client.search_runs([experiment.experiment_id], filter_string, page_token=token)
        yield from page
        if not (token := page.token):
            return


def runs_page(experiment_id: str, saved_view: str = "") -> str:
    """The UI's path to a saved view, or else to a suite's current cells, studies aside."""
    cells = {"searchFilter": "tags.study = 'none' and tags.current = 'true'"}
    view = {"viewStateShareKey": saved_view} if saved_view else cells
    # Without the workflow, the UI leads to traces.
    return f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning&{urlencode(view)}"


def log_record(
    client: Any,
    experiment_id: str,
    record: Record,
    marks: Mapping[str, str] | None = None,
    uploader: Uploader | None = None,
) -> tuple[str, bool]:
    """Log a run, with `marks` as further tags. Return its id, and whether it has its artifacts.

    The run stays RUNNING until the last call, which is how a half-logged one is known.
    """
    cell, ended = record.cell, int(1000 * record.finished)
    seconds = sum(record.metrics.get(name, 0) for name in ("fit_seconds", "predict_seconds"))
    tags = {**_tags(record), **(marks or {})}
    run = client.create_run(experiment_id, ended - int(1000 * seconds), tags, cell.name)
    has_artifacts = (uploader or Uploader(client)).upload(run, record)
    values = record.metrics | under_prefix("recall", recalls(record))
    metrics = [Point(name, value, ended) for name, value in values.items()]
    metrics += [
        Point(f"curve/{_as_key(name)}", value, ended, int(step or 0))
        for name, values in record.curve.items()
        for step, value in zip(record.curve["step"], values, strict=True)
        if name != "step" and value is not None
    ]
    params = {"method": cell.method, "variant": cell.variant, "task": cell.task, "seed": cell.seed}
    params = cell.params | {f"fitted.{name}": v for name, v in record.fitted.items()} | params
    texts = {_as_key(name): str(value)[:MAX_VALUE_LENGTH] for name, value in params.items()}
    lacks = {} if has_artifacts else {ARTIFACTS_TAG: MISSING}
    log_values(client, run.info.run_id, metrics, texts, lacks)
    client.set_terminated(run.info.run_id, RUN_STATUS[record.status], ended)
    return run.info.run_id, has_artifacts


def log_values(
    client: Any,
    run_id: str,
    metrics: Sequence[Point],
    params: Mapping[str, str],
    tags: Mapping[str, str],
) -> None:
    if isinstance(client, SqliteClient):
        client.log_values(run_id, metrics, params, tags)
        return
    from mlflow.entities import Metric, Param, RunTag

    client.log_batch(
        run_id,
        metrics=[Metric(*point) for point in metrics],
        params=[Param(*param) for param in params.items()],
        tags=[RunTag(*tag) for tag in tags.items()],
    )


def under_prefix(prefix: str, values: Mapping[str, float]) -> dict[str, float]:
    """The values under distinct keys that MLflow accepts, whatever their names hold."""
    keyed: dict[str, float] = {}
    for name, value in values.items():
        key = f"{prefix}/" + re.sub(r"[^\w.-]+|^\.|^$", "_", name.replace("->", "_to_"))[:200]
        while key in keyed:
            key += "_"
        keyed[key] = value
    return keyed


def _tags(record: Record) -> dict[str, str]:
    cell = record.cell
    tags = {
        KEY_TAG: cell.key,
        STAMP_TAG: stamp(record),
        "format": str(FORMAT_VERSION),
        "suite": cell.suite,
        "task": cell.task,
        "method": cell.method,
        "seed": str(cell.seed),
        "study": cell.study or "none",
        "selection": cell.selection or "none",
        "status": record.status,
        "mlflow.note.content": record.reason,
        "code_version": f"{record.environment['viewshift']}+{cell.code}",
        "data_hash": cell.draw,
        "data_note": cell.data_note,
        "packages": as_json(record.environment),
    }
    return {name: value[:MAX_VALUE_LENGTH] for name, value in tags.items() if value}


def _as_key(name: str) -> str:
    return re.sub(r"[^\w.]+", "_", name)
