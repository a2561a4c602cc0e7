"""In words: the protocol, data and scaling of a table's cells, and the cells that it leaves out."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from viewshift.catalogue import Fidelity, Origin, Setting
from viewshift.reports.arms import Arm, Grid, ResultRow
from viewshift.reports.scores import absent_controls
from viewshift.reports.tables.model import Notes, Routine, Text
from viewshift.reports.tuning import was_tuned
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


FALL_BACK = (
    "FLORAL was run with fall_back=True: it answers as logistic regression on the labelled target "
    "rows, unless its boosting beats that in cross-validation."
)


def falls_back(arm: Arm) -> bool:
    """The cells decide, since they may be of a release whose default was another."""
    found = {cell.params for cell in arm.cells(arm.by_task) if cell.method == "floral"}
    return any(json.loads(text or "{}").get("fall_back") for text in found)


def arm_label(arm: Arm, notes: Notes, label: str | None = None) -> Text:
    """Its name, marked if it saw target labels that its rivals did not, or falls back."""
    footnotes = []
    if share := arm.label_share:
        footnotes.append(
            f"Given {share:.0%} of the target's labels and scored on the rest, so not ranked."
        )
    if falls_back(arm):
        footnotes.append(FALL_BACK)
    if arm.first.selection == "oracle":
        footnotes.append("Oracle: its setting was picked by the target's labels, so not ranked.")
    return Text(label or arm.label, marks=notes.mark(*footnotes))


def annotate(notes: Notes, grid: Grid, arms: Sequence[Arm]) -> None:
    """Add all that stands under a table of these arms' scores."""
    notes.remark(*conditions(grid, arms))
    notes.detail(*(line for line in background(grid, arms) if line not in notes.remarks))


def conditions(grid: Grid, arms: Sequence[Arm]) -> list[str]:
    """What changes how a table of these arms is read."""
    return [
        *left_out_notes(grid),
        *protocol_notes(grid),
        *scaling_notes(grid, arms),
        *data_notes(grid, arms),
        *development_status(grid, arms),
        *tuning_notes(grid, arms),
    ]


def background(grid: Grid, arms: Sequence[Arm]) -> list[str]:
    """The conditions, and where the methods and their settings come from."""
    # The suite's description is of its usual options.
    draws = not grid.arena.options and grid.suite.seed_draws
    by_origin = _settings(grid, arms)
    by_origin.pop(Origin.CHOSEN, None)
    return [
        *conditions(grid, arms),
        *([f"A seed draws {draws}."] if draws else []),
        *(f"Settings ({origin}): {'; '.join(found)}." for origin, found in by_origin.items()),
        *_fidelity(arms),
    ]


def controls_run(controls: Sequence[Arm]) -> list[str]:
    """Which controls there are, if not all."""
    if not controls:
        return ["No control has a result here."]
    run, absent = listed(arm.label for arm in controls), listed(absent_controls(controls))
    return [Routine(f"Controls: {run}. No result from {absent}.")] if absent else []


def development_status(grid: Grid, arms: Iterable[Arm]) -> list[str]:
    """Whether our own methods were designed while looking at this suite."""
    ours = [arm for arm in arms if arm.method.fidelity is Fidelity.OURS and grid.built_in]
    notes = []
    if seen := listed(arm.method.title for arm in ours if was_tuned(grid, arm)):
        notes.append(
            f"Development results for {seen}: these tasks were not held out from their design."
        )
    if unseen := listed(arm.method.title for arm in ours if not was_tuned(grid, arm)):
        notes.append(
            f"Held out for {unseen}: accuracy on this data set did not shape their design."
        )
    return notes


def tuning_notes(grid: Grid, arms: Sequence[Arm]) -> list[str]:
    """Which defaults and settings were chosen in sight of this data set's target accuracy."""
    built_in = [arm for arm in arms if arm.method.fidelity is not Fidelity.EXTERNAL]
    if not grid.built_in or not built_in:
        return []
    tuned = listed(arm.method.title for arm in built_in if was_tuned(grid, arm))
    chosen = [f"the defaults of {tuned}"] if tuned else []
    chosen += _settings(grid, arms).get(Origin.CHOSEN, [])
    if chosen:
        return [f"Chosen while looking at target accuracy on this data set: {'; '.join(chosen)}."]
    return [Routine("We tuned no method on this data set; a paper's own settings may have been.")]


def _settings(grid: Grid, arms: Sequence[Arm]) -> dict[Origin, list[str]]:
    by_origin = defaultdict(list)
    for setting in grid.suite.settings:
        if arm := next((arm for arm in arms if _was_run_with(arm, setting)), None):
            where = f" on {', '.join(setting.tasks)}" if setting.tasks else ""
            text = f"{arm.method.title} {setting.parameter}={setting.value}{where}"
            by_origin[setting.origin].append(text)
    return by_origin


def _was_run_with(arm: Arm, setting: Setting) -> bool:
    """The cells decide, since the suite may have had other settings when they were run."""
    if arm.method.name != setting.method or setting.parameter in arm.setting:
        return False
    wanted = setting.parameter, json.loads(json.dumps(setting.value))
    found = {cell.params for cell in arm.cells(setting.tasks or arm.by_task)}
    return any(wanted in json.loads(text or "{}").items() for text in found)


def _fidelity(arms: Sequence[Arm]) -> list[str]:
    methods = {arm.method.name: arm.method for arm in arms}.values()
    lines = []
    for fidelity in Fidelity:
        described = [
            f"{method.title} ({facts})" if facts else method.title
            for method in methods
            if method.fidelity is fidelity
            for facts in ["; ".join(filter(None, (method.citation, method.note)))]
        ]
        if described:
            lines.append(f"{fidelity.capitalize()}: {', '.join(described)}.")
    return lines
