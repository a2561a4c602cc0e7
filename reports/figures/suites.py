"""The headline figure, and the DLRC paper's bar charts."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from viewshift.catalogue import CONTROLS, Fidelity
from viewshift.reports.arms import Arm, Grid
from viewshift.reports.figures.drawing import (
    ACCURACY,
    COLOURS,
    Panel,
    draw,
    finish,
    fit_bars,
    means_and_errors,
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
