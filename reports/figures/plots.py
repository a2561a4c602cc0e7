"""The headline figure, and the DLRC paper's bar charts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from matplotlib.axes import Axes

from viewshift.catalogue import CONTROLS, Fidelity
from viewshift.reports import study_cells
from viewshift.reports.arms import Arm, Grid
from viewshift.reports.bootstrap import Bootstrap
from viewshift.reports.figures.drawing import (
    ACCURACY,
    COLOURS,
    Panel,
    bars,
    curves,
    draw,
    finish,
    fit_bars,
    lines,
    means_and_errors,
    wants_log_axis,
)
from viewshift.reports.figures.pictures import Picture
from viewshift.reports.kinds import PAPERS_METHODS
from viewshift.reports.ranks import Standings
from viewshift.reports.scores import Score, score
from viewshift.wording import counted, one_line

ERROR_BARS = "Error bars are standard errors over seeds; a result computed once has none."

_BAR_CHARTS = {"2": ("usps-mnist", "msrc-voc"), "3": ("reuters",)}
_ROLES = {
    "Ours": COLOURS[2],
    "DLRC, MVT-DAE": COLOURS[1],
    "Others": COLOURS[0],
    "Controls": COLOURS[7],
}


def headline_figure(standings: Standings) -> list[Picture]:
    if len(standings.ranks) < 2:
        return []
    caption = "Each data set weighs the same, whether or not a method was tuned on it."
    ranks = {
        next(iter(arms.values())): Score(standings.ranks[name], None, ())
        for name, arms in standings.arms.items()
        if name in standings.ranks
    }
    title = f"Over {counted(len(standings.datasets), 'data set')}{standings.mark}"
    return [draw("headline", caption, [_method_bars(title, "Mean rank, 1 is best", ranks)])]


def paper_bar_charts(grids: Sequence[Grid]) -> list[Picture]:
    pictures = []
    for number, suites in _BAR_CHARTS.items():
        panels = [
            _method_bars(
                f"{task} on {grid.arena.name}", ACCURACY, {a: score(a, [task]) for a in arms}
            )
            for grid in grids
            if grid.suite.name in suites and not grid.study and not grid.arena.options
            if (arms := grid.defaults([*CONTROLS, *grid.suite.paper_methods]))
            for task in grid.tasks_of(arms)
        ]
        if panels:
            caption = f"After the DLRC paper's Figure {number}. {ERROR_BARS}"
            pictures.append(draw(f"dlrc-figure-{number}", caption, panels))
    return pictures


def _method_bars(title: str, measure: str, scores: Mapping[Arm, Score | None]) -> Panel:
    """A named bar for each method, coloured by its role."""

    def panel(axes: Axes) -> None:
        fit_bars(axes, len(scores))
        keys = {}
        for role, colour in _ROLES.items():
            places = {
                i: found for i, (arm, found) in enumerate(scores.items()) if _role(arm) == role
            }
            if places:
                means, errors = means_and_errors(list(places.values()))
                keys[role] = axes.barh(list(places), means, xerr=errors, color=colour)
                for place, found in places.items():
                    words = f" {found.mean:.1f}" if found else " no result"
                    end = found.mean + (found.stderr or 0) if found else 0
                    axes.text(end, place, words, va="center", fontsize=8)
        axes.set_yticks(range(len(scores)), [one_line(arm.label) for arm in scores])
        axes.set_ylim(len(scores) - 0.4, -0.6)
        axes.margins(x=0.12)
        finish(axes, title, (measure, ""), keys, grid="x")

    return panel


def _role(arm: Arm) -> str:
    ours, papers, others, controls = _ROLES
    if arm.method.fidelity is Fidelity.OURS:
        return ours
    if arm.method.name in PAPERS_METHODS:
        return papers
    return controls if arm.method.name in CONTROLS else others


def study_figure(study: str, grids: Sequence[Grid], bootstrap: Bootstrap) -> list[Picture]:
    if study not in _FIGURES:
        return []
    build, caption = _FIGURES[study]
    panels = [panel for grid in grids if grid.study == study for panel in build(grid, bootstrap)]
    return [draw(study, caption, panels)] if panels else []


def _name(arm: Arm, label: str) -> str:
    return label if arm.is_ranked else f"{label} (sees target labels)"


def _sweep_panels(grid: Grid, _: Bootstrap) -> Iterator[Panel]:
    for sweep in study_cells.sweeps(grid):
        series = {
            task: {value: score(arm, [task]) for value, arm in sweep.arms.items()}
            for task in sweep.tasks
        }
        if len(sweep.tasks) > 3:
            series["Mean"] = {value: score(arm, sweep.tasks) for value, arm in sweep.arms.items()}
        log_x = wants_log_axis(sweep.arms)
        title = f"{sweep.method_title} on {grid.arena.name}"
        yield lines(title, (sweep.axis, ACCURACY), series, log_x)


def _missing_view_panels(grid: Grid, _: Bootstrap) -> Iterator[Panel]:
    for views_lost, by_share in study_cells.by_views_lost(grid).items():
        series: dict[str, dict[float, Score | None]] = defaultdict(dict)
        for share, arms in by_share.items():
            for arm in arms:
                series[_name(arm, arm.method.title)][round(100 * share)] = score(arm, grid.tasks)
        title = f"{grid.arena.name}: rows lose {counted(views_lost, 'view')}"
        yield lines(title, ("Target rows affected (%)", ACCURACY), series)


def _convergence_panels(grid: Grid, _: Bootstrap) -> Iterator[Panel]:
    for arm in grid.arms:
        title, tasks = f"{_name(arm, arm.method.title)} on {grid.arena.name}", grid.tasks_of([arm])
        residuals = {name: _curves(arm, tasks, name) for name in study_cells.RESIDUALS}
        if all(residuals.values()):
            for name, series in residuals.items():
                labels = "Pass", f"Relative {name.replace('_', ' ')}"
                yield curves(title, labels, series, log_y=True)
        elif accuracies := _curves(arm, tasks, "target_accuracy"):
            errors = {
                task: {step: 100 * (1 - accuracy) for step, accuracy in curve.items()}
                for task, curve in accuracies.items()
            }
            yield curves(title, ("Step", "Target error (%)"), errors)


def _curves(arm: Arm, tasks: Sequence[str], name: str) -> dict[str, dict[int, float]]:
    return {task: curve for task in tasks if (curve := study_cells.mean_curve(arm, task, name))}


def _ablation_panels(grid: Grid, _: Bootstrap) -> Iterator[Panel]:
    groups = {task: [task] for task in grid.tasks} | {"Mean": grid.tasks}
    series = {
        _name(arm, arm.label): [score(arm, tasks) for tasks in groups.values()] for arm in grid.arms
    }
    yield bars(grid.arena.name, ACCURACY, list(groups), series)


def _selection_panels(grid: Grid, bootstrap: Bootstrap) -> Iterator[Panel]:
    def loss(oracle: Arm, arm: Arm | None) -> Score | None:
        found = arm and bootstrap.difference(oracle, arm, grid.tasks)
        if not found:
            return None
        return Score(found.estimate, None if found.has_too_few_seeds else found.stderr, ())

    if rivals := study_cells.oracle_rivals(grid):
        series = {
            rule or "defaults": [loss(oracle, arms.get(rule)) for oracle, arms in rivals.items()]
            for rule in ("", *study_cells.LABEL_FREE_RULES)
        }
        methods = [oracle.method.title for oracle in rivals]
        yield bars(grid.arena.name, "Points lost against the oracle", methods, series)


_FIGURES: dict[str, tuple[Callable[[Grid, Bootstrap], Iterator[Panel]], str]] = {
    "sensitivity": (_sweep_panels, ERROR_BARS),
    "dictionary-size": (_sweep_panels, ERROR_BARS),
    "depth": (_sweep_panels, ERROR_BARS),
    "missing-views": (_missing_view_panels, ERROR_BARS),
    "convergence": (
        _convergence_panels,
        "Means over seeds. A step is a different amount of work in each method, so each has its "
        "own axis.",
    ),
    "ablation": (_ablation_panels, f"Each method with one part taken out. {ERROR_BARS}"),
    "selection": (
        _selection_panels,
        "What each rule loses against picking by the target's labels. Error bars are the "
        "bootstrap's standard errors, where there are seeds enough.",
    ),
}
