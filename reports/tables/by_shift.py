"""Gains over the best control across the suites: which methods suit which data and shift."""

from viewshift.reports.contests import Contest, Pool
from viewshift.reports.kinds import FAMILIES
from viewshift.reports.overview import Overview, kind_of
from viewshift.reports.tables.by_kind import SAME_TASKS, describe_suites, saturation_marks
from viewshift.reports.tables.model import ABSENT, Notes, Table, Text, texts
from viewshift.reports.tables.scoring import score_text
from viewshift.wording import signed

_HINDSIGHT = "Each suite's best control is picked in hindsight, by the target's labels."


def method_gains(overview: Overview) -> Table:
    """Methods down, kinds of data across: the mean gain, and that on the worst task."""
    notes, groups = Notes(), overview.groups
    header = [Text(name, marks=saturation_marks(pool, notes)) for name, pool in groups.items()]
    methods = {name: arm for pool in groups.values() for name, arm in pool.methods.items()}
    # A method of one paper's table would fill a row with dashes.
    shown = [
        name
        for name in methods
        if 2 * sum(name in p.methods for p in groups.values()) >= len(groups)
    ]
    columns = [_mean_and_worst(pool, shown) for pool in groups.values()]
    rows = [[Text(methods[name].label), *(cells[name] for cells in columns)] for name in shown]
    notes.remark(
        f"In parentheses: the gain on the worst task. Bold: the highest mean. {_HINDSIGHT}",
        SAME_TASKS.replace("A row", "A column"),
        f"{ABSENT}: no result on some task or seed of that column.",
    )
    describe_suites(notes, overview.contests)
    title = f"Points gained over the best control, by method and kind of data{overview.mark}"
    return Table(title, [Text("Method"), *header], rows, notes, is_reference=True)


def family_gains(overview: Overview) -> Table:
    """Suites down, families of methods across: the gain of each family's best member."""
    notes, contests = Notes(), overview.contests
    families = {
        family: present
        for family, names in FAMILIES.items()
        if (present := {n: c.methods[n].label for n in names for c in contests if n in c.methods})
    }
    rows = []
    for contest in contests:
        best = [
            max((n for n in names if n in contest.methods), key=contest.gain, default="")
            for names in families.values()
        ]
        top = max((round(contest.gain(name), 1) for name in best if name), default=None)
        cells = [_named_gain(contest, name, top) if name else Text(ABSENT) for name in best]
        rows.append([_suite(contest, notes), Text(contest.grid.suite.shift), *cells])
    notes.remark(
        "Each family's best member is picked in hindsight, which favours the larger families. "
        f"{_HINDSIGHT} A row compares the same tasks and seeds. Bold: its highest gain.",
        " ".join(f"{family}: {', '.join(names.values())}." for family, names in families.items()),
    )
    describe_suites(notes, overview.contests)
    title = f"Points gained over the best control, by suite and family of methods{overview.mark}"
    header = texts("Suite", "What shifts", *families)
    return Table(title, header, rows, notes, prose=True, is_reference=True)


def compared_tasks(overview: Overview) -> Table:
    """What stands behind every figure of the overview."""
    notes = Notes(remarks=["These are the tasks that nearly all of a suite's methods were run on."])
    rows = [
        [
            _suite(contest, notes),
            *texts(kind_of(contest), contest.control.label),
            *texts(score_text(contest.scores[contest.control]), len(contest.methods)),
            *texts(f"{len(contest.tasks)} of {contest.grid.n_possible_tasks}"),
            *texts("all" if is_whole else ", ".join(contest.tasks)),
        ]
        for contest in overview.contests
        for is_whole in [len(contest.tasks) == contest.grid.n_possible_tasks]
    ]
    notes.remark(_HINDSIGHT)
    describe_suites(notes, overview.contests)
    header = texts("Suite", "Data", "Best control", "Its accuracy (%)", "Other methods", "Tasks")
    title = f"The tasks on which methods are compared across suites{overview.mark}"
    return Table(title, [*header, Text("Which")], rows, notes, prose=True, is_reference=True)


def _suite(contest: Contest, notes: Notes) -> Text:
    name = contest.grid.arena._replace(release="").name
    return Text(name, marks=saturation_marks(Pool([contest]), notes))


def _named_gain(contest: Contest, name: str, top: float | None) -> Text:
    gain = contest.gain(name)
    return Text(f"{signed(gain)} {contest.methods[name].label}", round(gain, 1) == top)


def _mean_and_worst(pool: Pool, names: list[str]) -> dict[str, Text]:
    gains = {name: round(pool.gain(name), 1) for name in names if name in pool.methods}
    return dict.fromkeys(names, Text(ABSENT)) | {
        name: Text(f"{signed(gain)} ({signed(pool.worst(name)[0])})", gain == max(gains.values()))
        for name, gain in gains.items()
    }
