"""Drawing and shuffling the rows of a task. The files are sorted by label, so all are shuffled."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from viewshift.tasks import Domain, Task
from viewshift.types import Integers


def draw_rows(
    whole: Task, rng: np.random.Generator, source_rows: int | None, target_rows: int | None
) -> Task:
    """Without replacement. None, or more rows than a domain has, takes all of them."""
    return replace(
        whole,
        source=whole.source.take(rng.permutation(len(whole.source))[:source_rows]),
        target=whole.target.take(rng.permutation(len(whole.target))[:target_rows]),
    )


def shuffle(whole: Task, rng: np.random.Generator) -> Task:
    return draw_rows(whole, rng, None, None)


def draw_per_class(whole: Task, rng: np.random.Generator, quota: Callable[[int], int]) -> Task:
    """The whole target, and `quota(n)` rows of each source class that has n."""
    chosen = [rng.permutation(rows)[: quota(len(rows))] for rows in class_rows(whole.source)]
    return replace(
        whole,
        source=whole.source.take(rng.permutation(np.concatenate(chosen))),
        target=whole.target.take(rng.permutation(len(whole.target))),
    )


def class_rows(domain: Domain) -> list[Integers]:
    labels = np.asarray(domain.labels)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]
