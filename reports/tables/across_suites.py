"""Tables over several suites: means by kind of data, advice and gains."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from viewshift.catalogue import DEFAULT_METHOD, Family
from viewshift.catalogue.methods import BUILT_IN
from viewshift.metrics import Metric
from viewshift.reports.comparisons import (
    RELATIVE,
    SATURATED,
    Candidate,
    Comparison,
    Pool,
    candidates,
    fallback,
    rule,
    sample_notes,
)
from viewshift.reports.overview import Line, Overview, best_rival, kind_of
from viewshift.reports.paired_tests import MORE_SEEDS, PairedTests, scope
from viewshift.reports.tables.model import ABSENT, Notes, Table, Text, texts
from viewshift.reports.tables.notes import (
    data_notes,
    left_out_notes,
    left_out_total,
    scaling_notes,
)
from viewshift.reports.tables.scoring import (
    interval_words,
    score_text,
)
from viewshift.reports.tuning import was_tuned
from viewshift.wording import capital, listed

NO_CLEAR_GAIN = "no method clearly beats the control"
SAME_TASKS = (
    "A row compares the same tasks and seeds, with no target labels, and each data set counts once."
)


def kind_table(overview: Overview) -> Table:
    """Only methods that were run get a column. A user's own come first."""
    notes, titles = Notes(), {method.name: method.title for method in overview.principals}
    named: dict[str, Line] = {}
    for line in overview.lines:
        status = (", held out" if line.is_held_out else ", development") * bool(titles)
        which = f" ({', '.join(line.pool.datasets)})" * (line.kind + status in named)
        named[line.kind + which + status] = line
    columns = {None: "Best control"} | overview.users_methods | titles
    has_rivals = any(best_rival(line.pool) for line in named.values())
    header = texts("Data", "Data sets")
    header += [_named(name, title, overview, notes) for name, title in columns.items()]
    header += texts("Best rival", "Rival's name") * has_rivals
    rows = [_kind_row(name, line, [*columns], has_rivals, notes) for name, line in named.items()]
    rival = ", and the rival on the whole row. Rivals are the built-in baselines" * has_rivals
    notes.add(f"Best is in hindsight, by the target's labels: the control on each suite{rival}.")
    if titles:
        notes.add(
            f"Development: the target's labels on these data sets shaped some of "
            f"{listed(titles.values())}. Held out: none was developed on them."
        )
    notes.add(
        f"{SAME_TASKS} Mean ± standard error over seeds; bold is the "
        f"{_best(overview.measure)} mean.",
        *sample_notes(overview.usual.comparisons),
        " ".join(f"{name}: {', '.join(line.pool.datasets)}." for name, line in named.items()),
    )
    _describe(notes, overview, overview.usual.comparisons)
    title = f"Mean {overview.measure.label} by kind of data, with the best picked in hindsight"
    title += overview.mark
    return Table(title + _sample(overview), header, rows, notes, is_reference=True)


def _named(name: str | None, words: str, overview: Overview, notes: Notes) -> Text:
    """A method's name. Auto's has a footnote, since the first screen folds other notes away."""
    return Text(words, marks=notes.mark(*overview.auto_notes) if name == DEFAULT_METHOD else ())


def advice_table(overview: Overview, paired: PairedTests) -> Table:
    notes, unit = Notes(), overview.measure.unit
    ranked = {name: candidates(pool, paired) for name, pool in overview.pools.items()}
    rows = [
        [
            Text(name, marks=saturation_marks(pool, notes)),
            *_advice(overview, pool, ranked[name], notes),
        ]
        for name, pool in overview.pools.items()
    ]
    notes.add(
        f"Gains are in {unit} over each suite's best control. The control and the method are "
        f"picked in hindsight. {SAME_TASKS}",
        rule(overview.measure),
        "Ahead on and Tuned on count data sets. Where a method was tuned, expect less on new data.",
        *sample_notes(overview.comparisons),
    )
    notes.detail(scope(found[0].difference for found in ranked.values() if found))
    _describe(notes, overview, overview.comparisons)
    header = texts("Data", "Advice", "Best method", "Gain", "Interval", "Worst task")
    header += texts("Ahead on", "Tuned on")
    title = f"Which method to use, by its gain in {unit} over the best control{overview.mark}"
    return Table(title + _sample(overview), header, rows, notes, prose=True, is_reference=True)


def saturation_marks(pool: Pool, notes: Notes) -> tuple[int, ...]:
    names = listed(
        comparison.group.suite.name for comparison in pool.comparisons if comparison.is_saturated
    )
    words = f"Saturated: on {names}, two methods or more score {SATURATED:g}% or above."
    return notes.mark(words) if names else ()


def _describe(notes: Notes, overview: Overview, comparisons: Sequence[Comparison]) -> None:
    notes.add(*filter(None, [overview.measure.meaning]), *[RELATIVE] * overview.usual.is_relative)
    notes.add(*(note for note in overview.auto_notes if note not in notes.footnotes))
    if unlike := listed(f"{group.suite.name} ({group.measure.title})" for group in overview.unlike):
        notes.add(f"Left out, as judged by another metric: {unlike}. --metric gives all the same.")
    describe_suites(notes, comparisons)


