"""CAR: consensus-regularised auto-encoders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit, softmax

from viewshift.baselines.car_objective import (
    Objective,
    Weights,
    descend,
    encode,
    random_weights,
    reconstructing,
    view_shares,
)
from viewshift.baselines.consensus_svm import Anchor
from viewshift.heads import FeatureLearner, ProbabilisticClassifier
from viewshift.numerics.linear_models import fit_linear
from viewshift.numerics.matrices import dense, one_hot
from viewshift.parameters import COUNT, FLAG, NON_NEGATIVE, OPTIONAL_COUNT, SEED, MaxIterMixin
from viewshift.problem import Problem
from viewshift.types import Booleans, Floats, Integers, Side
from viewshift.views import Views

FIRST_HEAD_COST = float(np.exp(0.5))
STEPS_PER_STAGE = 10
# Keeps the logit of a constant column finite.
LEAST_MEAN = 1e-3


@dataclass(eq=False, repr=False)
class CAR(MaxIterMixin, ProbabilisticClassifier, FeatureLearner):
    """Consensus-regularised auto-encoders: a classifier for each view, rewarded for agreeing.

    Each view's auto-encoder first learns to rebuild the rows of both domains. It is then trained
    further with a softmax head on its code, to label the source and to agree confidently with the
    other heads on the target. The paper's several sources are here the views. A row gets the mean
    of the heads of the views that it has, and `transform` gives the codes side by side.

    Parameters
    ----------
    n_hidden : int, default=10
        The length of each view's code.
    label_weight : float, default=1.0
        The weight of the source's cross-entropy (the paper's alpha).
    consensus_weight : float, default=0.5
        The weight of the heads' agreement on the target (the paper's beta).
    weight_decay : float, default=1e-5
        The L2 penalty on the auto-encoders and on the heads (the paper's gamma and lambda).
    n_iterations : int, default=100
        The most iterations of L-BFGS, for pre-training and again for the whole objective.
    concatenate : bool, default=False
        Whether one auto-encoder takes all the views. Consensus then only rewards confidence.
    n_starts : int, default=1
        How many random starts are averaged.
    random_state : int or None, default=None
        Seeds the starting weights.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iterations`. If given, it is used instead.
    balance_weight : float, default=4.0
        The penalty on moving the target's class shares from those after pre-training. With 0, as
        in the paper, the cheapest agreement is often to give every row one class.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    ranges_ : list of tuple
        For each view, its columns' least values and spans, which scale them to lie from 0 to 1.
    starts_ : list
        For each start and view: the encoder's weights and bias, the decoder's, and the head.
    history_ : list of dict
        The loss at every tenth iteration after pre-training.

    References
    ----------
    Zhuang, Cheng, Pan, Yu, He and Shi, "Transfer learning with multiple sources via consensus
    regularized autoencoders", ECML PKDD 2014.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import CAR
    >>> X, y, X_target, y_target = make_shifted_blobs(n_features=[8, 8], shift=0.3, noise=0.3)
    >>> model = CAR(n_iterations=15, random_state=0).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    >>> model.transform(X_target).shape
    (50, 20)
    """

    search_space = {"n_hidden": (10, 30), "consensus_weight": (0.5, 2.0)}
    iterations_parameter = "n_iterations"
    _parameter_constraints = {
        "n_hidden": COUNT,
        "label_weight": NON_NEGATIVE,
        "consensus_weight": NON_NEGATIVE,
        "weight_decay": NON_NEGATIVE,
        "n_iterations": COUNT,
        "max_iter": OPTIONAL_COUNT,
        "concatenate": FLAG,
        "n_starts": COUNT,
        "balance_weight": NON_NEGATIVE,
        "random_state": SEED,
    }

    n_hidden: int = 10
    label_weight: float = 1.0
    consensus_weight: float = 0.5
    weight_decay: float = 1e-5
    n_iterations: int = 100
    concatenate: bool = False
    n_starts: int = 1
    random_state: int | None = None
    max_iter: int | None = None
    balance_weight: float = 4.0

    def _fit(self, problem: Problem) -> None:
        (source, in_source), (target, in_target) = map(
            self._parts, (problem.source, problem.target)
        )
        pooled = [np.vstack(pair) for pair in zip(source, target, strict=True)]
        self.ranges_ = [(X.min(axis=0), np.ptp(X, axis=0)) for X in pooled]
        views = [X.astype(np.float32) for X in self._scaled(pooled)]
        objective = Objective(
            views=views,
            present=np.vstack([in_source, in_target]),
            members=one_hot(problem.labels, problem.n_classes),
            label_weight=self.label_weight,
            consensus_weight=self.consensus_weight,
            weight_decay=self.weight_decay,
            centres=[X.mean(axis=0) for X in views],
        )
        rng = np.random.default_rng(self.random_state)
        self.starts_: list[Weights] = []
        self.history_: list[dict[str, float]] = []
        for _ in range(self.n_starts):
            self._train(objective, self._pretrained(objective, problem, rng), problem)

    def _pretrained(
        self, objective: Objective, problem: Problem, rng: np.random.Generator
    ) -> Weights:
        """Auto-encoders trained on reconstruction alone, and heads fitted on their codes."""
        widths, n_classes = [X.shape[1] for X in objective.views], problem.n_classes
        start = [random_weights(width, self.n_hidden, n_classes, rng) for width in widths]
        for view, X in zip(start, objective.views, strict=True):
            # A decoder that starts at the columns' means need not spend its codes on them.
            view[3] = logit(X.mean(axis=0).clip(LEAST_MEAN, 1 - LEAST_MEAN))
        weights = reconstructing(
            objective.views, objective.present, objective.centres, start, self.iteration_limit
        )
        parts = weights, objective.uncentred(weights), objective.views, objective.present.T
        for view, encoder, X, has in zip(*parts, strict=True):
            if len(rows := np.flatnonzero(has[: len(problem.labels)])):
                codes, labels = encode(encoder, X[rows]), problem.labels[rows]
                head = fit_linear(codes, labels, n_classes, cost=FIRST_HEAD_COST, intercept=False)
                view[-1] = head["weights"]
        return weights

    def _train(self, objective: Objective, start: Weights, problem: Problem) -> None:
        first_step = len(self.starts_) * self.iteration_limit
        self.starts_.append(objective.uncentred(start))
        shares = self._mean_head(problem.target, self.starts_[-1:]).mean(axis=0)
        objective = replace(objective, anchor=Anchor(shares, self.balance_weight))

        def record(iteration: int, weights: Weights, loss: float) -> None:
            self.starts_[-1] = objective.uncentred(weights)
            if (iteration - 1) % STEPS_PER_STAGE == 0 or iteration == self.iteration_limit:
                self.history_.append({"step": first_step + iteration, "loss": loss})
                problem.report(first_step + iteration, labels)

        def labels() -> Integers:
            return self._predict(problem.target, "target")

        self.starts_[-1] = objective.uncentred(
            descend(objective, start, self.iteration_limit, record)
        )

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        return self._mean_head(views, self.starts_)

    def _mean_head(self, views: Views, starts: Sequence[Weights]) -> Floats:
        parts, present = self._parts(views)
        scaled, shares = self._scaled(parts), view_shares(present)
        total = sum(
            share[:, None] * softmax(encode(view, X) @ view[-1], axis=1)
            for weights in starts
            for view, X, share in zip(weights, scaled, shares.T, strict=True)
        )
        return np.asarray(total / len(starts))

    def _embed(self, views: Views, domain: Side) -> Floats:
        scaled = self._scaled(self._parts(views)[0])
        pairs = (pair for weights in self.starts_ for pair in zip(weights, scaled, strict=True))
        return np.hstack([encode(view, X) for view, X in pairs])

    def _parts(self, views: Views) -> tuple[list[Floats], Booleans]:
        if self.concatenate:
            return [views.array], np.asarray(views.present.any(axis=1, keepdims=True))
        return [dense(block) for block in views.blocks], views.present

    def _scaled(self, parts: Sequence[Floats]) -> list[Floats]:
        """Into [0, 1] on the fitted rows, because the decoder ends in a sigmoid."""
        pairs = zip(parts, self.ranges_, strict=True)
        return [(X - low) / np.where(span > 0, span, 1) for X, (low, span) in pairs]
