"""CAR: consensus-regularised auto-encoders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from viewshift.heads import FeatureLearner, ProbabilisticClassifier
from viewshift.numerics.linear_models import fit_linear
from viewshift.numerics.matrices import dense, one_hot
from viewshift.parameters import COUNT, FLAG, NON_NEGATIVE, SEED
from viewshift.problem import Problem
from viewshift.types import Booleans, Floats, Integers, Side
from viewshift.views import Views

Weights = list[list[Floats]]
"""For each view: W1 (d x k), b1, W2 (k x d), b2, and the head c (k x C)."""

FIRST_HEAD_COST = float(np.exp(0.5))
STEPS_PER_STAGE = 10


class CAR(ProbabilisticClassifier, FeatureLearner):
    """An auto-encoder and a softmax head per view, rewarded for agreeing on the target.

    After Zhuang, Cheng, Pan, Yu, He and Shi, ECML PKDD 2014, whose several sources are here the
    views. Any row is encoded, and gets the mean of the heads of the views that it has.

    Parameters
    ----------
    n_hidden : int
        k, the length of each view's code.
    label_weight, consensus_weight : float
        alpha and beta, the weights of the source's cross-entropy and of the target's consensus.
    weight_decay : float
        gamma and lambda, the L2 penalty on the auto-encoders and on the heads.
    n_iterations : int
        L-BFGS iterations, for pre-training and again for the whole objective.
    concatenate : bool
        Use one auto-encoder on all views side by side. Consensus then only rewards confidence.
    n_starts : int
        How many random starts are averaged.
    """

    search_space = {"n_hidden": (10, 30), "consensus_weight": (0.5, 2.0)}
    _parameter_constraints = {
        "n_hidden": COUNT,
        "label_weight": NON_NEGATIVE,
        "consensus_weight": NON_NEGATIVE,
        "weight_decay": NON_NEGATIVE,
        "n_iterations": COUNT,
        "concatenate": FLAG,
        "n_starts": COUNT,
        "random_state": SEED,
    }

    def __init__(
        self,
        n_hidden: int = 10,
        label_weight: float = 1.0,
        consensus_weight: float = 0.5,
        weight_decay: float = 1e-5,
        n_iterations: int = 100,
        concatenate: bool = False,
        n_starts: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.label_weight = label_weight
        self.consensus_weight = consensus_weight
        self.weight_decay = weight_decay
        self.n_iterations = n_iterations
        self.concatenate = concatenate
        self.n_starts = n_starts
        self.random_state = random_state

    def _fit(self, problem: Problem) -> None:
        (source, in_source), (target, in_target) = map(
            self._parts, (problem.source, problem.target)
        )
        pooled = [np.vstack(pair) for pair in zip(source, target, strict=True)]
        self.ranges_ = [(X.min(axis=0), np.ptp(X, axis=0)) for X in pooled]
        objective = Objective(
            views=[X.astype(np.float32) for X in self._scaled(pooled)],
            present=np.vstack([in_source, in_target]),
            members=one_hot(problem.labels, problem.n_classes),
            label_weight=self.label_weight,
            consensus_weight=self.consensus_weight,
            weight_decay=self.weight_decay,
        )
        rng = np.random.default_rng(self.random_state)
        self.starts_: list[Weights] = []
        self.history_: list[dict[str, float]] = []
        for _ in range(self.n_starts):
            self._train(objective, self._pretrained(objective, problem, rng), problem)

    def _pretrained(
        self, objective: "Objective", problem: Problem, rng: np.random.Generator
    ) -> Weights:
        """Auto-encoders trained on reconstruction alone, and heads fitted on their codes."""
        plain = replace(objective, label_weight=0, consensus_weight=0, weight_decay=0)
        widths, n_classes = [X.shape[1] for X in objective.views], problem.n_classes
        start = [random_weights(width, self.n_hidden, n_classes, rng) for width in widths]
        weights = descend(plain, start, self.n_iterations)
        for view, X, has in zip(weights, objective.views, objective.present.T, strict=True):
            if len(rows := np.flatnonzero(has[: len(problem.labels)])):
                codes, labels = encode(view, X[rows]), problem.labels[rows]
                head = fit_linear(codes, labels, n_classes, cost=FIRST_HEAD_COST, intercept=False)
                view[-1] = head["weights"]
        return weights

    def _train(self, objective: "Objective", start: Weights, problem: Problem) -> None:
        first_step = len(self.starts_) * self.n_iterations
        self.starts_.append(start)

        def record(iteration: int, weights: Weights, loss: float) -> None:
            self.starts_[-1] = weights
            if (iteration - 1) % STEPS_PER_STAGE == 0 or iteration == self.n_iterations:
                self.history_.append({"step": first_step + iteration, "loss": loss})
                problem.report(first_step + iteration, labels)

        def labels() -> Integers:
            return self._predict(problem.target, "target")

        self.starts_[-1] = descend(objective, start, self.n_iterations, record)

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        parts, present = self._parts(views)
        scaled, shares = self._scaled(parts), view_shares(present)
        total = sum(
            share[:, None] * softmax(encode(view, X) @ view[-1], axis=1)
            for weights in self.starts_
            for view, X, share in zip(weights, scaled, shares.T, strict=True)
        )
        return np.asarray(total / len(self.starts_))

    def _embed(self, views: Views, domain: Side) -> Floats:
        scaled = self._scaled(self._parts(views)[0])
        pairs = (pair for weights in self.starts_ for pair in zip(weights, scaled, strict=True))
        return np.hstack([encode(view, X) for view, X in pairs])

    def _parts(self, views: Views) -> tuple[list[Floats], Booleans]:
        if self.concatenate:
            return [views.array], views.present.any(axis=1, keepdims=True)
        return [dense(block) for block in views.blocks], views.present

    def _scaled(self, parts: Sequence[Floats]) -> list[Floats]:
        """Into [0, 1] on the fitted rows, because the decoder ends in a sigmoid."""
        pairs = zip(parts, self.ranges_, strict=True)
        return [(X - low) / np.where(span > 0, span, 1) for X, (low, span) in pairs]


@dataclass(frozen=True)
class Objective:
    """sum |x - xhat|^2 + a (cross-entropy + g |c|^2) - b sum |pbar|^2 + g |W, b|^2.

    Sums run over the views that a row has. pbar is a target row's mean head.
    """

    views: Sequence[Floats]
    """n x d_v, source rows first. Products are taken in their precision."""
    present: Booleans
    members: Floats
    """The source's one-hot labels."""
    label_weight: float
    consensus_weight: float
    weight_decay: float

    def __call__(self, weights: Weights) -> tuple[float, Weights]:
        """The loss and its gradient."""
        weights = [[part.astype(self.views[0].dtype) for part in view] for view in weights]
        codes = [encode(view, X) for view, X in zip(weights, self.views, strict=True)]
        loss, logit_slopes = self._heads(
            np.array([h @ w[-1] for h, w in zip(codes, weights, strict=True)])
        )
        gradient = []
        for view, X, h, has, logit_slope in zip(
            weights, self.views, codes, self.present.T, logit_slopes, strict=True
        ):
            _, _, decoder, offset, head = view
            rebuilt = _sigmoid_layer(h, decoder, offset)
            slope = rebuilt - X
            slope[~has] = 0
            loss += float(np.einsum("ij,ij->i", slope, slope).sum(dtype=np.float64))
            slope *= rebuilt
            slope *= np.subtract(1, rebuilt, out=rebuilt)
            inner = (2 * (slope @ decoder.T) + logit_slope @ head.T) * h * (1 - h)
            encoder_slopes = [(inner.T @ X).T, inner.sum(axis=0)]
            slopes = [*encoder_slopes, 2 * (h.T @ slope), 2 * slope.sum(axis=0), h.T @ logit_slope]
            decays = [self.weight_decay] * 4 + [self.weight_decay * self.label_weight]
            for total, part, decay in zip(slopes, view, decays, strict=True):
                loss += decay * float(np.vdot(part, part))
                total += 2 * decay * part
            gradient.append(slopes)
        return loss, gradient

    def _heads(self, logits: Floats) -> tuple[float, Floats]:
        """The label and consensus terms, and their slope in the V x n x C logits."""
        if not (self.label_weight or self.consensus_weight):
            return 0.0, np.zeros_like(logits)
        n_source = len(self.members)
        logs = log_softmax(logits, axis=2)
        source, target = np.split(np.exp(logs), [n_source], axis=1)
        counted = self.label_weight * self.present[:n_source].T[:, :, None]
        shares = view_shares(self.present[n_source:]).T[:, :, None]
        mean = (shares * target).sum(axis=0)
        loss = -(counted * self.members * logs[:, :n_source]).sum()
        loss -= self.consensus_weight * (mean**2).sum()
        pull = -2 * self.consensus_weight * shares * mean * target
        slopes = [counted * (source - self.members), pull - target * pull.sum(2, keepdims=True)]
        return float(loss), np.concatenate(slopes, axis=1).astype(logits.dtype)


