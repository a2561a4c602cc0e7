"""One figure of shift for each view, kept for programs that use `datasets.user.summary` for it."""

from typing import Any

import numpy as np

from viewshift.numerics.matrices import dense
from viewshift.shift.forests import separability
from viewshift.types import Matrix

_MOST_ROWS = 1000


def describe_shift(pair: Any) -> list[str]:
    """`pair` has a `source` and a `target` domain."""
    lines = ["Shift before scaling (AUC of telling the domains apart: 0.5 is none, 1 is total):"]
    for view, source in pair.source.views.items():
        auc = domain_auc(source, pair.target.views[view])
        lines.append(f"  {view}: {'too few rows to say' if auc is None else f'{auc:.2f}'}")
    return lines


def domain_auc(source: Matrix, target: Matrix) -> float | None:
    """The AUC of a forest that tells the rows of one view apart by domain; None for too few."""
    rng = np.random.default_rng(0)
    samples = (dense(x[rng.permutation(x.shape[0])[:_MOST_ROWS]]) for x in (source, target))
    found = separability(*(x[~np.isnan(x).all(axis=1)] for x in samples))
    return None if found is None else found[0]
