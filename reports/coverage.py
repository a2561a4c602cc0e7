"""Which tasks a table's methods have in common, where some were run on fewer than others."""

from collections import Counter
from collections.abc import Collection, Sequence

from viewshift.reports.arms import Arm

MOST_PARTIAL_MEANS = 2
# A task that fewer than this share of the methods were run on cannot be used to compare them all.
_WIDELY_RUN = 0.75


def attempted(arm: Arm, tasks: Sequence[str]) -> list[str]:
    """Those of `tasks` that it was run on, even if it failed or was skipped there."""
    return [task for task in tasks if task in arm.by_task]


def partial_means(arms: Sequence[Arm], tasks: Sequence[str]) -> dict[str, list[str]]:
    """By a column's heading: the commonest sets of tasks that some arms were run on alone."""
    counts = Counter(tuple(attempted(arm, tasks)) for arm in arms)
    parts = [part for part, _ in counts.most_common() if 0 < len(part) < len(tasks)]
    columns: dict[str, list[str]] = {}
    for part in parts[:MOST_PARTIAL_MEANS]:
        name = part[0] if len(part) == 1 else f"Mean of {len(part)}"
        columns[f"{name} others" if name in columns else name] = list(part)
    return columns


def widely_run(arms: Sequence[Arm], tasks: Sequence[str], needed: Collection[Arm]) -> list[str]:
    """The tasks that nearly all these arms were run on, and every `needed` one if there are any."""
    tasks = [task for task in tasks if all(task in arm.by_task for arm in needed)] or tasks
    counts = {task: sum(task in arm.by_task for arm in arms) for task in tasks}
    return [task for task in tasks if counts[task] >= _WIDELY_RUN * max(counts.values())]
