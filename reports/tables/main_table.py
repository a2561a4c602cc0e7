"""A paper's main table: methods down, suites across, each tested against one rival."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from viewshift.errors import InputError
from viewshift.reports.beside import Joined
from viewshift.reports.bootstrap import MORE_SEEDS, Basis, Bootstrap
from viewshift.reports.choosing import CONTROL_GROUP, as_names, check_names, choose_variants
from viewshift.reports.groups import Group, Variant, make_groups, widely_run
from viewshift.reports.scores import best_control, heading, score, tasks_with_scores
from viewshift.reports.significance import LEVEL
from viewshift.reports.standings import Standings, chosen_suites, standings
from viewshift.reports.tables.for_papers import TEST_COLUMNS, Printable, Tested, corrected
from viewshift.reports.tables.leaderboard import caveat_marks, rank_cell, rank_notes
from viewshift.reports.tables.model import ABSENT, Notes, Routine, Table, Text, texts
from viewshift.reports.tables.notes import conditions, variant_label
from viewshift.reports.tables.scoring import rival_cells
from viewshift.wording import counted, listed


@dataclass(frozen=True, repr=False, eq=False)
class MainTable(Printable):
    """Chosen methods on several suites, as mean ± standard error, ready to put in a paper.

    The `table` method of a run's results makes one when it is given `suites`. It prints as
    Markdown, and shows itself in a notebook.

    Attributes
    ----------
    tasks : dict
        By suite, the tasks that its column is over.

    Examples
    --------
    >>> from viewshift.benchmarks import load_results
    >>> published = load_results("published")
    >>> table = published.table("meda", suites=["heart", "wine"], methods=["tca", "coral"])
    >>> table.to_frame().index.tolist()
    ['TCA', 'CORAL', 'MEDA']
    """

    standings: Standings
    joined: Joined
    rows: Sequence[str]
    columns: Mapping[Group, Sequence[str]]
    rivals: Mapping[Group, Variant]
    tests: Mapping[tuple[Group, Variant], Tested]
    is_against_controls: bool

    @property
    def tasks(self) -> dict[str, list[str]]:
        return {group.id.name: list(tasks) for group, tasks in self.columns.items()}

    def to_frame(self) -> pd.DataFrame:
        """Give the numbers alone, unrounded and as the table shows them, such as in percent.

        Returns
        -------
        DataFrame
            A row for each method. Each suite's column of means is followed by its "stderr" and,
            with a rival, by "difference", its interval's "low" and "high", "p" and "p_holm", as in
            "wine p_holm". The last is "Mean rank". What the table lacks is NaN.
        """
        index = pd.Index([self._variant(name).label for name in self.rows], name="method")
        return pd.DataFrame([self._numbers(name) for name in self.rows], index, dtype=float)

    def _variant(self, name: str) -> Variant:
        return next(iter(self.standings.entries[name].values()))

    def _numbers(self, name: str) -> dict[str, float | None]:
        numbers: dict[str, float | None] = {}
        for group, tasks in self.columns.items():
            variant = self.standings.entries[name].get(group)
            found = score(variant, tasks) if variant else None
            beside = {"stderr": found.stderr if found else None}
            if self.rivals:
                beside |= dict.fromkeys(("difference", *TEST_COLUMNS))
            if variant and (test := self.tests.get((group, variant))):
                beside |= {"difference": test.difference.estimate, **test.numbers}
            numbers[group.id.name] = found.mean if found else None
            numbers |= {f"{group.id.name} {part}": value for part, value in beside.items()}
        return numbers | {"Mean rank": self.standings.ranking.ranks.get(name)}

    def _build(self) -> Table:
        notes, variants = Notes(), [self._variant(name) for name in self.rows]
        names = [variant_label(variant, notes) for variant in variants]
        header = [Text("Method"), *(self._heading(group, notes) for group in self.columns)]
        columns = [self._cells(group, notes) for group in self.columns]
        if self.standings.ranking.ranks:
            header += texts("Mean rank")
            columns.append([rank_cell(self.standings, name, notes) for name in self.rows])
        notes.add(*[MORE_SEEDS] * any(test.p_holm is None for test in self.tests.values()))
        notes.add(*rank_notes(self.standings), *self.joined.notes(list(self.columns), variants))
        suites = defaultdict(list)
        for group in self.columns:
            for note in conditions(group, group.variants):
                suites[note].append(group.id.name)
        for note, where in suites.items():
            if not isinstance(note, Routine):
                notes.add(note if len(where) == len(self.columns) else f"{listed(where)}: {note}")
        return Table(self._caption(), header, list(zip(names, *columns, strict=True)), notes)

    @property
    def _metrics(self) -> list[str]:
        return list(dict.fromkeys(group.metric for group in self.columns))

    def _heading(self, group: Group, notes: Notes) -> Text:
        tasks, total = self.columns[group], group.n_possible_tasks
        footnotes = [f"{heading(group.metric)}."] * (len(self._metrics) > 1)
        if len(tasks) < total:
            footnotes.append(f"Over {len(tasks)} of its {total} tasks: {listed(tasks, most=5)}.")
        if self.rivals and group not in self.rivals:
            footnotes.append("Not tested: the rival has no result here.")
        return Text(group.id.name, marks=notes.mark(*footnotes))

    def _cells(self, group: Group, notes: Notes) -> list[Text]:
        cells = rival_cells(group.variants, self.columns[group], notes)
        by_name = {}
        for variant, cell in zip(group.variants, cells, strict=True):
            if test := self.tests.get((group, variant)):
                marks = cell.marks + caveat_marks(test, list(self.tests.values()), notes)
                cell = replace(cell, text=cell.text + test.dagger, marks=tuple(sorted(marks)))
            by_name[variant.full_name] = cell
        return [by_name.get(name, Text(ABSENT)) for name in self.rows]

    def _caption(self) -> str:
        measured = heading(self._metrics[0]) if len(self._metrics) == 1 else "Each suite's metric"
        caption = f"{measured}, averaged over each suite's tasks. Bold: the best mean."
        judged = [test for test in self.tests.values() if test.p_holm is not None]
        if not judged:
            return caption
        rival = listed(variant.label for variant in self.rivals.values())
        if self.is_against_controls:
            best = listed(f"{v.label} on {group.id.name}" for group, v in self.rivals.items())
            rival = f"the best control, picked by these results ({best})"
        basis = min((test.difference.basis for test in judged), key=list(Basis).index)
        return (
            f"{caption} † marks a difference from {rival}, either way, with p < {LEVEL:g} in a "
            f"two-sided paired {basis.value}, after Holm's correction for this table's "
            f"{counted(len(judged), 'comparison')}."
        )


def main_table(
    joined: Joined,
    suites: Sequence[str] | None,
    methods: Sequence[str] | None,
    against: str | None,
    metric: str | None,
) -> MainTable:
    whole = chosen_suites(make_groups(joined.results, joined.catalogue, metric), suites)
    names = [] if methods is None else as_names(methods)
    check_names(whole, [*names, *[against] * (against is not None)])  # type: ignore[list-item]
    rows = _rows(whole, names) if names else [v.full_name for g in whole for v in g.variants]
    rival_name = _rival_name(whole, against)
    columns, rivals = {}, {}
    for group in whole:
        shown = [v for v in group.variants if v.full_name in (*rows, rival_name)]
        if not (tasks := tasks_with_scores(shown, group.tasks)):
            raise InputError(
                f"None of these methods has a figure in {group.measure.title} on {group.id.name}."
            )
        tasks = widely_run(shown, tasks, shown if names else ())
        rival = next((variant for variant in shown if variant.full_name == rival_name), None)
        if against == CONTROL_GROUP:
            rival = best_control(choose_variants(group, [against]), tasks)
        part = replace(group, variants=list(dict.fromkeys([*shown, *filter(None, [rival])])))
        columns[part] = tasks
        if rival and score(rival, tasks):
            rivals[part] = rival
    if against is not None and not rivals:
        raise InputError(f"Nothing can be tested against {against!r}: it has no mean on any suite.")
    bootstrap = Bootstrap(joined.results)
    tests = corrected(
        {
            (group, variant): bootstrap.difference(variant, rival, columns[group])
            for group, rival in rivals.items()
            for variant in group.variants
            if variant is not rival and variant.is_ranked and score(variant, columns[group])
        }
    )
    rows = list(dict.fromkeys([*rows, *(v.full_name for g in columns for v in g.variants)]))
    found = standings(list(columns))
    return MainTable(found, joined, rows, columns, rivals, tests, against == CONTROL_GROUP)


def _rows(groups: Sequence[Group], names: Sequence[str]) -> list[str]:
    """The full names that these stand for. A row's own name means that row on every suite."""
    rows = []
    for name in names:
        found = [
            variant.full_name for group in groups for variant in choose_variants(group, [name])
        ]
        rows += [name] if name in found else found
    return list(dict.fromkeys(rows))


def _rival_name(groups: Sequence[Group], against: str | None) -> str | None:
    if against is None or against == CONTROL_GROUP:
        return None
    if len(found := _rows(groups, [against])) > 1:
        choices = ", ".join(map(repr, found))
        raise InputError(f"{against!r} has several variants; test against one of {choices}.")
    return found[0]
