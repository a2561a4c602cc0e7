"""Writing the experiment file that gives some stored cells again."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from viewshift.benchmarks.experiments.objects import method_file, read_header
from viewshift.benchmarks.planning.cell import Cell, as_json
from viewshift.benchmarks.suites import SUITES
from viewshift.errors import InputError


class _Row(NamedTuple):
    """A row of a table, as an experiment file asks for it."""

    name: str
    entry: Any
    is_named: bool
    settings: dict[str, Any]


def experiment_text(
    cells: Sequence[Cell], out: Path, suite_entry: Callable[[Cell], str], top: Mapping[str, Any]
) -> tuple[str, list[str]]:
    """The file, and the rows that no file can ask for. `out` holds the cells' kept objects."""
    tables: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        tables[as_json([suite_entry(cell), cell.suite_options, cell.study])].append(cell)
    parts: dict[str, dict[str, Any]] = {}
    left_out: list[str] = []
    for table in tables.values():
        for part in _parts(table, out, left_out):
            # Parts that differ only in their suite become one.
            same = parts.setdefault(as_json(part), {"suites": [], **part})
            same["suites"] = list(dict.fromkeys([*same["suites"], suite_entry(table[0])]))
    listed = list(parts.values())
    keys = {**top, **listed[0]} if len(listed) == 1 else {**top, "part": listed}
    opening = "# viewshift run --config experiment.toml --out again\n\n"
    return opening + tomlkit.dumps(keys), list(dict.fromkeys(left_out))


def _parts(table: list[Cell], out: Path, left_out: list[str]) -> list[dict[str, Any]]:
    first, most_seeds = table[0], max(cell.seed for cell in table) + 1
    if first.study:
        return [{"studies": [first.study], **_tasks(table), "seeds": most_seeds}]
    n_seeds: dict[tuple[str, str], int] = defaultdict(int)
    for cell in table:
        place = cell.variant, cell.task
        n_seeds[place] = max(n_seeds[place], most_seeds if cell.once else cell.seed + 1)
    runs: dict[tuple[str, int], list[Cell]] = defaultdict(list)
    for cell in table:
        runs[cell.variant, n_seeds[cell.variant, cell.task]].append(cell)

    groups: list[tuple[dict[str, Any], list[_Row]]] = []
    for (variant, seeds), cells in runs.items():
        if (row := _row(cells[0], out)) is None:
            left_out.append(variant)
            continue
        keys = {**_tasks(cells), "seeds": seeds}
        keys |= {"select": cells[0].selection} if cells[0].selection else {}
        fitting = (rows for shared, rows in groups if shared == keys and _can_join(row, rows))
        if (rows := next(fitting, None)) is None:
            groups.append((keys, rows := []))
        rows.append(row)
    options = {f"{first.suite}.{k}": v for k, v in _as_given(first, first.suite_options).items()}
    return [{**keys, **_methods_and_settings(rows, options)} for keys, rows in groups]


def _can_join(row: _Row, rows: list[_Row]) -> bool:
    """A setting holds for every row of its name, and only a [methods] table gives names."""
    kinds = {each.is_named for each in (row, *rows) if each.entry != each.name}
    return all(other.name != row.name for other in rows) and len(kinds) < 2


def _tasks(cells: list[Cell]) -> dict[str, list[str]]:
    tasks, suite = list(dict.fromkeys(cell.task for cell in cells)), SUITES.get(cells[0].suite)
    is_all = suite and not cells[0].suite_options and set(tasks) == set(suite.info.tasks)
    return {} if is_all else {"tasks": sorted(tasks)}


def _row(cell: Cell, out: Path) -> _Row | None:
    has_brackets = bool(cell.setting or cell.selection)
    name = cell.variant.partition(" [")[0] if has_brackets else cell.variant
    changes = {k: v for k, v in cell.setting.items() if k not in cell.suite_options}
    if (file := method_file(cell)) is None:
        return _Row(name, cell.method, name != cell.method, _as_given(cell, changes))
    try:
        header = read_header(out / file)
    except InputError:
        return None
    if header.is_set_to_objects:
        return None
    changes = {k: v for k, v in changes.items() if k not in header.own}
    return _Row(cell.method, header.entry or file, header.is_named, _as_given(cell, changes))


def _as_given(cell: Cell, values: Mapping[str, Any]) -> dict[str, Any]:
    """A record holds a tuple as a list, but its row's name shows which it was."""

    def as_tuples(value: Any) -> Any:
        return tuple(map(as_tuples, value)) if isinstance(value, list) else value

    return {k: v if f"{k}=[" in cell.variant else as_tuples(v) for k, v in values.items()}


def _methods_and_settings(rows: list[_Row], options: dict[str, Any]) -> dict[str, Any]:
    entries = {row.name: _inline(row.entry) for row in rows}
    keys: dict[str, Any] = {
        "methods": entries if any(row.is_named for row in rows) else list(entries.values())
    }
    settings = options | {f"{r.name}.{k}": v for r in rows for k, v in r.settings.items()}
    if all(map(_is_toml, settings.values())):
        return keys | ({"set": settings} if settings else {})
    return keys | {"set": [f"{name}={value!r}" for name, value in settings.items()]}


def _inline(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    (table := tomlkit.inline_table()).update(entry)
    return table


def _is_toml(value: Any) -> bool:
    """TOML has no None, and its arrays are read as tuples. A search space is read as it stands."""
    if isinstance(value, dict):
        return "null" not in as_json(value)
    if isinstance(value, tuple):
        return all(map(_is_toml, value))
    return isinstance(value, str | int | float)
