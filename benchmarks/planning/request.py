"""What a user asks of a sweep, and the checks on the arguments that say so."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from viewshift.arguments import (
    DEFAULT_OUT,
    DEFAULT_SEEDS,
    MAX_SEEDS,
    by_owner,
    parse_grid,
    parse_overrides,
    split_names,
)
from viewshift.benchmarks.planning.provenance import reread_sources
from viewshift.benchmarks.suites.lookup import find_suite
from viewshift.benchmarks.suites.protocols import is_count
from viewshift.benchmarks.suites.suite import Suite
from viewshift.errors import InputError
from viewshift.selection.names import DEFAULT_RULE, MAX_TRIALS

PathLike = str | os.PathLike[str]
SuitesLike = PathLike | Suite | Iterable[PathLike | Suite]
Settings = Mapping[str, Any] | str | Sequence[str] | None


class Named(NamedTuple):
    """A method's name or an estimator, and what the user calls it."""

    name: str
    method: Any


@dataclass(frozen=True)
class Request:
    """Which cells."""

    methods: tuple[Any, ...] = ("core",)
    """Names of methods and groups, estimators, and `Named` pairs."""
    tasks: tuple[str, ...] = ()
    """Names or globs. Empty means all."""
    seeds: int = DEFAULT_SEEDS
    overrides: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By method or suite name: the parameters or options to change."""
    selection: str = ""
    device: str = "cpu"
    grid: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    """By method or suite name: the values to try for each parameter or option."""
    trials: int | None = None
    """How many candidates the selection rule tries for each method."""

    def combinations(self, owner: str) -> list[dict[str, Any]]:
        """Each set of changes to run this method or suite with."""
        fixed, axes = self.overrides.get(owner, {}), self.grid.get(owner, {})
        if both := sorted(fixed.keys() & axes.keys()):
            raise InputError(f"{owner}.{both[0]} is in both --set and --grid; keep one.")
        return [{**fixed, **dict(zip(axes, row, strict=True))} for row in product(*axes.values())]


@dataclass(frozen=True)
class Options:
    """Where and how they run. None of these changes a result."""

    out: Path = DEFAULT_OUT
    jobs: int | None = None
    """Worker processes; None means one for each core."""
    scheduler: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        jobs, timeout = self.jobs, self.timeout
        if jobs is not None and not is_count(jobs):
            raise InputError(
                f"jobs must be a whole number from 1, or None for all cores, not {jobs!r}."
            )
        if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
            raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}.")


def as_suites(given: SuitesLike) -> list[Suite]:
    items = [given] if isinstance(given, str | os.PathLike | Suite) else list(given)
    suites = [item for item in items if isinstance(item, Suite)]
    names = [item for item in items if not isinstance(item, Suite)]
    if isinstance(given, Mapping) or not all(isinstance(n, str | os.PathLike) for n in names):
        raise InputError("A suite is a name, a TOML file, or what own_suite makes of your data.")
    if not items:
        raise InputError("No suite is named. `viewshift list` shows them.")
    return [*map(find_suite, dict.fromkeys(map(str, names))), *suites]


def as_request(
    methods: Any,
    tasks: str | Iterable[str] | None,
    seeds: int | None,
    changes: Settings,
    grid: Settings,
    select: str | None,
    device: str,
    trials: int | None = None,
) -> Request:
    """With None for `methods`, the request names tasks and seeds alone."""
    reread_sources()
    seeds = DEFAULT_SEEDS if seeds is None else seeds
    if not is_count(seeds) or seeds > MAX_SEEDS:
        raise InputError(f"seeds is how many to run, from 1 to {MAX_SEEDS:,}, not {seeds!r}.")
    if trials is not None and not (is_count(trials) and trials <= MAX_TRIALS):
        raise InputError(f"trials is how many to try, from 1 to {MAX_TRIALS:,}, not {trials!r}.")
    if isinstance(methods, Mapping):
        methods = [Named(str(name), method) for name, method in methods.items()]
    named = split_names(methods) if isinstance(methods, str) else tuple(as_list(methods))
    if methods is not None and not named:
        raise InputError("--methods names no method. `viewshift list` shows them.")
    overrides = (
        by_owner(changes) if isinstance(changes, Mapping) else parse_overrides(as_list(changes))
    )
    axes = grid if isinstance(grid, Mapping) else parse_grid(as_list(grid))
    return Request(
        named,
        split_names(tasks) if isinstance(tasks, str) else tuple(as_list(tasks)),
        int(seeds),
        overrides,
        select or (DEFAULT_RULE if trials else ""),
        device,
        by_owner({name: _axis(name, values) for name, values in axes.items()}),
        trials and int(trials),
    )


def as_list(given: Any) -> list[Any]:
    """One item stands for a list of it. A pipeline can be iterated over, but is one item."""
    if given is None:
        return []
    is_one = isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable)
    return [given] if is_one else list(given)


def _axis(name: str, values: Any) -> list[Any]:
    if not (listed := [None] if values is None else as_list(values)):
        raise InputError(f"The grid gives {name} no value.")
    return listed
