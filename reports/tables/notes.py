"""The notes under a table: its protocol, data, scaling, methods and settings."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from viewshift.catalogue import CLASSES, DEFAULT_METHOD, Fidelity, Origin, Setting, controls_for
from viewshift.reports.groups import Group, ResultRow, Variant
from viewshift.reports.tables.model import Notes, Routine, Text
from viewshift.reports.tuning import was_tuned
from viewshift.wording import counted, listed

_PROTOCOLS = {
    "held_out": (
        "Inductive: {percent} of the target's rows, drawn by the seed, are unseen in fitting, and "
        "they alone are scored."
    ),
    "target_labels": (
        "Every method is given the same {value} labelled target rows{each}, drawn by the seed "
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
WARNING, _MOST_WARNINGS = "Warning: ", 12
# A table may go into a user's paper, where "we" would mean them.
_ORIGINS = {Origin.PAPER: "the paper", Origin.UNTUNED: "built in, not tuned on these tasks"}
_POOLED = "Several sources: each target's source, rest, is all the other domains together."


def protocol_notes(group: Group) -> list[str]:
    options = group.id.options
    each = " per class" * (group.measure.kind == CLASSES)
    notes = [
        words.format(value=options[name], each=each, percent=f"{100 * options[name]:g}%")
        for name, words in _PROTOCOLS.items()
        if name in options
    ]
    is_pooled = group.built_in and all(task.startswith("rest->") for task in group.tasks)
    return [*notes, _POOLED] if is_pooled or options.get("sources") == "rest" else notes


def scaling_notes(group: Group, variants: Iterable[Variant]) -> list[str]:
    found = {cell.scaling or group.suite.scaling for cell in _cells(group, variants)}
    return [Routine(f"Scaling: {words.rstrip('.') or 'not recorded'}.") for words in sorted(found)]


def data_notes(group: Group, variants: Iterable[Variant]) -> list[str]:
    found = {cell.data_note for cell in _cells(group, variants)}
    notes = [f"Data: {note.rstrip('.')}." for note in sorted(found) if note]
    about = _ABOUT_THE_DATA.get(group.suite.name) if group.built_in else None
    return [*notes, about] if about else notes


def warning_notes(group: Group) -> list[str]:
    """What a user was warned of when their data was read. It may be why a score is high."""
    warnings = group.account.warnings
    notes = [WARNING + warning for warning in warnings[:_MOST_WARNINGS]]
    if n_more := len(warnings[_MOST_WARNINGS:]):
        notes.append(f"The report has {counted(n_more, 'more warning')} about the data.")
    return notes


def extent_notes(
    group: Group, tasks: Sequence[str], partial: Mapping[str, Sequence[str]]
) -> list[str]:
    """Which tasks stand behind a table's means, if not all of the suite's."""
    total = group.n_possible_tasks
    notes = [f"Over {len(tasks)} of the suite's {total} tasks."] if len(tasks) < total else []
    if partial:
        notes.append("Some methods were run on fewer tasks, so compare within a column only.")
    means = {name: part for name, part in partial.items() if len(part) > 1}
    return notes + [f"{name} is over {listed(part, _MOST_NAMED)}." for name, part in means.items()]


def left_out_notes(group: Group) -> list[str]:
    by_cause: dict[str, Counter[str]] = defaultdict(Counter)
    for variant, cause, n_cells in group.left_out:
        by_cause[cause][variant] += n_cells
    return [
        f"Left out, because {cause}: {counted(counts.total(), 'stored cell')} of "
        f"{listed(sorted(counts), most=4)}."
        for cause, counts in sorted(by_cause.items())
    ]


def left_out_total(groups: Iterable[Group]) -> list[str]:
    """One count for several suites, where `left_out_notes` would be too long."""
    n_cells = sum(n for group in groups for _, _, n in group.left_out)
    return [f"Left out as superseded: {counted(n_cells, 'stored cell')}."] if n_cells else []


def _cells(group: Group, variants: Iterable[Variant]) -> list[ResultRow]:
    return [cell for variant in variants for cell in variant.cells(group.tasks)]


FALL_BACK = (
    "FLORAL was run with fall_back=True: it answers as logistic regression on the labelled target "
    "rows, unless its boosting beats that in cross-validation."
)


def falls_back(variant: Variant) -> bool:
    """Whether this is FLORAL with its fall-back on, as its cells' own parameters say."""
    return variant.method.name == "floral" and any(p.get("fall_back") for p in variant.parameters())


def variant_label(variant: Variant, notes: Notes, label: str | None = None) -> Text:
    """Its name, marked if it saw target labels that its rivals did not, or falls back."""
    footnotes = []
    if share := variant.label_share:
        footnotes.append(
            f"Given {share:.0%} of the target's labels and scored on the rest, so not ranked."
        )
    if falls_back(variant):
        footnotes.append(FALL_BACK)
    if variant.first.selection == "oracle":
        footnotes.append("Oracle: its setting was picked by the target's labels, so not ranked.")
    return Text(label or variant.label, marks=notes.mark(*footnotes))


def annotate(notes: Notes, group: Group, variants: Sequence[Variant]) -> None:
    """Add the conditions of these variants' scores, and where methods and settings come from."""
    notes.add(*conditions(group, variants))
    # The suite's description is of its usual options.
    if group.suite.seed_draws and not group.id.options:
        notes.detail(f"A seed draws {group.suite.seed_draws}.")
    for origin, found in _settings(group, variants).items():
        if origin in _ORIGINS:
            notes.detail(f"Settings ({_ORIGINS[origin]}): {'; '.join(found)}.")
    notes.detail(*_fidelity(variants))


