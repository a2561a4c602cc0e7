"""What a user asks of a sweep."""

import ast
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewshift.errors import InputError

DEFAULT_SEEDS, MAX_SEEDS = 5, 1000
DEFAULT_OUT = Path("results")

logger = logging.getLogger(__name__)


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


def split_names(text: str | None) -> tuple[str, ...]:
    """The items of a comma-separated list."""
    return tuple(name.strip() for name in (text or "").split(",") if name.strip())


def parse_overrides(assignments: Iterable[str] | None) -> dict[str, dict[str, Any]]:
    """Turn `dlrc.n_layers=3` into {"dlrc": {"n_layers": 3}}."""
    values: dict[str, Any] = {}
    for target, text in _split(assignments, "--set takes the form dlrc.n_layers=3"):
        value = _parse_value(text)
        if values.get(target, value) != value:
            logger.warning(
                "Warning: --set gives %s twice, and only %s counts. To run both, use "
                "--grid %s=%s,%s.", target, text, target, values[target], text,
            )  # fmt: skip
        values[target] = value
    return by_owner(values)


def parse_grid(assignments: Iterable[str] | None) -> dict[str, list[Any]]:
    """Turn `tca.n_components=10,20` into {"tca.n_components": [10, 20]}."""
    axes: dict[str, list[Any]] = {}
    for target, text in _split(assignments, "--grid takes the form tca.n_components=10,20,40"):
        # Read whole, a value may itself hold commas, as in (64, 32),(128, 64).
        values = _parse_value(f"[{text}]")
        values = values if isinstance(values, list) else map(_parse_value, split_names(text))
        axes.setdefault(target, []).extend(values)
    return axes


def by_owner(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Turn {"dlrc.n_layers": 3} into {"dlrc": {"n_layers": 3}}."""
    grouped: dict[str, dict[str, Any]] = {}
    for target, value in values.items():
        owner, _, name = str(target).rpartition(".")
        if not (owner and name):
            raise InputError(f"A setting is named as in 'dlrc.n_layers', not {target!r}.")
        grouped.setdefault(owner, {})[name] = _from_numpy(value)
    return grouped


def _from_numpy(value: Any) -> Any:
    """A number from `np.arange` or `np.logspace` names the same cell as the plain one."""
    if isinstance(value, list):
        return [_from_numpy(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _split(assignments: Iterable[str] | None, form: str) -> Iterator[tuple[str, str]]:
    for assignment in assignments or ():
        target, _, text = (part.strip() for part in assignment.partition("="))
        if not (all(target.rpartition(".")) and text):
            raise InputError(f"{form}, not {assignment!r}.")
        yield target, text


def _parse_value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None, "null": None}
    if text.lower() in words:
        return words[text.lower()]
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text
