"""Released import paths whose code now lives elsewhere. Each still leads to the same objects."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# By released module: the modules that hold its names now.
MOVED = {
    "benchmarks.cell": ["benchmarks.planning.cell"],
    "benchmarks.cli.inspecting": [f"benchmarks.cli.{name}" for name in ("report", "verify", "ui")],
    "benchmarks.cli.own_data": [f"benchmarks.cli.{name}" for name in ("compare", "fit", "predict")],
    "benchmarks.cli.running": [f"benchmarks.cli.{name}" for name in ("run", "study", "reproduce")],
    "benchmarks.cluster": ["benchmarks.running.cluster"],
    "benchmarks.draws": ["benchmarks.suites.lost_views"],
    "benchmarks.execution": ["benchmarks.running.execution"],
    "benchmarks.latest": ["benchmarks.storage.current"],
    "benchmarks.lookup": ["benchmarks.suites.lookup"],
    "benchmarks.mlflow_runs": ["benchmarks.storage.mlflow_runs"],
    "benchmarks.provenance": ["benchmarks.planning.provenance"],
    "benchmarks.record": ["benchmarks.storage.record"],
    "benchmarks.request": ["benchmarks.planning.request"],
    "benchmarks.runner": ["benchmarks.running.runner"],
    "benchmarks.scoring": ["benchmarks.running.scoring"],
    "benchmarks.store": ["benchmarks.storage.store"],
    "benchmarks.studies": ["benchmarks.planning.studies"],
    "benchmarks.suite": ["benchmarks.suites.suite"],
    "benchmarks.tracking": ["benchmarks.storage.tracking", "benchmarks.storage.background_sync"],
    "benchmarks.user_recipe": ["benchmarks.suites.user_recipe"],
    "benchmarks.user_suite": ["benchmarks.suites.user_suite"],
    "benchmarks.verification": ["benchmarks.running.verification"],
    "benchmarks.workers": ["benchmarks.running.workers"],
    "datasets.user.scaling": ["benchmarks.suites.user_scaling"],
    "reports.figures.studies": ["reports.figures.study_figures"],
    "reports.studies": ["reports.study_cells"],
    "reports.tables.studies": ["reports.tables.study_tables"],
}
# By released module: the released names that have changed, and what they are now.
RENAMED = {
    "algorithms.auto.survey": {"leading_axes": "sketched_axes"},
    "benchmarks.planning": {"Grid": "Workload", "Batch": "CellBatch"},
    "benchmarks.planning.batches": {"Batch": "CellBatch"},
    "benchmarks.studies": {"Arm": "Treatment"},
    "datasets.user.schema": {"listed": "first_few"},
    "datasets.user.table": {"Table": "UserTable", "listed": "first_few"},
    "reports.arms": {"Cell": "ResultRow", "split_task": "sides_and_horizon"},
    "reports.claims.rules": {"Evidence": "ClaimEvidence"},
    "reports.studies": {"Sweep": "Series"},
}


def forwarded(module: str, *homes: str) -> Callable[[str], Any]:
    """A module's `__getattr__` that finds its released names in `homes`, or else in itself."""
    released = module.removeprefix("viewshift.")

    def find(name: str) -> Any:
        current = RENAMED.get(released, {}).get(name, name)
        for home in () if name.startswith("__") else homes or [released]:
            if current in (names := vars(import_module(f"viewshift.{home}"))):
                return names[current]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class MovedModules:
    """The import hook that makes each released module, when a program asks for it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        loader: Any = self
        return ModuleSpec(name, loader) if package == "viewshift" and inner in MOVED else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        homes = MOVED[module.__name__.removeprefix("viewshift.")]
        vars(module)["__getattr__"] = forwarded(module.__name__, *homes)


def keep_released_paths() -> None:
    sys.meta_path.append(MovedModules())
