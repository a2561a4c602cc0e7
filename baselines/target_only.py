"""The control for methods that are told some target labels."""

from dataclasses import replace

from viewshift.baselines.source_linear import SourceLinear
from viewshift.baselines.told_labels import ToldLabelsClassifier
from viewshift.errors import NotApplicableError
from viewshift.problem import Problem
from viewshift.types import Integers


class TargetOnly(ToldLabelsClassifier, SourceLinear):
    """Logistic regression on the labelled target rows alone. It shows what those labels are worth.

    Parameters
    ----------
    cost : float or None
        The inverse of the L2 penalty's weight (C). None chooses it by three-fold cross-validation
        on the labelled target rows; `cost_` holds the choice.
    """

    def _fit(self, problem: Problem) -> None:
        raise NotApplicableError("The target-only control needs some labelled target rows.")

    def _fit_told(self, problem: Problem, told: Integers, told_labels: Integers) -> None:
        labelled = replace(problem, source=problem.target.take(told), labels=told_labels)
        SourceLinear._fit(self, labelled)
