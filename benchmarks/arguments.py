"""Checking the arguments of `run`, and turning them into suites, a request and options."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from viewshift.benchmarks.planning.provenance import reread_sources
from viewshift.benchmarks.planning.request import (
    MAX_SEEDS,
    Named,
    Options,
    Request,
    by_owner,
    parse_grid,
    parse_overrides,
    split_names,
)
from viewshift.benchmarks.suites.lookup import find_suite
from viewshift.benchmarks.suites.options import is_count
from viewshift.benchmarks.suites.suite import Suite
from viewshift.errors import InputError

PathLike = str | os.PathLike[str]
SuitesLike = PathLike | Suite | Iterable[PathLike | Suite]
Settings = Mapping[str, Any] | str | Sequence[str] | None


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
    seeds: int,
    changes: Settings,
    grid: Settings,
    select: str | None,
    device: str,
) -> Request:
    reread_sources()
    if not is_count(seeds) or seeds > MAX_SEEDS:
        raise InputError(f"seeds is how many to run, from 1 to {MAX_SEEDS:,}, not {seeds!r}.")
    if isinstance(methods, Mapping):
        methods = [Named(str(name), method) for name, method in methods.items()]
    overrides = (
        by_owner(changes) if isinstance(changes, Mapping) else parse_overrides(_list(changes))
    )
    axes = grid if isinstance(grid, Mapping) else parse_grid(_list(grid))
    return Request(
        split_names(methods) if isinstance(methods, str) else tuple(_list(methods)),
        split_names(tasks) if isinstance(tasks, str) else tuple(_list(tasks)),
        int(seeds),
        overrides,
        select or "",
        device,
        by_owner({name: _axis(name, values) for name, values in axes.items()}),
    )


def as_options(
    out: PathLike, jobs: int | None, scheduler: str | None, timeout: float | None
) -> Options:
    if jobs is not None and not is_count(jobs):
        raise InputError(
            f"jobs must be a whole number from 1, or None for all cores, not {jobs!r}."
        )
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}.")
    return Options(Path(out), jobs, scheduler, timeout)


def _list(given: Any) -> list[Any]:
    """One item stands for a list of it. A pipeline can be iterated over, but is one item."""
    if given is None:
        return []
    is_one = isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable)
    return [given] if is_one else list(given)


def _axis(name: str, values: Any) -> list[Any]:
    if not (listed := [None] if values is None else _list(values)):
        raise InputError(f"The grid gives {name} no value.")
    return listed
