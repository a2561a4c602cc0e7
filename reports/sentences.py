"""In words: what was run, and what one suite's results come to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from viewshift.reports.comparisons import SATURATED, Pool, candidates, compare
from viewshift.reports.groups import Group
from viewshift.reports.paired_tests import CONFIDENCE, MORE_SEEDS, PairedTests
from viewshift.reports.scores import (
    control_variants,
    level_means,
    tasks_with_scores,
    unlabelled_tasks,
)
from viewshift.wording import counted, listed


def what_was_run(groups: Sequence[Group]) -> str:
    cells = [cell for group in groups for cell in group.cells]
    if not cells:
        return "There are no results."
    suites = list(dict.fromkeys(group.suite.name for group in groups))
    n_datasets = len({group.suite.dataset for group in groups})
    where = f"{len(suites)} suites from {counted(n_datasets, 'data set')}"
    n_studies = len({group.study for group in groups} - {""})
    studies = f" and {n_studies} {'study' if n_studies == 1 else 'studies'}" if n_studies else ""
    statuses = Counter(cell.status for cell in cells if cell.status != "ok")
    unfinished = listed(f"{count:,} {status}" for status, count in sorted(statuses.items()))
    release = listed(sorted({group.release for group in groups} - {""}))
    return (
        f"{counted(len({cell.method for cell in cells}), 'method')} on "
        f"{listed(suites) if len(suites) < 4 else where}, with "
        f"{counted(len({cell.seed for cell in cells}), 'seed')}{studies}: "
        f"{len(cells):,} run{'s' * (len(cells) > 1)}{f' ({unfinished})' if unfinished else ''}"
        f"{f', by viewshift {release}' if release else ''}."
    )


def suite_answer(group: Group, paired: PairedTests) -> str:
    """Whether adapting helps on this suite, by the rule of the advice. Empty if none can say."""
    if not tasks_with_scores(group.variants, group.tasks):
        estimated = bool(unlabelled_tasks(group.variants, group.tasks))
        lack = group.account.want_of_labels
        return f"{lack}, so the methods are ranked by an estimate." * estimated
    if not control_variants(group):
        was_run = any(
            cell.lacks(group.metric)
            for v in group.variants_of(*group.suite.every_control)
            for cell in v.cells(group.tasks)
        )
        lack = f"has a figure for {group.measure.title}" if was_run else "was run"
        return f"No control {lack}, so these results cannot say whether adapting helps."
    found = compare(group, group.variants)
    if not found or not (best := next(iter(candidates(Pool([found]), paired)), None)):
        return ""
    # The pair is picked on the seeds that all share, and then judged as in the table of gains.
    whole = {variant.full_name: variant for variant in group.variants}
    pair = whole[best.name], whole[found.control.full_name]
    if difference := paired.difference(*pair, found.tasks):
        best = replace(best, gain=difference.estimate, difference=difference)
    measure, means = group.measure, level_means(pair, found.tasks)
    ours, theirs = (measure.text(means[variant]) + "%" * measure.is_share for variant in pair)
    control = f"the best control, {found.control.label} ({theirs})"
    kind = "difference" if measure.higher_is_better else "gain"
    gain = f"{ours}, a {kind} of {measure.signed(best.gain)} {measure.unit}"
    tasks = ""
    if len(found.tasks) < len(group.tasks):
        tasks = f" That is on {listed(found.tasks, most=4)}, where nearly all methods were run."
    if found.is_saturated:
        tasks += f" Saturated: two methods or more score {SATURATED:g}% or above."
    if best.difference is None or not best.is_judged:
        return f"Beside {control}, {best.variant.label} scores {gain}. {MORE_SEEDS}{tasks}"
    tasks += "".join(f" {caveat}" for caveat in best.difference.caveats)
    bounds = measure.interval_text(best.difference.interval(best.n_comparisons))
    among = f"{counted(len(found.methods), 'method')} and {counted(found.n_controls, 'control')}"
    interval = (
        f"the {CONFIDENCE:.0%} interval, corrected for picking the best of {among}, is {bounds}"
    )
    if best.is_clear:
        return f"{best.variant.label} clearly beats {control}. It scores {gain}; {interval}.{tasks}"
    return (
        f"No method clearly beats {control}. The best of the others, {best.variant.label}, scores "
        f"{gain}; {interval}.{tasks}"
    )
