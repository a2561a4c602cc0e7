"""In words: the protocol, data and scaling of a table's cells, and the cells that it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from viewshift.reports.arms import Arm, Grid, ResultRow
from viewshift.reports.tables.model import Routine
from viewshift.wording import counted, listed

_PROTOCOLS = {
    "held_out": (
        "Inductive: {percent} of the target's rows, drawn by the seed, are unseen in fitting, and "
        "they alone are scored."
    ),
    "target_labels": (
        "Every method is given the same {value} labelled target rows per class, drawn by the seed "
        "and not scored; one that has no use for target labels gets them as source rows."
    ),
    "label_shift": (
        "Label shift: the target's classes are thinned in an order drawn by the seed, from all of "
        "their rows down to {percent} of them."
    ),
    "target_classes": (
        "Partial: the target keeps {percent} of the classes, drawn by the seed; the source keeps "
        "all."
    ),
}
_ABOUT_THE_DATA = {
    "urban-cities": (
        "Each city is one station, whose filled hours are not marked. An hour whose six "
        "pollutants all repeat the hour before counts as missing, and so does weather that "
        "repeats in every column."
    ),
}
_MOST_NAMED = 6
_POOLED = "Several sources: each target's source, rest, is all the other domains together."


def protocol_notes(grid: Grid) -> list[str]:
    options = grid.arena.options
    notes = [
        words.format(value=options[name], percent=f"{100 * options[name]:g}%")
        for name, words in _PROTOCOLS.items()
        if name in options
    ]
    is_pooled = grid.built_in and all(task.startswith("rest->") for task in grid.tasks)
    return [*notes, _POOLED] if is_pooled or options.get("sources") == "rest" else notes


def scaling_notes(grid: Grid, arms: Iterable[Arm]) -> list[str]:
    found = {cell.scaling or grid.suite.scaling for cell in _cells(grid, arms)}
    return [Routine(f"Scaling: {words.rstrip('.') or 'not recorded'}.") for words in sorted(found)]


def data_notes(grid: Grid, arms: Iterable[Arm]) -> list[str]:
    found = {cell.data_note for cell in _cells(grid, arms)}
    notes = [f"Data: {note.rstrip('.')}." for note in sorted(found) if note]
    about = _ABOUT_THE_DATA.get(grid.suite.name) if grid.built_in else None
    return [*notes, about] if about else notes


def extent_notes(
    grid: Grid, tasks: Sequence[str], partial: Mapping[str, Sequence[str]]
) -> list[str]:
    """Which tasks stand behind a table's means, if not all of the suite's."""
    total = grid.n_possible_tasks
    notes = [f"Over {len(tasks)} of the suite's {total} tasks."] if len(tasks) < total else []
    if partial:
        notes.append("Some methods were run on fewer tasks, so compare within a column only.")
    means = {name: part for name, part in partial.items() if len(part) > 1}
    return notes + [f"{name} is over {listed(part, _MOST_NAMED)}." for name, part in means.items()]


def left_out_notes(grid: Grid) -> list[str]:
    by_cause: dict[str, Counter[str]] = defaultdict(Counter)
    for variant, cause, n_cells in grid.left_out:
        by_cause[cause][variant] += n_cells
    return [
        f"Left out, because {cause}: {counted(counts.total(), 'stored cell')} of "
        f"{listed(sorted(counts), most=4)}."
        for cause, counts in sorted(by_cause.items())
    ]


def left_out_total(grids: Iterable[Grid]) -> list[str]:
    """One count for several suites, where `left_out_notes` would be too long."""
    n_cells = sum(n for grid in grids for _, _, n in grid.left_out)
    return [f"Left out as superseded: {counted(n_cells, 'stored cell')}."] if n_cells else []


def _cells(grid: Grid, arms: Iterable[Arm]) -> list[ResultRow]:
    return [cell for arm in arms for cell in arm.cells(grid.tasks)]
