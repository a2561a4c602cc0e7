"""The MLflow runs that cells are nested under: one for each table row, and one for the rest.

They share no metric, parameter or tag with the cells of layout 1, so no query for those finds them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from viewshift.benchmarks.planning.cell import as_json
from viewshift.benchmarks.storage.mlflow_runs import LAYOUT_VERSION, under_prefix
from viewshift.benchmarks.storage.record import Record
from viewshift.hashing import short_hash
from viewshift.reports.comparable import Arena
from viewshift.reports.scores import Summary

PARENT_TAG = "mlflow.parentRunId"
ID_TAG = "summary.id"
SUMMARY_STAMP_TAG = "summary.stamp"
OWNER_TAG = "summary.folder"
SUPERSEDED = "superseded"
ACCURACY, LABEL_FREE = "mean_accuracy", "mean_label_free_score"
# A saved view must fit in a tag.
MAX_TASK_COLUMNS, MAX_COLUMN_NAME = 12, 80


@dataclass(frozen=True)
class ParentRun:
    table: str
    name: str
    method: str = ""
    metrics: dict[str, float] = field(default_factory=dict)
    keys: tuple[str, ...] = ()
    """The cells beneath it."""

    @cached_property
    def identity(self) -> str:
        return "summary-" + short_hash(as_json([self.table, self.name, self.method]))

    @cached_property
    def stamp(self) -> str:
        return short_hash(as_json(self.metrics))

    def tags(self, owner: str) -> dict[str, str]:
        kind = "summary" if self.method else SUPERSEDED
        own = {ID_TAG: self.identity, OWNER_TAG: owner, "kind": kind}
        row = {"summary.method": self.method, "summary.variant": self.name} if self.method else {}
        return self._standing() | own | row

    def cell_tags(self, run_id: str) -> dict[str, str]:
        """The marks of the cells beneath it."""
        return self._standing() | {"kind": "cell", PARENT_TAG: run_id}

    def _standing(self) -> dict[str, str]:
        current = "true" if self.method else "false"
        return {"layout": str(LAYOUT_VERSION), "table": self.table, "current": current}


def table_name(arena: Arena) -> str:
    name = f"{arena.name}, {arena.study} study" if arena.study else arena.name
    # MLflow's filters cannot hold these.
    return name.translate(str.maketrans("'\"\\", "```"))


def expected_parent(record: Record) -> ParentRun:
    """Where a cell that has just finished waits, until the store says which cells are current."""
    return ParentRun(table_name(record.lineage.arena), record.cell.variant, record.cell.method)


def parent_runs(rows: Sequence[Summary], records: Iterable[Record]) -> list[ParentRun]:
    """Those of one suite. Each record stands under exactly one."""
    parents = [_summary_run(row) for row in rows]
    current = {key for parent in parents for key in parent.keys}
    if others := tuple(r.cell.key for r in records if r.cell.key not in current):
        parents.append(ParentRun(SUPERSEDED, "Superseded cells", keys=others))
    return parents


def view_key(table: str) -> str:
    return f"viewshift-{short_hash(table)}"


def saved_views(parents: Iterable[ParentRun]) -> dict[str, str]:
    """The experiment's tags that make MLflow's UI show each table, as its Share button would."""
    views = {}
    for name, table in _by_table(parent for parent in parents if parent.method).items():
        metrics = list(dict.fromkeys(key for parent in table for key in parent.metrics))
        tasks = [key for key in metrics if key.startswith("task_mean/")][:MAX_TASK_COLUMNS]
        overall = [key for key in metrics if "/" not in key and "balanced" not in key]
        columns = [f"metrics.`{key}`" for key in overall + tasks if len(key) < MAX_COLUMN_NAME]
        view = {
            "searchFilter": f"tags.kind = 'summary' and tags.table = '{name}'",
            "orderByKey": f"metrics.`{_sorting_metric(table)}`",
            "orderByAsc": False,
            "selectedColumns": columns,
            "columnOrder": columns,
            "columnWidths": {column: 8 * len(column) - 50 for column in columns},
            "runsHiddenMode": "SHOW_ALL",
            "chartsSearchFilter": "mean_",
        }
        views[f"mlflow.sharedViewState.{view_key(name)}"] = as_json(view)
    return views


def _summary_run(row: Summary) -> ParentRun:
    metrics: dict[str, float] = {}
    for name, score in row.means.items():
        metrics[f"mean_{name}"] = score.mean
        if score.stderr is not None:
            metrics |= {f"stderr_{name}": score.stderr, "n_seeds": len(score.seeds)}
    metrics |= under_prefix("task_mean", {task: score.mean for task, score in row.by_task.items()})
    errors = {task: s.stderr for task, s in row.by_task.items() if s.stderr is not None}
    metrics |= under_prefix("task_stderr", errors)
    return ParentRun(table_name(row.arena), row.variant, row.method, metrics, row.keys)


def _by_table(parents: Iterable[ParentRun]) -> dict[str, list[ParentRun]]:
    tables = defaultdict(list)
    for parent in parents:
        tables[parent.table].append(parent)
    return tables


def _sorting_metric(table: Iterable[ParentRun]) -> str:
    present = {key for parent in table for key in parent.metrics}
    return LABEL_FREE if LABEL_FREE in present and ACCURACY not in present else ACCURACY