def _best(measure: Metric) -> str:
    return "highest" if measure.higher_is_better else "lowest"


def describe_suites(notes: Notes, comparisons: Sequence[Comparison]) -> None:
    """Add each suite's scaling, data and superseded cells, with the suites that each is true of."""
    notes.add(*left_out_total(comparison.group for comparison in comparisons))
    if cut := [f"{c.group.suite.name} ({c.cut_to})" for c in comparisons if c.cut_to]:
        notes.add(f"Cut to the seeds that the methods share: {listed(cut)}.")
    suites = defaultdict(list)
    for group, variants in ((comparison.group, comparison.scores) for comparison in comparisons):
        for note in (
            *left_out_notes(group),
            *scaling_notes(group, variants),
            *data_notes(group, variants),
        ):
            suites[note].append(group.suite.name)
    notes.detail(
        *(f"{note.removesuffix('.')} ({listed(names)})." for note, names in suites.items())
    )


def _sample(overview: Overview) -> str:
    """Words for a title when only some tasks were run."""
    used = sum(len(comparison.tasks) for comparison in overview.usual.comparisons)
    possible = sum(comparison.group.n_possible_tasks for comparison in overview.usual.comparisons)
    return f", on {used} of {possible} tasks" if used < possible else ""


def _kind_row(
    title: str, line: Line, methods: Sequence[str | None], has_rivals: bool, notes: Notes
) -> list[Text]:
    pool, measure = line.pool, line.pool.measure
    name, rival = Text(title, marks=saturation_marks(pool, notes)), best_rival(pool)
    shown = [*methods, *[rival] * has_rivals]
    scores = {n: pool.score(n) for n in shown if n is None or n in pool.methods}
    best = max(measure.merit(found.mean) for found in scores.values())

    def cell(method: str | None) -> Text:
        if method not in scores:
            return Text(ABSENT, marks=notes.mark("No result on some task or seed of this row."))
        tuned = line.is_held_out and any(_tuned_on(pool, method))
        marks = notes.mark("Not held out: its defaults were tuned on that data.") if tuned else ()
        text, is_best = (
            score_text(scores[method], measure.name),
            measure.merit(scores[method].mean) == best,
        )
        return Text(text, is_best, marks, not measure.higher_is_better)

    label = texts(pool.methods[rival].label if rival else ABSENT) * has_rivals
    return [name, *texts(len(pool.datasets)), *map(cell, shown), *label]


def _tuned_on(pool: Pool, name: str | None) -> Iterable[bool]:
    """Whether a method was tuned on each data set. None means each suite's best control."""
    for part in pool.datasets.values():
        yield any(
            was_tuned(c.group, (c.control if name is None else c.methods[name]).method)
            for c in part.comparisons
        )


def _advice(overview: Overview, pool: Pool, ranked: list[Candidate], notes: Notes) -> list[Text]:
    if not ranked:
        why = notes.mark("No method has a result on all of these suites.")
        return [Text("not judged", marks=why), *texts(*[ABSENT] * 6)]
    best = ranked[0]
    if best.is_clear:
        advice = replace(_named(best.name, best.variant.label, overview, notes), bold=True)
    elif best.is_judged:
        choices = fallback(pool, best)
        words = f"{' or '.join(variant.label for variant in choices)}: {NO_CLEAR_GAIN}"
        advice = _named(best.name if best.variant in choices else None, words, overview, notes)
    else:
        advice = Text("not judged", marks=notes.mark(MORE_SEEDS))
    notes.add(*best.difference.caveats if best.difference else ())
    loss, comparison, _ = pool.worst(best.name)
    n_tuned = sum(_tuned_on(pool, best.name))
    return [
        advice,
        Text(best.variant.label, marks=_passed_over_marks(ranked, pool.measure, notes)),
        Text(pool.measure.signed(best.gain)),
        Text(_interval(best)),
        *texts(f"{pool.measure.signed(loss)} on {comparison.group.suite.name}"),
        *texts(f"{best.n_ahead} of {best.n_datasets}"),
        *texts(ABSENT if best.variant.is_users else f"{n_tuned} of {best.n_datasets}"),
    ]


def _interval(found: Candidate) -> str:
    return interval_words(found.difference, found.n_comparisons) if found.difference else ABSENT


def _passed_over_marks(ranked: list[Candidate], measure: Metric, notes: Notes) -> tuple[int, ...]:
    """A footnote where the highest mean, which other tables put in bold, is not the one advised."""
    top = max(ranked, key=lambda found: found.gain)
    if top is ranked[0]:
        return ()
    return notes.mark(
        f"{top.variant.label} gains more, {measure.signed(top.gain)}, but not clearly: "
        f"{_interval(top)}, ahead on {top.n_ahead} of {top.n_datasets}."
    )


