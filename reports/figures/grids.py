"""Accuracy along one axis of a grid: a method's parameter, or a suite's option."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from viewshift.catalogue import Catalogue
from viewshift.errors import InputError, nearest_match
from viewshift.reports.arms import Arm, Grid, make_grids
from viewshift.reports.figures.drawing import Panel, compose, lines, wants_log_axis
from viewshift.reports.results import Results
from viewshift.reports.scores import MEASURES, Score, score, scored_tasks
from viewshift.reports.tables.notes import left_out_notes
from viewshift.wording import counted, listed

_USUAL = "usual"


class _Point(NamedTuple):
    line: str
    value: Any
    grid: Grid
    arm: Arm


def grid_figure(results: Results, catalogue: Catalogue, axis: str) -> Figure:
    """Mean accuracy ± standard error along one axis of a grid, with a panel for each suite.

    Each combination of the other axes is a line. Where the target has no labels, the label-free
    score is drawn instead. An earlier release's cells get panels of their own.

    Parameters
    ----------
    results : Results
        The cells, as `load_results(folder).results` gives them.
    catalogue : Catalogue
        What is known about their methods and suites: `load_results(folder).catalogue`.
    axis : str
        "METHOD.PARAMETER", such as "tca.n_components", or "SUITE.OPTION", such as
        "wine.held_out". Its values may be numbers, text or None.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, with its notes under it. pyplot does not know of it; use its `savefig`.
    """
    owner, _, name = axis.rpartition(".")
    by_panel = defaultdict(list)
    for grid in make_grids(results, catalogue):
        by_panel[grid.arena._replace(protocol="")].append(grid)
    found: dict[str, list[_Point]] = {}
    undrawn: dict[str, list[str]] = defaultdict(list)
    for arena, grids in by_panel.items():
        usual = catalogue.suite_options.get(arena.suite, {})
        title = f"{arena.name}, {arena.study}" if arena.study else arena.name
        if owner == arena.suite and (name in usual or any(name in g.arena.options for g in grids)):
            found[title] = _option_points(grids, name, usual)
        elif points := _parameter_points(grids, owner, name, usual, undrawn[title]):
            found[title] = points
    if not found:
        known = _varied(grid for grids in by_panel.values() for grid in grids)
        raise InputError(f"These results have no axis {axis!r}. {nearest_match(axis, known)}")
    # A suite on which the axis was never varied has nothing to show beside one on which it was.
    varied = {t: points for t, points in found.items() if len({repr(p.value) for p in points}) > 1}
    found = varied or found
    notes = ["Error bars are standard errors over seeds."]
    if labels := listed((label for title in found for label in undrawn[title]), most=4):
        notes.append(f"Not drawn, for want of one fixed {name}: {labels}.")
    panels = [_panel(title, name, points, notes) for title, points in found.items()]
    return compose(panels, (5.6, 4.0), notes=list(dict.fromkeys(notes)))


def _varied(grids: Iterable[Grid]) -> list[str]:
    axes = set()
    for grid in grids:
        axes |= {f"{grid.suite.name}.{option}" for option in grid.arena.options}
        axes |= {f"{arm.name}.{parameter}" for arm in grid.arms for parameter in arm.setting}
    return sorted(axes)


def _option_points(grids: Sequence[Grid], option: str, usual: Mapping[str, Any]) -> list[_Point]:
    return [
        _Point(_line(arm.label, arm, others), value, grid, arm)
        for grid in grids
        for others in [_options(grid, grids, usual)]
        for value in [others.pop(option, usual.get(option))]
        for arm in grid.arms
    ]


def _parameter_points(
    grids: Sequence[Grid], method: str, parameter: str, usual: Mapping[str, Any], undrawn: list[str]
) -> list[_Point]:
    arms = [(g, a) for g in grids for a in g.arms if method in (a.name, a.method.name, a.label)]
    other_axes = sorted({name for _, arm in arms for name in arm.setting} - {parameter})
    points = []
    for grid, arm in arms:
        values = _values(arm, parameter)
        if len(values) > 1 or (values and arm.first.selection and parameter not in arm.setting):
            undrawn.append(arm.label)
        elif values:
            others = {n: " or ".join(map(str, _values(arm, n))) or _USUAL for n in other_axes}
            others |= {"select": arm.first.selection} if arm.first.selection else {}
            others |= _options(grid, [g for g, _ in arms], usual)
            title = arm.method.title if arm.name == arm.method.name else arm.name
            points.append(_Point(_line(title, arm, others), values[0], grid, arm))
    return points


def _values(arm: Arm, parameter: str) -> list[Any]:
    """The distinct ones in its cells. A variant's name leaves out a value that is the default."""
    if parameter in arm.setting:
        return [arm.setting[parameter]]
    found = (json.loads(cell.params or "{}") for cell in arm.cells(arm.by_task))
    return list({repr(p[parameter]): p[parameter] for p in found if parameter in p}.values())