def descend(
    objective: Objective,
    start: Weights,
    n_iterations: int,
    record: Callable[[int, Weights, float], None] | None = None,
) -> Weights:
    """L-BFGS from `start`. `record` is told each iteration's number, weights and loss."""
    ends = np.cumsum([part.size for view in start for part in view])[:-1]
    iterations = count(1)

    def pack(weights: Weights) -> Floats:
        return np.concatenate([part.ravel() for view in weights for part in view], dtype=float)

    def unpack(vector: Floats) -> Weights:
        pieces = iter(np.split(vector.copy(), ends))
        return [[next(pieces).reshape(part.shape) for part in view] for view in start]

    def evaluate(vector: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(unpack(vector))
        return loss, pack(gradient)

    def listen(intermediate_result: Any) -> None:
        if record is not None:
            record(next(iterations), unpack(intermediate_result.x), float(intermediate_result.fun))

    options = {"maxiter": n_iterations}
    result = minimize(
        evaluate, pack(start), jac=True, method="L-BFGS-B", callback=listen, options=options
    )
    return unpack(result.x)


def random_weights(width: int, k: int, n_classes: int, rng: np.random.Generator) -> list[Floats]:
    bound = np.sqrt(6 / (width + k + 1))
    encoder, decoder = (rng.uniform(-bound, bound, shape) for shape in ((width, k), (k, width)))
    return [encoder, np.zeros(k), decoder, np.zeros(width), np.zeros((k, n_classes))]


def encode(view: Sequence[Floats], X: Floats) -> Floats:
    """h = sig(x W1 + b1)."""
    return _sigmoid_layer(X, view[0], view[1])


def view_shares(present: Booleans) -> Floats:
    """n x V: equal shares for the views that a row has, or for all if it has none."""
    counted = present | ~present.any(axis=1, keepdims=True)
    return np.asarray(counted / counted.sum(axis=1, keepdims=True))


def _sigmoid_layer(X: Floats, weights: Floats, bias: Floats) -> Floats:
    # sig(z) = (1 + tanh(z / 2)) / 2, which cannot overflow and which NumPy vectorises.
    values = X @ (weights / 2)
    values += bias / 2
    np.tanh(values, out=values)
    values += 1
    values *= 0.5
    return np.asarray(values)
