"""Floors: the accuracies that must not fall. Their file, and making them from a results folder."""

import glob
import json
import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import pandas as pd

from viewshift.atomic import write_text
from viewshift.benchmarks.planning.cell import Cell
from viewshift.benchmarks.planning.variants import SET_BY_HARNESS
from viewshift.benchmarks.storage.store import open_store
from viewshift.benchmarks.suites.lookup import catalogue, has_name_or_recipe
from viewshift.errors import InputError, nearest_match
from viewshift.reports.groups import Group, Variant, make_groups
from viewshift.reports.results import FORMULA_START
from viewshift.reports.scores import at_seed, common_seeds, score

FORMAT_VERSION = 1
REQUIRED = ("suite", "method", "measured", "margin")
# In points. Another processor rounds differently, which training by gradient steps amplifies.
MARGIN, STOCHASTIC_MARGIN = 1.0, 3.0


@dataclass(frozen=True, kw_only=True)
class Floor:
    """A method's mean accuracy on some tasks, and how far under it a later run may come."""

    check: str = ""
    """Any word, which becomes part of the test's name."""
    suite: str
    """A name, or a TOML file beside the floors file."""
    tasks: str = "*"
    """Names or globs, separated by commas."""
    method: str
    measured: float
    """In percent."""
    margin: float
    data: str = ""
    """The note on the data that was measured. On other data, the floor is skipped."""
    seeds: int = 1
    parameters: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """The suite's options that are not the usual ones."""
    select: str = ""
    recipe: dict[str, Any] = field(default_factory=dict)
    """For a suite of the user's own files: how to read them, with paths from the floors file."""
    stored: str = ""
    """The variant whose stored cells are judged, if only a script or a notebook can run it."""

    @property
    def lowest(self) -> float:
        return self.measured - self.margin

    @property
    def name(self) -> str:
        changes = {**self.parameters, **self.options} | (
            {"select": self.select} if self.select else {}
        )
        said = ",".join(f"{name}={value}" for name, value in changes.items())
        method = f"stored-{self.stored}" if self.stored else self.method + f"[{said}]" * bool(said)
        return "-".join(filter(None, [self.check, self.suite, method]))


_KINDS = {column.name: column.type for column in fields(Floor)}


def usual_margin(is_stochastic: bool, seeds: int) -> float:
    """Averaging over seeds shrinks what rounding does to a method that draws random numbers."""
    return round(max(MARGIN, is_stochastic * STOCHASTIC_MARGIN / math.sqrt(seeds)), 2)


def read_floors(path: Path) -> list[Floor]:
    try:
        table = pd.read_csv(
            path, sep=None, engine="python", encoding="utf-8-sig", dtype=str, keep_default_na=False
        )
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except Exception as error:
        raise InputError(f"{path} is not a floors file, which is CSV in UTF-8: {error}") from None
    rows = [
        {name.strip().lower(): text.strip() for name, text in row.items() if text.strip()}
        for row in table.fillna("").to_dict("records")
    ]
    floors = [_floor(row, f"{path}, floor {n}") for n, row in enumerate(filter(None, rows), 1)]
    if not floors:
        raise InputError(f"{path} holds no floor. `viewshift floors write` makes them.")
    return floors


def write_floors(path: Path, floors: Iterable[Floor]) -> None:
    """A column that no row uses is left out."""
    table = pd.DataFrame([{name: _text(v) for name, v in vars(floor).items()} for floor in floors])
    used = table.loc[:, (table != "").any()].replace(FORMULA_START, "'", regex=True)
    write_text(path, used.assign(format=FORMAT_VERSION).to_csv(index=False, lineterminator="\n"))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return str(value)


def _floor(row: dict[str, str], place: str) -> Floor:
    if _value(row.pop("format", "1"), int, f"{place}: format") > FORMAT_VERSION:
        raise InputError(f"{place} comes from a later viewshift; upgrade.")
    if unknown := [name for name in row if name not in _KINDS]:
        hint = nearest_match(unknown[0], _KINDS)
        raise InputError(f"{place}: a floors file has no column {unknown[0]!r}. {hint}")
    if missing := [name for name in REQUIRED if name not in row]:
        raise InputError(f"{place} has no {missing[0]}. Each needs: {', '.join(REQUIRED)}.")
    floor = Floor(**{name: _value(row[name], _KINDS[name], f"{place}: {name}") for name in row})
    if not (0 <= floor.measured <= 100 and 0 <= floor.margin < math.inf and floor.seeds >= 1):
        raise InputError(
            f"{place}: measured is in percent, margin is 0 or more points, and seeds is 1 or more."
        )
    return floor


def _value(text: str, kind: Any, place: str) -> Any:
    if kind is str:
        return text.removeprefix("'")
    try:
        return kind(text) if kind in (int, float) else dict(json.loads(text))
    except (ValueError, TypeError):
        form = {int: "a whole number", float: "a number such as 81.5"}.get(kind, "a JSON object")
        raise InputError(f"{place} must be {form}, not {text!r}.") from None


def floors_from(out: Path, beside: Path, margin: float | None = None) -> list[Floor]:
    """A floor for each variant with an accuracy, studies aside. Paths lead from `beside`."""
    store = open_store(out)
    floors: dict[tuple[str, ...], Floor] = {}
    # The running release's tables come first, and so are preferred.
    for group in make_groups(store.results(), catalogue()):
        for variant in () if group.study else group.variants:
            record = store.get(variant.first.key)
            if record and (floor := _measured_floor(group, variant, record.cell, beside, margin)):
                floors.setdefault((group.suite.name, group.protocol, variant.first.variant), floor)
    if not floors:
        raise InputError(f"{out} holds no accuracy to make a floor of.")
    return list(floors.values())


def _measured_floor(
    group: Group, variant: Variant, cell: Cell, beside: Path, margin: float | None
) -> Floor | None:
    tasks = [task for task in group.tasks if score(variant, [task])]
    runs = [variant.finished(task) for task in tasks]
    if (shared := common_seeds(runs)) is None:
        return None
    if not (seeds := list(takewhile((shared or (0,)).__contains__, count()))):
        return None
    accuracies = [at_seed(run, seed).accuracy for run in runs for seed in seeds]
    is_stochastic = any(name.endswith("random_state") for name in cell.assigned)
    can_be_run = cell.location is not None and has_name_or_recipe(cell.suite, cell.suite_config)
    own = {name: value for name, value in cell.params.items() if name not in SET_BY_HARNESS}
    return Floor(
        suite=cell.suite,
        tasks="*" if tuple(tasks) == group.suite.tasks else ",".join(map(glob.escape, tasks)),
        method=cell.location or cell.method,
        measured=round(100 * sum(accuracies) / len(accuracies), 2),
        margin=usual_margin(is_stochastic, len(seeds)) if margin is None else margin,
        data=cell.data_note,
        seeds=len(seeds),
        parameters=own if cell.location else variant.setting,
        options=cell.suite_options,
        select=cell.selection,
        recipe=with_paths(
            cell.suite_config or {}, lambda p: Path(os.path.relpath(p, beside)).as_posix()
        ),
        stored="" if can_be_run else cell.variant,
    )


def with_paths(config: Any, change: Callable[[str], str]) -> Any:
    """A suite config with each of its files' paths changed."""
    if isinstance(config, list):
        return [with_paths(item, change) for item in config]
    if not isinstance(config, dict):
        return config
    return {
        key: change(value)
        if key == "file" and isinstance(value, str)
        else with_paths(value, change)
        for key, value in config.items()
    }
