"""The report's answer: accuracy by kind of data, and which method to use for each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from viewshift.catalogue import Fidelity
from viewshift.reports.advice import FALLBACK, RULE, best_candidate, fallback
from viewshift.reports.arms import Arm
from viewshift.reports.bootstrap import MORE_SEEDS, SCOPE, Bootstrap
from viewshift.reports.contests import SATURATED, Contest, Pool
from viewshift.reports.kinds import PAPERS_METHODS
from viewshift.reports.overview import Line, Overview
from viewshift.reports.scores import Score
from viewshift.reports.tables.conditions import (
    data_notes,
    left_out_notes,
    left_out_total,
    scaling_notes,
)
from viewshift.reports.tables.model import ABSENT, Notes, Table, Text, texts
from viewshift.reports.tables.scoring import interval_words, score_text
from viewshift.reports.tuning import was_tuned
from viewshift.wording import listed, signed

NO_CLEAR_GAIN = "no method clearly beats the control"
SAME_TASKS = (
    "A row compares the same tasks and seeds, with no target labels, and each data set counts once."
)


def kind_table(overview: Overview) -> Table:
    notes, lines = Notes(), overview.lines
    named: dict[str, Line] = {}
    for line in lines:
        status = "held out" if line.is_held_out else "development"
        which = f" ({', '.join(line.pool.datasets)})" * (f"{line.kind}, {status}" in named)
        named[f"{line.kind}{which}, {status}"] = line
    rows = [_kind_row(name, line, notes) for name, line in named.items()]
    notes.remark(
        "Best is in hindsight, by the target's labels: the control on each suite, and the rival "
        "on the whole row. Rivals are the methods of other papers.",
        "Development: target accuracy on these data sets shaped Auto, DLRC or MVT-DAE. Held out: "
        "it shaped none of them.",
        f"{SAME_TASKS} Mean ± standard error over seeds; bold is the highest mean.",
        " ".join(f"{name}: {', '.join(line.pool.datasets)}." for name, line in named.items()),
    )
    describe_suites(notes, overview.usual.contests)
    header = texts("Data", "Data sets", "Best control", "DLRC", "MVT-DAE", "Best rival")
    header += texts("Rival's name", "Auto")
    title = f"Mean accuracy (%) by kind of data, with the best picked in hindsight{overview.mark}"
    return Table(title + _sample(overview), header, rows, notes, is_reference=True)


def advice_table(overview: Overview, bootstrap: Bootstrap) -> Table:
    notes = Notes()
    rows = [
        [Text(name, marks=saturation_marks(pool, notes)), *_advice(pool, bootstrap, notes)]
        for name, pool in overview.groups.items()
    ]
    notes.remark(
        "Gains are in points over each suite's best control. The control and the method are "
        f"picked in hindsight. {SAME_TASKS}",
        f"{RULE} {FALLBACK}",
        "Ahead on and Tuned on count data sets. Where a method was tuned, expect less on new data.",
    )
    notes.detail(SCOPE)
    describe_suites(notes, overview.contests)
    header = texts("Data", "Advice", "Best method", "Gain", "Interval", "Worst task")
    header += texts("Ahead on", "Tuned on")
    title = f"Which method to use, by its gain in points over the best control{overview.mark}"
    return Table(title + _sample(overview), header, rows, notes, prose=True, is_reference=True)


def saturation_marks(pool: Pool, notes: Notes) -> tuple[int, ...]:
    names = listed(contest.grid.suite.name for contest in pool.contests if contest.is_saturated)
    words = f"Saturated: on {names}, two methods or more score {SATURATED:g}% or above."
    return notes.mark(words) if names else ()


def describe_suites(notes: Notes, contests: Sequence[Contest]) -> None:
    """Add each suite's scaling, data and superseded cells, with the suites that each is true of."""
    notes.remark(*left_out_total(contest.grid for contest in contests))
    if cut := [f"{c.grid.suite.name} ({c.cut_to})" for c in contests if c.cut_to]:
        notes.remark(f"Cut to the seeds that the methods share: {listed(cut)}.")
    suites = defaultdict(list)
    for grid, arms in ((contest.grid, contest.scores) for contest in contests):
        for note in (*left_out_notes(grid), *scaling_notes(grid, arms), *data_notes(grid, arms)):
            suites[note].append(grid.suite.name)
    notes.detail(
        *(f"{note.removesuffix('.')} ({listed(names)})." for note, names in suites.items())
    )


def _sample(overview: Overview) -> str:
    """For a title, since no error allows for the choice of tasks."""
    used = sum(len(contest.tasks) for contest in overview.usual.contests)
    possible = sum(contest.grid.n_possible_tasks for contest in overview.usual.contests)
    return f", on {used} of {possible} tasks" if used < possible else ""


def _kind_row(title: str, line: Line, notes: Notes) -> list[Text]:
    pool = line.pool
    name = Text(title, marks=saturation_marks(pool, notes))
    rivals = (name for name, arm in pool.methods.items() if _is_rival(arm))
    rival = max(rivals, key=pool.gain, default="")
    scores: dict[str | None, Score] = {None: pool.score(None)}
    scores |= {n: pool.score(n) for n in ("dlrc", "mvt-dae", rival, "auto") if n in pool.methods}
    best = max(round(found.mean, 1) for found in scores.values())

    def cell(method: str | None) -> Text:
        if method not in scores:
            return Text(ABSENT, marks=notes.mark("No result on some task or seed of this row."))
        tuned = line.is_held_out and any(_tuned_on(pool, method))
        marks = notes.mark("Not held out: we tuned this method on that data.") if tuned else ()
        return Text(score_text(scores[method]), round(scores[method].mean, 1) == best, marks)

    label = pool.methods[rival].label if rival else ABSENT
    figures = [cell(method) for method in (None, "dlrc", "mvt-dae", rival)]
    return [name, *texts(len(pool.datasets)), *figures, Text(label), cell("auto")]


def _is_rival(arm: Arm) -> bool:
    return arm.method.fidelity is not Fidelity.OURS and arm.method.name not in PAPERS_METHODS


def _tuned_on(pool: Pool, name: str | None) -> Iterable[bool]:
    """For each data set. None stands for its best control."""
    for part in pool.datasets.values():
        yield any(
            was_tuned(c.grid, c.control if name is None else c.methods[name]) for c in part.contests
        )


def _advice(pool: Pool, bootstrap: Bootstrap, notes: Notes) -> list[Text]:
    if not (best := best_candidate(pool, bootstrap)):
        why = notes.mark("No method has a result on all of these suites.")
        return [Text("not judged", marks=why), *texts(*[ABSENT] * 6)]
    if best.is_clear:
        advice = Text(best.arm.label, bold=True)
    elif best.is_judged:
        choices = " or ".join(arm.label for arm in fallback(pool, best))
        advice = Text(f"{choices}: {NO_CLEAR_GAIN}")
    else:
        advice = Text("not judged", marks=notes.mark(MORE_SEEDS))
    loss, contest, _ = pool.worst(best.name)
    return [
        advice,
        *texts(best.arm.label, signed(best.gain)),
        *texts(interval_words(best.difference, best.comparisons) if best.difference else ABSENT),
        *texts(f"{signed(loss)} on {contest.grid.suite.name}"),
        *texts(f"{best.n_ahead} of {best.n_datasets}"),
        *texts(f"{sum(_tuned_on(pool, best.name))} of {best.n_datasets}"),
    ]
