"""The results table regrouped for reading: a suite's variants, each with its cells by task."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from viewshift.catalogue import CONTROLS, Catalogue, Fidelity, MethodInfo, SuiteInfo
from viewshift.reports.comparable import Arena
from viewshift.reports.results import Results, arenas_of

_HORIZON = re.compile(r"@(\d+)h$")


@dataclass(frozen=True, eq=False)
class ResultRow:
    """The columns of one results row that reports read."""

    suite: str
    study: str
    variant: str
    task: str
    seed: int
    method: str
    selection: str
    setting: str
    params: str
    status: str
    reason: str
    once: int
    accuracy: float
    balanced_accuracy: float
    label_free_score: float
    data_note: str
    draw: str
    outcomes: str
    curve: str
    key: str = ""
    protocol: str = ""
    scaling: str = ""
    code: str = ""
    shape: str = ""


@dataclass(frozen=True, eq=False)
class Arm:
    """One variant of a method, on one suite and in one study."""

    method: MethodInfo
    by_task: Mapping[str, Sequence[ResultRow]]

    @cached_property
    def first(self) -> ResultRow:
        return next(iter(self.by_task.values()))[0]

    @cached_property
    def setting(self) -> dict[str, Any]:
        """What was changed about the method. The suite's own options belong to the table."""
        changed, own = (json.loads(s or "{}") for s in (self.first.setting, self.first.params))
        return {name: v for name, v in changed.items() if name in own or name not in self._options}

    @cached_property
    def _options(self) -> dict[str, Any]:
        return dict(json.loads(self.first.protocol or "{}"))

    @cached_property
    def variant(self) -> str:
        """The cells' variant, without the suite's options."""
        variant = self.first.variant
        for option, value in self._options.items():
            if option not in self.setting:
                said = re.escape(f"{option}={value}")
                variant = re.sub(rf" \[{said}\]$|(?<=\[){said}, |, {said}(?=[,\]])", "", variant)
        return variant

    @property
    def name(self) -> str:
        """The method's name, or the alias that the user gave it."""
        return self.variant if self.is_default else self.variant.partition(" [")[0]

    @property
    def label(self) -> str:
        if self.name != self.method.name:
            return self.variant
        return self.method.title + self.variant.removeprefix(self.name)

    @property
    def is_default(self) -> bool:
        return not self.setting and not self.first.selection

    @property
    def label_share(self) -> float:
        """The share of the target's labels that it is given, and that its rivals are not."""
        return 0.0 if self._options.get("target_labels") else self.method.target_label_share

    @property
    def is_ranked(self) -> bool:
        """Whatever saw more target labels than its rivals is shown, but competes with nothing."""
        return not self.label_share and self.first.selection != "oracle"

    def cells(self, tasks: Iterable[str]) -> list[ResultRow]:
        return [cell for task in tasks for cell in self.by_task.get(task, ())]

    def finished(self, task: str) -> dict[int, ResultRow]:
        """By seed."""
        return self._finished.get(task, {})

    @cached_property
    def _finished(self) -> dict[str, dict[int, ResultRow]]:
        return {
            task: {cell.seed: cell for cell in cells if cell.status == "ok"}
            for task, cells in self.by_task.items()
        }

    def curves(self, task: str) -> list[dict[str, list[float | None]]]:
        return [json.loads(cell.curve) for cell in self.finished(task).values() if cell.curve]


@dataclass(frozen=True, eq=False)
class Grid:
    """The arms of one table: one suite under one protocol, in one study or in none."""

    suite: SuiteInfo
    study: str
    arms: Sequence[Arm]
    built_in: bool
    protocol: str = "{}"
    release: str = ""
    left_out: Sequence[tuple[str, str, int]] = ()
    """The stored cells that are superseded: their variant, the cause, and how many."""

    @property
    def arena(self) -> Arena:
        return Arena(self.suite.name, self.study, self.protocol, self.release)

    @cached_property
    def tasks(self) -> list[str]:
        return self.tasks_of(self.arms)

    @property
    def n_possible_tasks(self) -> int:
        """How many tasks a whole run has. An option such as sources=rest brings its own."""
        listed = set(self.suite.tasks)
        return len(self.tasks) if listed.isdisjoint(self.tasks) else len(listed.union(self.tasks))

    def tasks_of(self, arms: Iterable[Arm]) -> list[str]:
        """Those that any of these arms was run on, in the suite's order."""
        present = {task for arm in arms for task in arm.by_task}
        known = [task for task in self.suite.tasks if task in present]
        return known + sorted(present.difference(known))

    def find(self, method: str, setting: Mapping[str, Any], selection: str = "") -> Arm | None:
        wanted = (method, setting, selection)
        matches = (a for a in self.arms if (a.method.name, a.setting, a.first.selection) == wanted)
        return min(matches, key=lambda arm: arm.name != method, default=None)

    def defaults(self, methods: Iterable[str]) -> list[Arm]:
        return [arm for method in dict.fromkeys(methods) if (arm := self.find(method, {}))]

    def sweep(self, method: str, parameter: str) -> dict[Any, Arm]:
        """The arms that change this parameter alone, by its rising value."""
        arms = [a for a in self.arms if a.method.name == method and list(a.setting) == [parameter]]
        return dict(sorted(((a.setting[parameter], a) for a in arms), key=lambda pair: pair[0]))


