"""The lasso, for many rows against one dictionary."""

import numpy as np

from viewshift.numerics.matrices import squared_row_norms
from viewshift.numerics.proximal import shrink_entries
from viewshift.types import Floats, Matrix

# Small enough for a block's iterates to stay in the processor's cache.
BLOCK_VALUES = 2**15
STEPS_PER_CHECK = 4
RELAXATION = 1.7


def sparse_codes(
    X: Matrix,
    dictionary: Floats,
    sparsity: float,
    non_negative: bool = True,
    tolerance: float = 1e-4,
    max_steps: int = 2000,
) -> Floats:
    """For each row x of `X` (n x d), the s that minimises |x - s D|^2 + sparsity |s|_1; n x Q.

    Over-relaxed ADMM, in which one inverse of D D' + rho I serves every row and step. A row stops
    once no optimality condition is violated by more than `tolerance` times |x| |longest atom|, or
    after `max_steps`. Neither rho nor that test looks at another row.
    """
    gram = dictionary @ dictionary.T
    codes = np.zeros((X.shape[0], len(gram)))
    if not gram.any():
        return codes
    correlations = np.asarray(X @ dictionary.T)
    allowed = tolerance * np.sqrt(squared_row_norms(X) * gram.diagonal().max())
    # With more atoms than columns G is singular, and a weaker coupling converges sooner.
    rho = gram.diagonal().mean() * (1.0 if len(gram) <= X.shape[1] else 0.4)
    solver = _Solver(gram / rho, sparsity / (2 * rho), non_negative)
    height = max(64, BLOCK_VALUES // len(gram))
    for start in range(0, len(codes), height):
        rows = slice(start, start + height)
        codes[rows] = solver.solve(correlations[rows] / rho, allowed[rows] / rho, max_steps)
    return codes


class _Solver:
    """Minimises s G s' / 2 - s c' + threshold |s|_1 for rows c, in units where rho is 1.

    With s = shrink(v), a step is v += relaxation ((c + 2 s - v) (G + I)^-1 - s).
    """

    def __init__(self, gram: Floats, threshold: float, non_negative: bool) -> None:
        self.gram, self.threshold, self.non_negative = gram, threshold, non_negative
        self.inverse = RELAXATION * np.linalg.inv(gram + np.eye(len(gram)))

    def solve(self, correlations: Floats, allowed: Floats, max_steps: int) -> Floats:
        codes = np.zeros_like(correlations)
        running = np.arange(len(codes))
        state, current = np.zeros_like(codes), np.zeros_like(codes)
        for _ in range(0, max_steps, STEPS_PER_CHECK):
            for _ in range(STEPS_PER_CHECK):
                state += (2 * current - state + correlations) @ self.inverse - RELAXATION * current
                current = self._shrink(state)
            codes[running] = current
            unfinished = self._violations(current, correlations) > allowed[running]
            if not unfinished.any():
                break
            running, state, current, correlations = (
                part[unfinished] for part in (running, state, current, correlations)
            )
        return codes

    def _shrink(self, values: Floats) -> Floats:
        if self.non_negative:
            return np.maximum(values - self.threshold, 0)
        return shrink_entries(values, self.threshold)

    def _violations(self, codes: Floats, correlations: Floats) -> Floats:
        """How far a proximal gradient step would move each row: 0 at the optimum alone."""
        moved = self._shrink(codes + correlations - codes @ self.gram)
        return np.asarray(np.abs(moved - codes).max(axis=1))
