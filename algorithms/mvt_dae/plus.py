"""MVT-DAE+: this project's changes to MVT-DAE."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np
import torch
from scipy.stats import loguniform

from viewshift import parameters
from viewshift.algorithms.mvt_dae.auto_encoders import (
    Batch,
    Schedule,
    Stages,
    class_probabilities,
    train,
)
from viewshift.algorithms.mvt_dae.dictionaries import divided
from viewshift.algorithms.mvt_dae.estimator import MVTDAE
from viewshift.algorithms.mvt_dae.ordinal import (
    OrdinalModel,
    fit_ordinal,
    likeliest_share,
    ordinal_probabilities,
)
from viewshift.algorithms.mvt_dae.self_training import (
    Neighbourhood,
    neighbourhoods,
    smoothed,
    walk_across_views,
    weighted_pseudo_labels,
    with_neighbours,
    with_views_hidden,
)
from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.linear_models import (
    LinearModel,
    fit_linear,
    linear_probabilities,
)
from viewshift.numerics.matrices import one_hot, stack_rows
from viewshift.numerics.networks import batches_of
from viewshift.problem import Problem
from viewshift.types import Booleans, Floats, Side
from viewshift.views import Views, pooled

DICTIONARY_ROWS = 500
N_ROUNDS = 10
N_WARM_UP_ROUNDS = 3
N_FOLDS = 5
LINEAR_COST = 3.0
"""For views whose rows have a typical length of 1."""


@dataclass(eq=False, repr=False)
class _LeadingParameters:
    """As the last base class, it puts these before `MVTDAE`'s in the signature."""

    joint_dictionaries: bool = False
    view_dropout: float = 0.0
    self_training_weight: float = 0.0
    n_neighbours: int = 10
    ordinal: bool = True