def sides_and_horizon(task: str) -> tuple[str, str, int | None]:
    """Source, target and, for a forecast, the horizon in hours."""
    horizon = _HORIZON.search(task)
    source, _, target = _HORIZON.sub("", task).partition("->")
    return source, target, int(horizon[1]) if horizon else None


def shared_tasks(arms: Sequence[Arm], tasks: Iterable[str]) -> list[str]:
    """The tasks that every arm finished. Only programs written for version 0.1.0 call it."""
    return [task for task in tasks if all(arm.finished(task) for arm in arms)]


def make_grids(results: Results, catalogue: Catalogue) -> list[Grid]:
    """Suites first, then studies; each in the catalogue's order, whatever the rows' order."""
    table = results.cells.sort_values(["task", "seed"])
    rows = table[[field.name for field in fields(ResultRow)]].itertuples(index=False)
    places: dict[Arena, list[ResultRow]] = defaultdict(list)
    for arena, row in zip(arenas_of(table), rows, strict=True):
        places[arena].append(ResultRow(*row))
    left_out = defaultdict(list)
    counts = results.left_out[["variant", "cause", "cells"]].itertuples(index=False, name=None)
    for arena, count in zip(arenas_of(results.left_out), counts, strict=True):
        left_out[arena].append(count)
    known = list(catalogue.suites)
    order = sorted(
        places,
        key=lambda a: (
            a.study,
            _position(a.suite, known),
            a.suite,
            a.is_earlier,
            len(a.options),
            a,
        ),
    )
    return [_grid(arena, places[arena], left_out[arena], catalogue) for arena in order]


def _grid(
    arena: Arena, cells: list[ResultRow], left_out: list[tuple[str, str, int]], catalogue: Catalogue
) -> Grid:
    name = arena.suite
    suite = catalogue.suites.get(name) or SuiteInfo(name, "", (), name, seed_draws=None)
    variants: dict[tuple[str, str], dict[str, list[ResultRow]]] = defaultdict(dict)
    for cell in cells:
        variants[cell.method, cell.variant].setdefault(cell.task, []).append(cell)
    known = [*CONTROLS, *suite.controls, *suite.paper_methods, *catalogue.methods]
    arms = [
        Arm(catalogue.methods.get(method) or _unlisted(method), variants[method, variant])
        for method, variant in sorted(variants, key=lambda key: (_position(key[0], known), key))
    ]
    built_in = name in catalogue.suites and name not in catalogue.users_suites
    return Grid(suite, arena.study, arms, built_in, arena.protocol, arena.release, left_out)


def _position(name: str, known: list[str]) -> int:
    return known.index(name) if name in known else len(known)


def _unlisted(name: str) -> MethodInfo:
    return MethodInfo(name, name, name, "", Fidelity.EXTERNAL)


MOST_PARTIAL_MEANS = 2
# A task that fewer than this share of the methods were run on cannot be used to compare them all.
_WIDELY_RUN = 0.75


def attempted(arm: Arm, tasks: Sequence[str]) -> list[str]:
    """Those of `tasks` that it was run on, even if it failed or was skipped there."""
    return [task for task in tasks if task in arm.by_task]


def partial_means(arms: Sequence[Arm], tasks: Sequence[str]) -> dict[str, list[str]]:
    """By a column's heading: the commonest sets of tasks that some arms were run on alone."""
    counts = Counter(tuple(attempted(arm, tasks)) for arm in arms)
    parts = [part for part, _ in counts.most_common() if 0 < len(part) < len(tasks)]
    columns: dict[str, list[str]] = {}
    for part in parts[:MOST_PARTIAL_MEANS]:
        name = part[0] if len(part) == 1 else f"Mean of {len(part)}"
        columns[f"{name} others" if name in columns else name] = list(part)
    return columns


def widely_run(arms: Sequence[Arm], tasks: Sequence[str], needed: Collection[Arm]) -> list[str]:
    """The tasks that nearly all these arms were run on, and every `needed` one if there are any."""
    tasks = [task for task in tasks if all(task in arm.by_task for arm in needed)] or tasks
    counts = {task: sum(task in arm.by_task for arm in arms) for task in tasks}
    return [task for task in tasks if counts[task] >= _WIDELY_RUN * max(counts.values())]