def conditions(group: Group, variants: Sequence[Variant]) -> list[str]:
    """What changes how a table of these variants is read."""
    return [*suite_conditions(group, variants), *auto_notes((group, v) for v in variants)]


def suite_conditions(group: Group, variants: Sequence[Variant]) -> list[str]:
    """Those of `conditions` that a table of several suites gives suite by suite."""
    return [
        *warning_notes(group),
        *filter(None, [group.measure.meaning]),
        *left_out_notes(group),
        *protocol_notes(group),
        *scaling_notes(group, variants),
        *data_notes(group, variants),
        *tuning_notes(group, variants),
        *budget_notes(variants),
    ]


def budget_notes(variants: Iterable[Variant]) -> list[str]:
    """How many settings each method tried in a run, if any searched."""
    by_budget: dict[str, list[str]] = defaultdict(list)
    for variant in variants:
        cells = (cell for cell in variant.cells(variant.by_task) if cell.status == "ok")
        if not (tried := sorted({len(json.loads(cell.trials or "[]")) for cell in cells})):
            continue
        words = " to ".join(map(str, dict.fromkeys([tried[0], tried[-1]])))
        if tried == [0]:
            words = "an unrecorded number" if variant.first.selection else ""
        elif tried[0] < (budget := variant.setting.get("trials") or 0):
            words += f" of the {budget} allowed"
        by_budget[words].append(variant.label)
    if not any(words[:1].isdigit() for words in by_budget):
        return []
    searched = (f"{words} for {listed(names)}" for words, names in by_budget.items() if words)
    others = " The others ran with one fixed setting." * ("" in by_budget)
    return [f"Settings tried in each run: {'; '.join(searched)}.{others}"]


def controls_run(controls: Sequence[Variant]) -> list[str]:
    """A note naming the controls that were run, if some were not."""
    if not controls:
        return ["No control has a result here."]
    present = {variant.method.name for variant in controls}
    run = listed(variant.label for variant in controls)
    absent = listed(name for name in controls_for(controls[0].measure.kind) if name not in present)
    return [Routine(f"Controls: {run}. No result from {absent}.")] if absent else []


def tuning_notes(group: Group, variants: Sequence[Variant]) -> list[str]:
    """Which built-in methods and settings were shaped by this data set's target accuracy.

    Only the methods named are spoken of, so that every table of a data set agrees.
    """
    if not group.built_in:
        return []
    tuned = listed(v.method.title for v in variants if was_tuned(group, v.method))
    chosen = [f"the defaults of {tuned}"] if tuned else []
    chosen += _settings(group, variants).get(Origin.CHOSEN, [])
    ours = (v.method for v in variants if v.method.fidelity is Fidelity.OURS)
    unseen = listed(method.title for method in ours if not was_tuned(group, method))
    seen = f"Chosen in viewshift while looking at target {judged_in(group)} on this data set"
    return [
        *[f"{seen}: {'; '.join(chosen)}."] * bool(chosen),
        *[f"Held out for {unseen}: not developed on this data set."] * bool(unseen),
    ]


def auto_notes(entrants: Iterable[tuple[Group, Variant]]) -> list[str]:
    """What favours `auto`, if it is among these and has a rival."""
    entrants = list(entrants)
    own = [(g, v) for g, v in entrants if v.method.name == DEFAULT_METHOD]
    rivals = [v for _, v in entrants if v.method.name != DEFAULT_METHOD]
    if not (own and rivals):
        return []
    n_datasets = len({group.suite.dataset for group, _ in own})
    n_seen = len({group.suite.dataset for group, v in own if was_tuned(group, v.method)})
    share = "all" if n_seen == n_datasets else "most" if 2 * n_seen > n_datasets else "some"
    where = f"{share} of these data sets ({n_seen} of {n_datasets})"
    facts = [f"was designed on {where if n_datasets > 1 else 'this data set'}"] * bool(n_seen)
    facts += ["faces rivals at fixed settings"] * any(not v.first.selection for v in rivals)
    said = f"Auto, viewshift's own blend of several methods, {', and '.join(facts)}."
    return [said] if facts else []


def judged_in(group: Group) -> str:
    """A word for what the target's labels would measure."""
    return "accuracy" if group.measure.kind == CLASSES else "error"


def _settings(group: Group, variants: Sequence[Variant]) -> dict[Origin, list[str]]:
    by_origin = defaultdict(list)
    for setting in group.suite.settings:
        if variant := next((v for v in variants if _was_run_with(v, setting)), None):
            where = f" on {', '.join(setting.tasks)}" if setting.tasks else ""
            text = f"{variant.method.title} {setting.parameter}={setting.value}{where}"
            by_origin[setting.origin].append(text)
    return by_origin


def _was_run_with(variant: Variant, setting: Setting) -> bool:
    """Whether the cells used this setting. The suite may have had others when they were run."""
    if variant.method.name != setting.method or setting.parameter in variant.setting:
        return False
    wanted = setting.parameter, json.loads(json.dumps(setting.value))
    return any(wanted in found.items() for found in variant.parameters(setting.tasks))


def _fidelity(variants: Sequence[Variant]) -> list[str]:
    methods = {v.method.name: v.method.for_kind(v.measure.kind) for v in variants}.values()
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