@dataclass(eq=False, repr=False)
class MVTDAEPlus(MVTDAE, _LeadingParameters):
    """MVT-DAE, steadied by a linear model of the columns and by each row's target neighbours.

    By default the network is `MVTDAE`'s own. Its probabilities are mixed with the linear model's
    and smoothed over the target's rows. Where the classes are levels of one quantity, a model of
    that order shares in the prediction too. Unseen rows are treated as fitted ones are.

    Its other parameters are those of `MVTDAE`.

    Parameters
    ----------
    joint_dictionaries : bool, default=False
        Whether the dictionaries are learned on both domains, and not on the source alone.
    view_dropout : float, default=0.0
        The rate at which training hides a row's views, in both domains.
    self_training_weight : float, default=0.0
        The weight of a cross-entropy on guessed target labels. It helps where the target's classes
        are clusters, and can drive every row into one class where they are not.
    n_neighbours : int, default=10
        How many target neighbours in each view share in a row's label; 0 for none.
    ordinal : bool, default=True
        Whether a proportional-odds model may share in the prediction, if the classes have an order.
    max_target_rows : int or None, default=5000
        Training draws from a sample of at most this many target rows. None means all.
    linear_share : float, default=0.3
        The share of the prediction that goes to logistic regression on the views side by side.
    ordered_classes : bool or None, default=None
        Whether the classes are levels, in the order in which they sort. None means that numbers
        may be, and text is not.

    Attributes
    ----------
    linear_model_ : dict
        The weights of the logistic regression.
    neighbourhoods_ : list of dict, or None
        For each view, the fitted target rows that have it and their smoothed probabilities.
    ordinal_model_ : dict or None
        The weights and thresholds of the proportional-odds model, if it is used.
    ordinal_share_ : float
        That model's share of the prediction, which is chosen on held-out source rows.

    References
    ----------
    "Multi-view deep unsupervised transfer leaning via joint auto-encoder coupled with dictionary
    learning", Intelligent Data Analysis, doi 10.3233/IDA-183914.
    The additions to it are this project's own.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.algorithms import MVTDAEPlus
    >>> X, y, X_target, y_target = make_shifted_blobs(n_features=[8, 8], shift=0.3, noise=0.3)
    >>> small = {"n_atoms": 6, "n_steps": 20, "batch_size": 16, "learning_rate": 0.02}
    >>> model = MVTDAEPlus(ordinal=False, random_state=0, **small).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    """

    search_space = {
        "self_training_weight": (0.0, 1.0),
        "jmmd_weight": loguniform(0.01, 1),
        "learning_rate": loguniform(1e-4, 1e-2),
    }
    _parameter_constraints = {
        **MVTDAE._parameter_constraints,
        "joint_dictionaries": parameters.FLAG,
        "view_dropout": parameters.SHARE,
        "self_training_weight": parameters.NON_NEGATIVE,
        "n_neighbours": parameters.COUNT_FROM_ZERO,
        "ordinal": parameters.FLAG,
        "linear_share": parameters.SHARE,
        "ordered_classes": [*parameters.FLAG, None],
    }

    max_target_rows: int | None = 5000
    linear_share: float = 0.3
    ordered_classes: bool | None = None

    def _fit(self, problem: Problem) -> None:
        self.ordinal_share_ = 0.0
        self.ordinal_model_: OrdinalModel | None = None
        self.linear_model_: LinearModel | None = None
        self.neighbourhoods_: list[Neighbourhood] | None = None
        super()._fit(problem)
        target = problem.capped(self.max_target_rows).target
        self.linear_model_ = self._fit_linear(problem, np.ones(len(problem.source), bool))
        if self.n_neighbours:
            own = self._mixed(target, self._inputs(target, "target"), "target")
            self.neighbourhoods_ = neighbourhoods(target, own, self.n_neighbours)

    def _dictionary_rows(self, problem: Problem) -> Views:
        if not self.joint_dictionaries:
            return super()._dictionary_rows(problem)
        source, target = (
            views.take(slice(DICTIONARY_ROWS)) for views in (problem.source, problem.target)
        )
        blocks = tuple(map(stack_rows, zip(source.blocks, target.blocks, strict=True)))
        return Views(blocks, np.vstack([source.present, target.present]))

    def _train(
        self,
        problem: Problem,
        source_codes: Floats,
        target_codes: Floats,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> Stages:
        held_out = next(stratified_folds(problem.labels, N_FOLDS))
        trial = self._ordinal_trial(problem, held_out)
        if trial is None and not (self.view_dropout or self.self_training_weight):
            return super()._train(problem, source_codes, target_codes, schedule, rng)
        held_out &= trial is not None
        batches = self._rounds(problem, source_codes, target_codes, trial, held_out, rng)
        return train(self.layers_, batches, schedule)

    def _rounds(
        self,
        problem: Problem,
        source_codes: Floats,
        target_codes: Floats,
        trial: Floats | None,
        held_out: Booleans,
        rng: np.random.Generator,
    ) -> Iterator[Batch]:
        """Rounds of batches. After a warm-up, each round starts by guessing the target's labels."""
        device = torch.device(self.device)
        source = (source_codes, problem.source.present, one_hot(problem.labels, problem.n_classes))
        n_neighbours = self.n_neighbours if self.self_training_weight else 0
        walk = walk_across_views(problem.target, n_neighbours, problem.n_classes)
        pseudo_labels: Floats = np.zeros((len(target_codes), problem.n_classes))
        ends = np.arange(N_ROUNDS + 1) * self.iteration_limit // N_ROUNDS
        for index, n_steps in enumerate(np.diff(ends)):
            if index == N_WARM_UP_ROUNDS and trial is not None:
                self._weigh_ordinal_model(problem, trial, source_codes, held_out)
                held_out[:] = False
            if index >= N_WARM_UP_ROUNDS:
                inputs = pooled(target_codes, problem.target.present)
                probabilities = class_probabilities(self.layers_, inputs, "target")
                probabilities = self._with_order(problem.target, smoothed(probabilities, walk))
                pseudo_labels = self.self_training_weight * weighted_pseudo_labels(probabilities)
            target = (target_codes, problem.target.present, pseudo_labels)
            kept = [part[~held_out] for part in source]
            draw = self.batch_size, n_steps, rng, device
            yield from with_views_hidden(
                batches_of(kept, *draw), batches_of(target, *draw), self.view_dropout, rng
            )

    def _ordinal_trial(self, problem: Problem, held_out: Booleans) -> Floats | None:
        """Its probabilities for the held-out rows, or None if the order adds nothing there."""
        ordered = self.ordered_classes
        if ordered is None:
            ordered = all(isinstance(name, Real) for name in problem.classes)
        if not (self.ordinal and ordered and problem.n_classes > 2):
            return None
        X, labels = problem.source.matrix, problem.labels
        model = fit_ordinal(X[~held_out], labels[~held_out], problem.n_classes)
        trial = ordinal_probabilities(model, X[held_out])
        unordered = self._linear(
            self._fit_linear(problem, ~held_out), problem.source.take(held_out)
        )
        return trial if likeliest_share(trial, unordered, labels[held_out]) >= 0.5 else None

    def _weigh_ordinal_model(
        self, problem: Problem, trial: Floats, codes: Floats, held_out: Booleans
    ) -> None:
        """Compare it with the network on source rows that neither has had the labels of."""
        inputs = pooled(codes, problem.source.present)[held_out]
        network = class_probabilities(self.layers_, inputs, "target")
        share = likeliest_share(trial, network, problem.labels[held_out])
        # Doubled, as source rows do not show that a shift costs the network more than this model.
        self.ordinal_share_ = min(2 * share, 1.0)
        if share > 0:
            source = problem.source.matrix
            self.ordinal_model_ = fit_ordinal(source, problem.labels, problem.n_classes)

    def _fit_linear(self, problem: Problem, rows: Booleans) -> LinearModel:
        X = divided(problem.source.take(rows), self.view_lengths_).matrix
        return fit_linear(X, problem.labels[rows], problem.n_classes, cost=LINEAR_COST)

    def _linear(self, model: LinearModel, views: Views) -> Floats:
        return linear_probabilities(model, divided(views, self.view_lengths_).matrix)

    def _mixed(self, views: Views, inputs: Floats, domain: Side) -> Floats:
        network = super()._classify(views, inputs, domain)
        if self.linear_model_ is None:
            return network
        linear = self._linear(self.linear_model_, views)
        return self.linear_share * linear + (1 - self.linear_share) * network

    def _with_order(self, views: Views, probabilities: Floats) -> Floats:
        if self.ordinal_model_ is None:
            return probabilities
        ordered = ordinal_probabilities(self.ordinal_model_, views.matrix)
        return self.ordinal_share_ * ordered + (1 - self.ordinal_share_) * probabilities

    def _classify(self, views: Views, inputs: Floats, domain: Side) -> Floats:
        probabilities = self._mixed(views, inputs, domain)
        if self.neighbourhoods_ is not None and domain == "target":
            probabilities = with_neighbours(views, probabilities, self.neighbourhoods_)
        return self._with_order(views, probabilities)
