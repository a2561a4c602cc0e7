"""A suite of a user's own files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from viewshift.benchmarks.suites.suite import Suite
from viewshift.benchmarks.suites.user_recipe import parse_recipe, recipe_from_toml
from viewshift.benchmarks.suites.user_tasks import (
    TaskDomains,
    Unscaled,
    UserSuite,
    UserTasks,
    contents_digest,
    pair_tasks,
)
from viewshift.catalogue.registry import build_estimator, known_methods
from viewshift.datasets.encoders import images_digest
from viewshift.datasets.tables.cells import distinct_keys, distinct_texts, text_gap_keys
from viewshift.datasets.tables.encoding import scaled_columns
from viewshift.datasets.tables.inputs import (
    Inputs,
    find_domain,
    joined_name,
    numbered,
    read_domains,
)
from viewshift.datasets.tables.labels import source_labels
from viewshift.datasets.tables.pairs import Pair, describe
from viewshift.datasets.tables.table import UserTable
from viewshift.progress import step

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FileSuite(UserSuite):
    ordered_classes: bool = False
    """Whether the classes have an order, which the methods that can use one are then told."""

    def stream_name(self, task: str) -> str:
        """Tasks are named after files, and renaming a file should give no other seeds."""
        return "source->target"

    def parameters(self, method: str, task: str) -> dict[str, Any]:
        info = known_methods().get(method) if self.ordered_classes else None
        can_use = info and info.location and hasattr(build_estimator(info), "ordered_classes")
        return super().parameters(method, task) | ({"ordered_classes": True} if can_use else {})


class UserData:
    """A recipe's tables, read once, and the tasks between them."""

    def __init__(self, recipe: Mapping[str, Any]) -> None:
        self.values = dict(recipe)
        given = parse_recipe(recipe)
        self.tables, roles = read_domains(given.files, given.roles, given.domain_column)
        self.recipe = replace(given, roles=roles)
        self.labelled = [name for name, table in self.tables.items() if self._has_labels(table)]
        self.tasks = self._tasks()
        # A task's seeds are drawn one after another, and all pairs at once may not fit in memory.
        self._pair = lru_cache(maxsize=1)(self._encode)

    def inputs(self, task: str) -> Inputs:
        """The task's tables, as they were written."""
        return self._inputs(*self.tasks[task])

    def pair(self, task: str) -> Pair:
        sources, target = self.tasks[task]
        return self._pair(tuple(sources), target, True)

    def suite(self) -> Suite:
        recipe, roles = self.recipe, self.recipe.roles
        suite = UserTasks(
            recipe.name,
            recipe.description or f"Own data, labelled by {roles.label}",
            self.tasks,
            self.labelled,
            self._unscaled,
            self._contents,
        ).suite(recipe.scale, recipe=self.values)
        source = self.inputs(next(iter(self.tasks))).source
        _, classes = source_labels(
            source, str(roles.label), roles.gaps, [], roles.unlabelled, roles.class_order
        )
        return FileSuite(**vars(suite), ordered_classes=classes.ordered)

    def _inputs(self, names: Sequence[str], target: str) -> Inputs:
        sources = {name: self.tables[name] for name in names}
        if self.recipe.domain_column is None:
            sources = numbered(sources.values())
        return Inputs(sources, self.tables[target], self.recipe.roles, (joined_name(names), target))

    def _encode(self, sources: Sequence[str], target: str, all_seen: bool) -> Pair:
        return self._inputs(sources, target).pair(target_words=all_seen)

    def _unscaled(self, sources: tuple[str, ...], target: str, all_seen: bool) -> Unscaled:
        pair = self._pair(sources, target, all_seen)
        return Unscaled(pair.source, pair.target, scaled_columns(pair.schema))

    def _contents(self) -> str:
        roles, tables = self.recipe.roles, self.tables.values()
        images = (
            images_digest(distinct_texts(table.column(roles.image))[1], table.folder)
            for table in tables
            if roles.image and table.has(roles.image)
        )
        return contents_digest(tables, roles) + "".join(images)

    def _tasks(self) -> TaskDomains:
        recipe, names = self.recipe, list(self.tables)
        if recipe.target_domain is not None:
            target = find_domain(names, recipe.target_domain)
            rest = [name for name in names if name != target]
            return {f"{joined_name(rest)}->{target}": (rest, target)}
        return pair_tasks(names, self.labelled, recipe.tasks, f"{recipe.name} can have no task")

    def _has_labels(self, table: UserTable) -> bool:
        roles = self.recipe.roles
        if roles.label is None or not table.has(roles.label):
            return False
        keys = set(distinct_keys(table.column(roles.label))[2])
        return len(keys - text_gap_keys(roles.gaps) - text_gap_keys(roles.unlabelled)) > 1


def user_suite(recipe: Mapping[str, Any]) -> Suite:
    """The suite that these plain values describe. They have the form of a suite's TOML file."""
    return UserData(recipe).suite()


@step("Checking the tasks")
def suite_from_toml(path: Path) -> Suite:
    """Read and check every task now, so that bad input stops before any method runs."""
    data = UserData(recipe_from_toml(path))
    lines: dict[str, None] = {}
    for task in data.tasks:
        lines |= dict.fromkeys(describe(data.pair(task)))
    logger.info("%s", "\n".join(line for line in lines if not line.startswith(" ")))
    return data.suite()
