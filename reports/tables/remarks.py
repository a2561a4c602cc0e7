"""What a reader must know about a table's methods, settings and data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from viewshift.catalogue import Fidelity
from viewshift.reports.arms import Arm, Grid
from viewshift.reports.tables.model import Notes, Text

HELD_OUT = ("msrc-voc", "reuters")

_TUNED_ON = ("corel", "office-caltech")
_TUNED_METHODS = ("dlrc", "mvt-dae")


def arm_label(arm: Arm, notes: Notes, label: str | None = None) -> Text:
    """Its name, marked if it saw target labels."""
    footnotes = []
    if share := arm.method.target_label_share:
        footnotes.append(
            f"Given {share:.0%} of the target's labels and scored on the rest, so not ranked."
        )
    if arm.first.selection == "oracle":
        footnotes.append("Oracle: its setting was picked by the target's labels, so not ranked.")
    return Text(label or arm.label, marks=notes.mark(*footnotes))


def development_status(grid: Grid, arms: Iterable[Arm]) -> list[str]:
    """Whether our own methods were designed while looking at this suite."""
    ours = ", ".join(
        dict.fromkeys(arm.method.title for arm in arms if arm.method.fidelity is Fidelity.OURS)
    )
    if not ours or not grid.built_in:
        return []
    if grid.suite.name in HELD_OUT:
        return [f"Held out for {ours}: run only once their design was final."]
    return [f"Development results for {ours}: designed while looking at these tasks."]


def defaults_were_tuned_on(suite: str) -> bool:
    return suite in _TUNED_ON


def data_notes(grid: Grid, arms: Iterable[Arm]) -> list[str]:
    found = {cell.data_note for arm in arms for cell in arm.cells(grid.tasks)}
    return [f"Data: {note.rstrip('.')}." for note in sorted(found) if note]


def background(grid: Grid, arms: Sequence[Arm]) -> list[str]:
    draws = [f"A seed draws {grid.suite.seed_draws}."] if grid.suite.seed_draws else []
    return [
        *draws,
        *data_notes(grid, arms),
        *development_status(grid, arms),
        *_settings(grid, arms),
        *_fidelity(arms),
    ]


def _settings(grid: Grid, arms: Sequence[Arm]) -> list[str]:
    titles = {arm.method.name: arm.method.title for arm in arms}
    by_origin = defaultdict(list)
    for setting in grid.suite.settings:
        applies = any(
            arm.method.name == setting.method
            and setting.parameter not in arm.setting
            and (setting.tasks is None or arm.cells(setting.tasks))
            for arm in arms
        )
        if applies:
            where = f" on {', '.join(setting.tasks)}" if setting.tasks else ""
            text = f"{titles[setting.method]} {setting.parameter}={setting.value}{where}"
            by_origin[setting.origin].append(text)
    lines = [f"Settings ({origin}): {'; '.join(found)}." for origin, found in by_origin.items()]
    tuned = " and ".join(titles[name] for name in _TUNED_METHODS if name in titles)
    if tuned and grid.built_in and defaults_were_tuned_on(grid.suite.dataset):
        lines.append(f"Our defaults for {tuned} were chosen while looking at this data set.")
    return lines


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