_HINDSIGHT = "Each suite's best control is picked in hindsight, by the target's labels."


def _gained(overview: Overview) -> str:
    return f"{capital(overview.measure.unit)} gained over the best control"


def method_gains(overview: Overview) -> Table:
    """Methods down, kinds of data across: the mean gain, and that on the worst task."""
    notes, pools = Notes(), overview.pools
    header = [Text(name, marks=saturation_marks(pool, notes)) for name, pool in pools.items()]
    methods = {name: variant for pool in pools.values() for name, variant in pool.methods.items()}
    # A method of one paper's table would fill a row with dashes.
    shown = [
        name for name in methods if 2 * sum(name in p.methods for p in pools.values()) >= len(pools)
    ]
    columns = [_mean_and_worst(pool, shown) for pool in pools.values()]
    rows = [[Text(methods[name].label), *(cells[name] for cells in columns)] for name in shown]
    notes.add(
        f"In parentheses: the gain on the worst task. Bold: the highest mean. {_HINDSIGHT}",
        SAME_TASKS.replace("A row", "A column"),
        f"{ABSENT}: no result on some task or seed of that column.",
    )
    _describe(notes, overview, overview.comparisons)
    title = f"{_gained(overview)}, by method and kind of data{overview.mark}"
    return Table(title, [Text("Method"), *header], rows, notes, is_reference=True)


def family_gains(overview: Overview) -> Table:
    """Suites down, families of methods across: the gain of each family's best member."""
    notes, comparisons = Notes(), overview.comparisons
    labels = {name: variant.label for c in comparisons for name, variant in c.methods.items()}
    members = {"Not built in": overview.users_methods} | {
        family.value: {
            n: labels[n] for n, m in BUILT_IN.items() if n in labels and m.family is family
        }
        for family in Family
    }
    families = {family: names for family, names in members.items() if names}
    rows = []
    for comparison in comparisons:
        best = [
            max((n for n in names if n in comparison.methods), key=comparison.gain, default="")
            for names in families.values()
        ]
        pool = Pool([comparison], is_part=True)
        top = max((pool.gain(name) for name in best if name), default=0.0)
        cells = [_named_gain(pool, name, top) if name else Text(ABSENT) for name in best]
        rows.append([_suite(comparison, notes), Text(comparison.group.suite.shift), *cells])
    notes.add(
        "Each family's best member is picked in hindsight, which favours the larger families. "
        f"{_HINDSIGHT} A row compares the same tasks and seeds. Bold: its highest gain.",
        " ".join(f"{family}: {', '.join(names.values())}." for family, names in families.items()),
    )
    _describe(notes, overview, overview.comparisons)
    title = f"{_gained(overview)}, by suite and family of methods{overview.mark}"
    header = texts("Suite", "What shifts", *families)
    return Table(title, header, rows, notes, prose=True, is_reference=True)


def compared_tasks(overview: Overview) -> Table:
    """A table of the tasks and seeds behind the overview's figures."""
    notes = Notes(general=["These are the tasks that nearly all of a suite's methods were run on."])
    rows = [
        [
            _suite(comparison, notes),
            *texts(kind_of(comparison), comparison.control.label),
            Text(score_text(comparison.scores[comparison.control], overview.measure.name)),
            *texts(len(comparison.methods)),
            *texts(f"{len(comparison.tasks)} of {comparison.group.n_possible_tasks}"),
            *texts("all" if is_whole else ", ".join(comparison.tasks)),
        ]
        for comparison in overview.comparisons
        for is_whole in [len(comparison.tasks) == comparison.group.n_possible_tasks]
    ]
    notes.add(_HINDSIGHT)
    _describe(notes, overview, overview.comparisons)
    label = overview.usual.comparisons[0].group.measure.label
    header = texts("Suite", "Data", "Best control", f"Its {label}", "Other methods", "Tasks")
    title = f"The tasks on which methods are compared across suites{overview.mark}"
    return Table(title, [*header, Text("Which")], rows, notes, prose=True, is_reference=True)


def _suite(comparison: Comparison, notes: Notes) -> Text:
    name = comparison.group.id._replace(release="").name
    return Text(name, marks=saturation_marks(Pool([comparison]), notes))


def _named_gain(pool: Pool, name: str, top: float) -> Text:
    gain = pool.measure.signed(pool.gain(name))
    return Text(f"{gain} {pool.methods[name].label}", gain == pool.measure.signed(top))


def _mean_and_worst(pool: Pool, names: list[str]) -> dict[str, Text]:
    signed = pool.measure.signed
    gains = {name: pool.gain(name) for name in names if name in pool.methods}
    top = signed(max(gains.values(), default=0.0))
    return dict.fromkeys(names, Text(ABSENT)) | {
        name: Text(f"{signed(gain)} ({signed(pool.worst(name)[0])})", signed(gain) == top)
        for name, gain in gains.items()
    }
