"""The base of the methods that weight the source's rows."""

from abc import abstractmethod

from viewshift.baselines.source_linear import SourceLinear
from viewshift.numerics.linear_models import fit_linear
from viewshift.problem import Problem
from viewshift.types import Floats


class ReweightedLinear(SourceLinear):
    """The linear control fitted again, at the same cost, with a weight for each source row.

    So the weights alone account for any difference from that control.
    """

    # Whether the weights come from the control's `model_`.
    _reads_control = False

    @abstractmethod
    def _source_weights(self, problem: Problem) -> Floats:
        """Not negative, and in any unit. `cost_` is the control's."""

    def _fit(self, problem: Problem) -> None:
        if self.cost is None or self._reads_control:
            super()._fit(problem)
        else:
            self.cost_ = self.cost
        weights = self._source_weights(problem)
        weights = weights / weights.mean()
        self.effective_rows_ = float(weights.sum() ** 2 / (weights**2).sum())
        self.model_ = fit_linear(
            problem.source.matrix,
            problem.labels,
            problem.n_classes,
            cost=self.cost_,
            weights=weights,
        )
