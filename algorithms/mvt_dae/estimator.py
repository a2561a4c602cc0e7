"""MVT-DAE: multi-view transfer by low-rank dictionaries and joint auto-encoders."""

from dataclasses import dataclass, field

import numpy as np
from scipy.stats import loguniform

from viewshift import parameters
from viewshift.algorithms.mvt_dae.auto_encoders import (
    Schedule,
    Stages,
    class_probabilities,
    encode,
    starting_layers,
    train_on_codes,
)
from viewshift.algorithms.mvt_dae.dictionaries import (
    Coding,
    divided,
    learn_dictionaries,
    typical_lengths,
    view_codes,
)
from viewshift.heads import FeatureLearner, ProbabilisticClassifier
from viewshift.numerics.matrices import one_hot
from viewshift.parameters import MaxIterMixin
from viewshift.problem import Problem
from viewshift.resources import torch_device
from viewshift.types import Floats, Side
from viewshift.views import Views, pooled


@dataclass(eq=False, repr=False)
class MVTDAE(MaxIterMixin, ProbabilisticClassifier, FeatureLearner):
    """Multi-view transfer by dictionaries and auto-encoders, for a target that may lack views.

    Each view gets a dictionary of typical rows, called atoms, and each row is coded as a sparse mix
    of them. A target row's codes are pooled over the views that it has. Two auto-encoders, one for
    each domain, then learn to classify the codes while their hidden layers are drawn together.
    The manual's page on MVT-DAE lists the departures from the paper.

    Parameters
    ----------
    n_atoms : int, default=200
        The size of each view's dictionary. The paper takes 200 for images and 10 for air quality.
    view_rank_weight : float, default=10.0
        How strongly a row's codes in the views are drawn together, so that an atom means the same
        in each. It is stated for 500 source rows, and scaled by the root of their number.
    rank_weight : float, default=0.3
        The penalty on the rank of the codes across rows and across atoms, scaled likewise.
    n_passes : int, default=10
        The most passes in which the dictionaries are learned.
    sparsity : float, default=0.05
        The L1 penalty on the codes, for rows of a typical length of 1. More uses fewer atoms.
    n_units : int, default=64
        The width of the embedding, which `transform` gives.
    jmmd_weight : float, default=0.2
        The weight of the gap between the domains, as the joint MMD measures it. At 1 it can match
        the target's clusters to the wrong classes before the classes have been learned.
    weight_decay : float, default=1e-4
        The penalty on the sum of squared weights and biases.
    n_steps : int, default=400
        The number of training steps.
    batch_size : int, default=96
        The rows of each domain in one step.
    learning_rate : float, default=1e-3
        The rate of the Adam optimiser.
    anchor_target_encoder : bool, default=True
        Whether the target's encoder also learns to classify the source's pooled codes. False is the
        paper's form, in which nothing ties it to the classes, and the labels come out permuted.
    max_target_rows : int or None, default=40000
        Training draws from a sample of at most this many target rows. None means all.
    device : str, default="cpu"
        Where the auto-encoders are trained, such as "cuda". All else is done on the CPU.
    random_state : int or None, default=None
        Seeds the starting atoms and weights, and the batches.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_steps`. If given, it is used instead.
    code_ridge : float, default=0.01
        The L2 penalty on the codes, in units of the atoms' mean squared length. It makes them
        unique where atoms outnumber columns.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_atoms_ : int
        The number of atoms in each dictionary.
    view_lengths_ : list of float
        The root mean square length of each view's source rows, by which the view is divided.
    dictionaries_ : list of ndarray of shape (n_atoms, n_view_features)
        Each view's atoms.
    coding_ : dict
        The settings with which the codes are solved.
    code_scale_ : float
        The standard deviation of the source's codes, by which all codes are divided.
    layers_ : dict of ndarray
        The weights of each layer, by name. The last row of each is its bias.
    dictionary_history_ : list of dict
        The error and the residuals after each pass of learning the dictionaries.
    history_ : list of dict
        The terms of the loss after each twentieth of the steps.

    References
    ----------
    "Multi-view deep unsupervised transfer leaning via joint auto-encoder coupled with dictionary
    learning", Intelligent Data Analysis, doi 10.3233/IDA-183914.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.algorithms import MVTDAE
    >>> X, y, X_target, y_target = make_shifted_blobs(n_features=[8, 8], shift=0.3, noise=0.3)
    >>> model = MVTDAE(n_atoms=6, n_steps=20, batch_size=16, learning_rate=0.02, random_state=0)
    >>> model.fit(X, y, X_target=X_target).score(X_target, y_target)
    1.0

    A row that lacks a view is labelled from its others.

    >>> X_target[1][:] = float("nan")
    >>> model.predict(X_target).shape
    (50,)
    """

    search_space = {
        "n_atoms": (10, 50, 200),
        "jmmd_weight": loguniform(0.01, 1),
        "learning_rate": loguniform(1e-4, 1e-2),
    }
    iterations_parameter = "n_steps"
    _parameter_constraints = {
        "n_atoms": parameters.COUNT,
        "view_rank_weight": parameters.NON_NEGATIVE,
        "rank_weight": parameters.NON_NEGATIVE,
        "n_passes": parameters.COUNT,
        "sparsity": parameters.NON_NEGATIVE,
        "code_ridge": parameters.POSITIVE,
        "n_units": parameters.COUNT,
        "jmmd_weight": parameters.NON_NEGATIVE,
        "weight_decay": parameters.NON_NEGATIVE,
        "n_steps": parameters.COUNT,
        "max_iter": parameters.OPTIONAL_COUNT,
        "batch_size": parameters.COUNT,
        "learning_rate": parameters.POSITIVE,
        "anchor_target_encoder": parameters.FLAG,
        "max_target_rows": parameters.OPTIONAL_COUNT,
        "device": parameters.DEVICE,
        "random_state": parameters.SEED,
    }

    n_atoms: int = 200
    view_rank_weight: float = 10.0
    rank_weight: float = 0.3
    n_passes: int = 10
    sparsity: float = 0.05
    n_units: int = 64
    jmmd_weight: float = 0.2
    weight_decay: float = 1e-4
    n_steps: int = 400
    batch_size: int = 96
    learning_rate: float = 1e-3
    anchor_target_encoder: bool = True
    max_target_rows: int | None = 40_000
    device: str = "cpu"
    random_state: int | None = None
    max_iter: int | None = None
    code_ridge: float = field(default=0.01, kw_only=True)

    def _fit(self, problem: Problem) -> None:
        schedule, rng = self._schedule(), np.random.default_rng(self.random_state)
        problem = problem.capped(self.max_target_rows)
        self.view_lengths_ = typical_lengths(problem.source)
        self.n_atoms_ = self.n_atoms
        self.dictionaries_, self.dictionary_history_ = learn_dictionaries(
            divided(self._dictionary_rows(problem), self.view_lengths_),
            self.n_atoms_,
            (self.view_rank_weight, self.rank_weight, self.rank_weight),
            self.n_passes,
            rng,
        )
        self.coding_ = Coding(non_negative=False, ridge=self.code_ridge, thin_products=True)
        self.code_scale_ = 1.0
        source = self._codes(problem.source)
        self.code_scale_ = float(source.std()) or 1.0
        source, target = source / self.code_scale_, self._codes(problem.target)

        n_views = len(self.dictionaries_)
        self.layers_ = starting_layers(n_views, self.n_atoms_, self.n_units, problem.n_classes, rng)
        self.history_: list[dict[str, float]] = []
        inputs = pooled(target, problem.target.present)
        for record, layers in self._train(problem, source, target, schedule, rng):
            self.layers_ = layers
            self.history_.append(record)
            problem.report(
                int(record["step"]),
                lambda: self._classify(problem.target, inputs, "target").argmax(axis=1),
            )

    def _schedule(self) -> Schedule:
        return Schedule(
            n_steps=self.iteration_limit,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            jmmd_weight=self.jmmd_weight,
            anchored=self.anchor_target_encoder,
            device=str(torch_device(self.device)),
        )

    def _dictionary_rows(self, problem: Problem) -> Views:
        return problem.source

    def _train(
        self,
        problem: Problem,
        source_codes: Floats,
        target_codes: Floats,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> Stages:
        present, members = problem.source.present, one_hot(problem.labels, problem.n_classes)
        source = (source_codes, present, pooled(source_codes, present), members)
        target = pooled(target_codes, problem.target.present)
        return train_on_codes(self.layers_, source, target, schedule, rng)

    def _codes(self, views: Views) -> Floats:
        rows = divided(views, self.view_lengths_)
        codes = view_codes(rows, self.dictionaries_, self.sparsity, self.coding_)
        return codes / self.code_scale_

    def _inputs(self, views: Views, domain: Side) -> Floats:
        codes = self._codes(views)
        return codes.reshape(len(codes), -1) if domain == "source" else pooled(codes, views.present)

    def _classify(self, views: Views, inputs: Floats, domain: Side) -> Floats:
        """The class probabilities of rows whose encoder inputs are at hand."""
        return class_probabilities(self.layers_, inputs, domain)

    def _embed(self, views: Views, domain: Side) -> Floats:
        return encode(self.layers_, self._inputs(views, domain), domain)

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        return self._classify(views, self._inputs(views, domain), domain)
