"""How any user's suite, of files or of arrays, draws and scales its tasks."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from viewshift.benchmarks.suites.draws import draw_per_class
from viewshift.benchmarks.suites.options import check_choice
from viewshift.benchmarks.suites.pipeline import Pipeline
from viewshift.benchmarks.suites.protocols import USUAL_PROTOCOL, Protocol
from viewshift.benchmarks.suites.scaling_rules import UNSCALED
from viewshift.benchmarks.suites.suite import Suite, TaskMaker
from viewshift.catalogue import AUTO, REST, SCALES, Scaling, SuiteInfo
from viewshift.datasets.tables.options import Roles
from viewshift.datasets.tables.table import UserTable
from viewshift.errors import InputError, nearest_match
from viewshift.hashing import short_hash
from viewshift.tasks import Domain, Task

SOURCE_SHARE = 0.8

TaskDomains = Mapping[str, tuple[Sequence[str], str]]
"""By task: the names of its sources, and that of its target."""


class Unscaled(NamedTuple):
    """All the rows of a task, encoded alike."""

    source: Domain
    target: Domain
    numbers: Mapping[str, Sequence[int] | None]
    """By view: the columns to scale, or None for all. A view that is absent is left alone."""


@dataclass(frozen=True)
class UserSuite(Suite):
    @property
    def protocol(self) -> dict[str, Any]:
        """The scale counts as an option wherever it was set, as it changes every feature."""
        scale = _scale_of_rivals(self.options.get("scale", "source"))
        others = {name: value for name, value in self.changed.items() if name != "scale"}
        return others if scale == "source" else others | {"scale": scale}

    def _stream(self, task: str, seed: int) -> np.random.Generator:
        """Tasks are named after files, and renaming a file should draw no other rows."""
        return np.random.default_rng(seed)


@dataclass(frozen=True, eq=False)
class UserTasks(TaskMaker):
    name: str
    description: str
    tasks: TaskDomains
    labelled: Sequence[str]
    """The domains that can be sources."""
    encode: Callable[[tuple[str, ...], str, bool], Unscaled]
    """From the names of the sources and the target, and whether the target may shape the columns.

    It may not, as through a text's vocabulary, if the protocol removes or hides some of its rows.
    """
    contents: Callable[[], str]
    """Gives a hash of what all the domains hold."""

    def suite(self, scale: str, recipe: Mapping[str, Any] | None = None) -> Suite:
        defaults = USUAL_PROTOCOL | {"scale": scale}
        return UserSuite(self.describe(defaults), self, defaults, recipe=recipe)

    def describe(self, options: Mapping[str, Any]) -> SuiteInfo:
        protocol = Protocol.among(options)
        check_choice("scale", scale := options["scale"], SCALES)
        exceptions = "" if scale == "none" else "; categories and TF-IDF stay as they are"
        info = SuiteInfo(
            self.name,
            self.description,
            tuple(self._tasks(protocol)),
            dataset=self.name,
            seed_draws=f"{SOURCE_SHARE:.0%} of each source class",
            scaling=Scaling(scale).words() + exceptions,
        )
        return protocol.describe(info)

    def __call__(
        self, task: str, rng: np.random.Generator, options: Mapping[str, Any], scaled: bool = True
    ) -> Task:
        self.check_task(task, options)
        protocol, scale = Protocol.among(options), options["scale"]
        sources, name = self._tasks(protocol)[task]
        all_seen = protocol.target_draws.keys() <= {"target_labels"}
        source, target, numbers = self._encoded(tuple(sources), name, all_seen)
        contents = f"{source.digest}{target.digest}{_scale_of_rivals(scale)}"
        whole = Task(source, target, short_hash(contents))
        rule = dict.fromkeys(source.views, UNSCALED)
        if scaled:
            rule |= {view: Scaling(scale, numbers=columns) for view, columns in numbers.items()}
        # Drawn first, so that the statistics are those that `fit` would take from the same rows.
        drawn = draw_per_class(whole, rng, lambda rows: round(SOURCE_SHARE * rows))
        return Pipeline(rule, protocol).run(drawn, rng)

    @cached_property
    def edition(self) -> str:
        return self.contents()

    @cached_property
    def _encoded(self) -> Callable[[tuple[str, ...], str, bool], Unscaled]:
        # A task's seeds are drawn one after another, and all tasks at once may not fit in memory.
        return lru_cache(maxsize=1)(self.encode)

    def _tasks(self, protocol: Protocol) -> TaskDomains:
        if protocol.sources != REST:
            return self.tasks
        targets = dict.fromkeys(target for _, target in self.tasks.values())
        return {
            f"{REST}->{target}": ([name for name in self.labelled if name != target], target)
            for target in targets
        }


def pair_tasks(
    names: Sequence[str], labelled: Sequence[str], asked: Sequence[str], refusal: str
) -> TaskDomains:
    """The tasks `asked` for, or else those from each labelled domain to every other.

    `refusal` starts the message for a task that there cannot be.
    """
    pairs = {f"{a}->{b}": ([a], b) for a in names for b in names if a != b}
    for task in asked:
        if task not in pairs:
            raise InputError(f"{refusal} {task!r}. {nearest_match(task, pairs)}")
    if asked:
        return {task: pairs[task] for task in asked}
    # With no labels anywhere, the first domain's turn as a source says what is wrong.
    sources = labelled or names[:1]
    return {task: ([a], b) for task, ([a], b) in pairs.items() if a in sources}


def contents_digest(tables: Iterable[UserTable], roles: Roles) -> str:
    """A hash of these tables' cells and of what their columns are for, whatever they are called."""
    digest = hashlib.sha256(json.dumps(asdict(roles), default=str).encode())
    for table in tables:
        digest.update(repr((table.names, len(table), table.stated_decimal)).encode())
        digest.update(pd.util.hash_pandas_object(table.frame, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]


def _scale_of_rivals(scale: str) -> str:
    """What the methods get that do not choose their own scaling."""
    return "source" if scale == AUTO else scale
