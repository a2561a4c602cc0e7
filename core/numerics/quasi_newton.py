"""L-BFGS without bounds, for problems whose variables have been scaled to a curvature near 1.

SciPy's L-BFGS-B works in double precision and pays for bounds at each step. On the linear models
here that costs several times as much as the objective.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from scipy.linalg import get_blas_funcs

from viewshift.types import Floats

MEMORY = 10
SUFFICIENT_DECREASE = 1e-4
MOST_BACKTRACKS = 20

Objective = Callable[[Floats], tuple[float, Floats]]


class Step(NamedTuple):
    point: Floats
    value: float
    promise: float
    """How much further the value would fall if the quadratic model were exact."""


class _Pair(NamedTuple):
    move: Floats
    change: Floats
    """Of the gradient, over that move."""
    curvature: float


def descend(objective: Objective, start: Floats) -> Iterator[Step]:
    """The start and then each step, in the precision of `start`, until none lowers the value.

    `objective` takes a vector, and returns the value and the gradient.
    """
    point, pairs = start, deque[_Pair](maxlen=MEMORY)
    value, gradient = objective(point)
    while True:
        move = _newton_move(gradient, pairs)
        slope = float(gradient @ move)
        yield Step(point, value, -slope / 2)
        if not slope < 0:
            return
        for _ in range(MOST_BACKTRACKS):
            trial = point + move
            new_value, new_gradient = objective(trial)
            if new_value < value + SUFFICIENT_DECREASE * slope:
                break
            # Go to the least of the parabola through both values, but no nearer than a tenth.
            share = max(0.1, slope / (2 * (value + slope - new_value)))
            move, slope = share * move, share * slope
        else:
            return
        change = new_gradient - gradient
        if (curvature := float(move @ change)) > 1e-10 * -slope:
            pairs.append(_Pair(move, change, curvature))
        point, value, gradient = trial, new_value, new_gradient


def _newton_move(gradient: Floats, pairs: Sequence[_Pair]) -> Floats:
    """-H gradient by the two-loop recursion, where H maps each pair's change to its move."""
    add, dot = get_blas_funcs(("axpy", "dot"), (gradient,))
    move, shares = -gradient, []
    for pair in reversed(pairs):
        shares.append(dot(pair.move, move) / pair.curvature)
        move = add(pair.change, move, a=-shares[-1])
    if pairs:
        move *= pairs[-1].curvature / dot(pairs[-1].change, pairs[-1].change)
    for pair, share in zip(pairs, reversed(shares), strict=True):
        move = add(pair.move, move, a=share - dot(pair.change, move) / pair.curvature)
    return move
