"""The suites' tasks, as the two tables that a user would hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewshift.benchmarks.suites.draws import draw_rows
from viewshift.benchmarks.suites.suite import Suite, derive_seed
from viewshift.errors import InputError, nearest_match
from viewshift.numerics.matrices import dense
from viewshift.tasks import Domain
from viewshift.types import Floats, Labels

LABEL = "label"
CONDITIONS: dict[str, dict[str, float]] = {
    "plain": {},
    "label_shift": {"label_shift": 0.1},
    "target_classes": {"target_classes": 0.5},
}


@dataclass(frozen=True)
class Case:
    """One task of a suite, under one condition and seed."""

    suite: Suite
    task: str
    condition: str
    seed: int


@dataclass(frozen=True)
class RawRows:
    """A domain's unscaled, dense views and its labels."""

    views: dict[str, Floats]
    labels: Labels

    def columns(self) -> dict[str, list[str]]:
        """Each view's column names in `frame`."""
        return {
            name: [f"{name}_{position}" for position in range(view.shape[1])]
            for name, view in self.views.items()
        }

    def frame(self) -> pd.DataFrame:
        """The views side by side, without the labels."""
        names = [name for columns in self.columns().values() for name in columns]
        return pd.DataFrame(np.hstack(list(self.views.values())), columns=names)


def list_cases(
    suites: Sequence[Suite], conditions: Sequence[str], seeds: Sequence[int], n_tasks: int
) -> Iterator[Case]:
    """Seed by seed. Each seed takes the next tasks of a fixed shuffle, so more seeds see more."""
    for name in conditions:
        if name not in CONDITIONS:
            raise InputError(f"There is no condition {name!r}. {nearest_match(name, CONDITIONS)}")
    for seed in seeds:
        for suite in suites:
            rng = np.random.default_rng(derive_seed("yardstick", suite.info.name, 0))
            tasks = np.roll(rng.permutation(suite.info.tasks), -seed * n_tasks)[:n_tasks]
            for task in tasks.tolist():
                yield from (Case(suite, task, condition, seed) for condition in conditions)


def draw_case(case: Case, max_rows: int, max_columns: int) -> tuple[RawRows, RawRows]:
    """The source and the target. A wider view keeps the columns that are least often zero."""
    suite = case.suite.with_options(CONDITIONS[case.condition])
    task, rng = suite.draw_unscaled(case.task, case.seed), np.random.default_rng(case.seed)
    task = draw_rows(task, rng, max_rows, max_rows)
    source, target = task.source, task.target
    kept = {}
    for name in source.views:
        counts = sum((domain.views[name] != 0).sum(axis=0) for domain in (source, target))
        kept[name] = np.sort(np.argsort(-np.ravel(counts), kind="stable")[:max_columns])

    def raw(domain: Domain) -> RawRows:
        views = {name: dense(view[:, kept[name]]) for name, view in domain.views.items()}
        return RawRows(views, np.array([f"class {label}" for label in np.asarray(domain.labels)]))

    return raw(source), raw(target)
