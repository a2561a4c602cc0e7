"""Which cells belong together. Tables, ranks, intervals, verdicts and MLflow all ask here.

Cells stand in one table if they share a `GroupId`. Within it, a cell is current if it agrees with
the latest cells on everything that a mean or a comparison must hold fixed.
"""

import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple


class GroupId(NamedTuple):
    """Names a comparison group: the cells that may be averaged, ranked and tested together."""

    suite: str
    study: str
    protocol: str
    """JSON: the suite's options that are not the usual ones."""
    release: str
    """The version of viewshift that last asked for these cells."""

    @property
    def options(self) -> dict[str, Any]:
        return dict(json.loads(self.protocol or "{}"))

    @property
    def is_earlier(self) -> bool:
        """Whether another version than the running one made these cells."""
        return self.release not in ("", running_release())

    @property
    def name(self) -> str:
        """The suite, and whatever sets this table apart from its usual one."""
        options = ", ".join(f"{name}={value}" for name, value in sorted(self.options.items()))
        release = f" (viewshift {self.release})" if self.is_earlier else ""
        return self.suite + (f" [{options}]" if options else "") + release

    @property
    def mark(self) -> str:
        """A suffix for titles, naming an unusual protocol or an earlier release."""
        return self._replace(suite="").name


@dataclass(frozen=True)
class Provenance:
    """A cell's place in the tables, and a hash of each input that decided its numbers."""

    key: str
    group_id: GroupId
    method: Hashable
    variant: str
    task: str
    seed: int
    lost_views: str
    scoring: str
    """The code that hands a method its rows and scores its answers."""
    suite_hash: str
    """The data and scaling of the whole suite."""
    task_hash: str
    """The rows and features of the task, whatever the seed."""
    draw: str
    """The rows and features of this seed."""
    code: str
    definition: str
    """What the method's name stands for: its own parameters, and those that the suite fixes."""
    settings_hash: str
    """How the variant was run: what was changed, the device, and the code that selects."""
    params: str
    requested: float
    """When the sweep began that last asked for this cell."""
    finished: float


class Rule(NamedTuple):
    """Cells that agree on `group` must share the newest one's `trait`, or are superseded."""

    cause: str
    group: Callable[[Provenance], Hashable]
    trait: Callable[[Provenance], Hashable]


OTHER_ROWS = "their task's rows or features have changed"
OTHER_SETTINGS = "their method's settings have changed"
UNCONFIRMED = "the suite's data or scaling changed after their task was last run"

RULES = (
    Rule("the code that scores has changed", lambda c: (), lambda c: c.scoring),
    Rule(OTHER_ROWS, lambda c: c.task, lambda c: c.task_hash),
    Rule("their method's code has changed", lambda c: c.method, lambda c: c.code),
    Rule(OTHER_SETTINGS, lambda c: c.method, lambda c: c.definition),
    Rule(OTHER_SETTINGS, lambda c: c.variant, lambda c: c.settings_hash),
    Rule(OTHER_SETTINGS, lambda c: (c.variant, c.task), lambda c: c.params),
    Rule("they were computed again", lambda c: (c.variant, c.task, c.seed), lambda c: c.key),
)
_SUITE_HASHES = Rule(UNCONFIRMED, lambda c: (), lambda c: c.suite_hash)
_DRAWS = Rule(OTHER_ROWS, lambda c: (c.task, c.seed, c.lost_views), lambda c: c.draw)


@cache
def running_release() -> str:
    return metadata.version("viewshift")


def superseded(cells: Iterable[Provenance]) -> dict[str, str]:
    """By key, the cause for each cell that no table may show. All the others are current."""
    newest_first = sorted(cells, key=lambda cell: (cell.requested, cell.finished), reverse=True)
    causes: dict[str, str] = {}

    def leave_out(stale: Iterable[Provenance], cause: str) -> None:
        for cell in stale:
            causes.setdefault(cell.key, cause)

    # One seed that was drawn differently casts doubt on the other seeds of its sweep.
    redrawn = {(c.group_id, c.task, c.requested) for c in _unlike_the_latest(newest_first, _DRAWS)}
    leave_out((c for c in newest_first if (c.group_id, c.task, c.requested) in redrawn), OTHER_ROWS)
    for rule in RULES:
        leave_out(_unlike_the_latest(newest_first, rule), rule.cause)
    # Any run on a task shows whether its rows are as they were, for every method.
    latest_on_task = {(c.group_id, c.task): c for c in reversed(newest_first)}
    outdated = {c.key for c in _unlike_the_latest(newest_first, _SUITE_HASHES)}
    leave_out(
        (c for c in newest_first if latest_on_task[c.group_id, c.task].key in outdated), UNCONFIRMED
    )
    return causes


def may_be_pooled(group_ids: Iterable[GroupId], codes: Iterable[str]) -> bool:
    """Whether one method's cells from several suites may enter one figure, such as a mean rank."""
    return len({group_id.release for group_id in group_ids}) <= 1 and len(set(codes)) <= 1


def _unlike_the_latest(newest_first: list[Provenance], rule: Rule) -> Iterable[Provenance]:
    latest: dict[Hashable, Hashable] = {}
    for cell in newest_first:
        trait = rule.trait(cell)
        if latest.setdefault((cell.group_id, rule.group(cell)), trait) != trait:
            yield cell