def _options(grid: Grid, among: Sequence[Grid], usual: Mapping[str, Any]) -> dict[str, Any]:
    """Its value of each option that any of these tables changes."""
    names = sorted({name for other in among for name in other.arena.options})
    return {name: grid.arena.options.get(name, usual.get(name, _USUAL)) for name in names}


def _line(title: str, arm: Arm, others: Mapping[str, Any]) -> str:
    said = [title, *(f"{name}={value}" for name, value in others.items())]
    return ", ".join(said) + ("" if arm.is_ranked else " (sees more target labels)")


def _panel(title: str, axis: str, points: Sequence[_Point], notes: list[str]) -> Panel:
    is_labelled = any(scored_tasks(p.arm, p.grid.tasks) for p in points)
    is_estimated = any(scored_tasks(p.arm, p.grid.tasks, "label_free_score") for p in points)
    metric = "label_free_score" if is_estimated and not is_labelled else "accuracy"
    scores = _level_scores(title, points, metric, notes)
    positions, names = _positions([point.value for point in points])
    series: dict[str, dict[float, Score | None]] = defaultdict(dict)
    for point in points:
        series[point.line] = dict.fromkeys(sorted(positions)) if names else {}
    for i in sorted(range(len(points)), key=lambda i: positions[i]):
        series[points[i].line][positions[i]] = scores[i]
    log_x = not names and wants_log_axis(positions)
    return lines(title, (axis, MEASURES[metric]), series, log_x, names)


def _level_scores(
    title: str, points: Sequence[_Point], metric: str, notes: list[str]
) -> list[Score | None]:
    """Each point's mean, over the tasks that all the points with any result finished."""
    finished = [scored_tasks(point.arm, point.grid.tasks, metric) for point in points]
    with_results = [set(tasks) for tasks in finished if tasks]
    shared = sorted(set.intersection(*with_results)) if with_results else []
    scores = [score(p.arm, shared or own, metric) for p, own in zip(points, finished, strict=True)]
    if with_results and not shared:
        notes.append(f"On {title}, the points share no task: each is the mean over its own.")
    elif any(len(tasks) > len(shared) for tasks in with_results):
        notes.append(f"On {title}, over the {counted(len(shared), 'task')} that all points have.")
    if len(counts := sorted({len(s.seeds) for s in scores if s and s.seeds})) > 1:
        notes.append(f"On {title}, points have from {counts[0]} to {counts[-1]} seeds.")
    if gaps := [f"{p.line} at {p.value}" for p, s in zip(points, scores, strict=True) if not s]:
        notes.append(f"On {title}, no result for {listed(gaps, most=4)}.")
    notes += [note for point in points for note in left_out_notes(point.grid)]
    return scores


def _positions(values: Sequence[Any]) -> tuple[list[float], dict[float, str]]:
    """Numbers stand at their value. If any is no number, all are spaced evenly and named."""

    def is_number(value: Any) -> bool:
        return type(value) in (int, float) and abs(value) < float("inf")

    if all(map(is_number, values)):
        return [float(value) for value in values], {}
    names = [f"{value:g}" if is_number(value) else str(value) for value in values]
    keys = [(0, v, n) if is_number(v) else (1, 0, n) for v, n in zip(values, names, strict=True)]
    order = sorted(set(keys))
    positions = [float(order.index(key)) for key in keys]
    return positions, dict(zip(positions, names, strict=True))
