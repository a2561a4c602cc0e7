"""Ranges for `_parameter_constraints`. No other module uses scikit-learn's private ones."""

from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.utils._param_validation import Interval, StrOptions

COUNT = [Interval(Integral, 1, None, closed="left")]
OPTIONAL_COUNT = [*COUNT, None]
COUNT_FROM_ZERO = [Interval(Integral, 0, None, closed="left")]
COUNT_FROM_TWO = [Interval(Integral, 2, None, closed="left")]
POSITIVE = [Interval(Real, 0, None, closed="neither")]
NON_NEGATIVE = [Interval(Real, 0, None, closed="left")]
AT_LEAST_ONE = [Interval(Real, 1, None, closed="left")]
SHARE = [Interval(Real, 0, 1, closed="both")]
SHARE_BELOW_ONE = [Interval(Real, 0, 1, closed="left")]
FLAG = ["boolean"]
SEED = [*COUNT_FROM_ZERO, None]
DEVICE = [str]


def one_of(*options: str) -> list[Any]:
    return [StrOptions(set(options))]


class MaxIterMixin:
    """Offers scikit-learn's `max_iter` in a method that also has its own name for that number.

    The constructor stores both. `max_iter` is None by default, and wins whenever it is given.
    """

    iterations_parameter: ClassVar[str]
    """The method's own name for the number, such as "n_passes"."""
    max_iter: int | None = None

    @property
    def iteration_limit(self) -> int:
        """The number that `fit` goes by."""
        return int(self.max_iter or getattr(self, self.iterations_parameter))
