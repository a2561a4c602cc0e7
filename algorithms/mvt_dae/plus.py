"""MVT-DAE+: this project's changes to MVT-DAE."""

from collections.abc import Iterator

import numpy as np
import torch

from viewshift import parameters
from viewshift.algorithms.mvt_dae.auto_encoders import Batch, class_probabilities
from viewshift.algorithms.mvt_dae.codes import pooled
from viewshift.algorithms.mvt_dae.estimator import MVTDAE
from viewshift.algorithms.mvt_dae.ordinal import (
    OrdinalModel,
    fit_ordinal,
    likeliest_share,
    ordinal_probabilities,
)
from viewshift.algorithms.mvt_dae.self_training import (
    guesses_from,
    hide_views,
    neighbour_walk,
    smoothed,
)
from viewshift.numerics.linear_models import stratified_folds
from viewshift.numerics.matrices import one_hot, stack_rows
from viewshift.numerics.networks import batches_of
from viewshift.problem import Problem
from viewshift.types import Booleans, Floats, Side
from viewshift.views import Views

DICTIONARY_ROWS = 500
N_ROUNDS = 10
N_WARM_UP_ROUNDS = 3
N_FOLDS = 5


class MVTDAEPlus(MVTDAE):
    """MVT-DAE that also learns from the target's own structure, and from an order of the classes.

    docs/mvt-dae.md gives the ablation. Unseen rows are treated as fitted ones are.

    Parameters
    ----------
    joint_dictionaries : bool
        Whether the dictionaries are learned on both domains, and not on the source alone.
    view_dropout : float
        The rate at which training hides a row's views, in both domains.
    self_training_weight : float
        The weight of the cross-entropy on guessed target labels.
    n_neighbours : int
        Guesses are smoothed over up to this many target neighbours in each view; 0 for none.
    ordinal : bool
        Whether a proportional-odds model on the sorted classes may share in the prediction.
        `ordinal_share_` holds its share, which is chosen on held-out source rows.

    The other parameters are `MVTDAE`'s. `n_atoms` is lowered to the widest view's width.
    """

    search_space = {"self_training_weight": (0.0, 1.0), "jmmd_weight": (0.1, 1.0)}
    _parameter_constraints = {
        **MVTDAE._parameter_constraints,
        "joint_dictionaries": parameters.FLAG,
        "view_dropout": parameters.SHARE,
        "self_training_weight": parameters.NON_NEGATIVE,
        "n_neighbours": parameters.COUNT_FROM_ZERO,
        "ordinal": parameters.FLAG,
    }

    def __init__(
        self,
        joint_dictionaries: bool = True,
        view_dropout: float = 0.5,
        self_training_weight: float = 1.0,
        n_neighbours: int = 10,
        ordinal: bool = True,
        n_atoms: int = 100,
        view_rank_weight: float = 10.0,
        rank_weight: float = 0.3,
        n_passes: int = 10,
        sparsity: float = 0.05,
        n_units: int = 64,
        jmmd_weight: float = 1.0,
        weight_decay: float = 1e-4,
        n_steps: int = 300,
        batch_size: int = 96,
        learning_rate: float = 3e-3,
        anchor_target_encoder: bool = True,
        max_target_rows: int | None = 5000,
        device: str = "cpu",
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            n_atoms=n_atoms,
            view_rank_weight=view_rank_weight,
            rank_weight=rank_weight,
            n_passes=n_passes,
            sparsity=sparsity,
            n_units=n_units,
            jmmd_weight=jmmd_weight,
            weight_decay=weight_decay,
            n_steps=n_steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            anchor_target_encoder=anchor_target_encoder,
            max_target_rows=max_target_rows,
            device=device,
            random_state=random_state,
        )
        self.joint_dictionaries = joint_dictionaries
        self.view_dropout = view_dropout
        self.self_training_weight = self_training_weight
        self.n_neighbours = n_neighbours
        self.ordinal = ordinal

    def _dictionary_task(self, problem: Problem) -> tuple[Views, int]:
        n_atoms = min(self.n_atoms, max(block.shape[1] for block in problem.source.blocks))
        if not self.joint_dictionaries:
            return problem.source, n_atoms
        source, target = (
            views.take(slice(DICTIONARY_ROWS)) for views in (problem.source, problem.target)
        )
        blocks = tuple(map(stack_rows, zip(source.blocks, target.blocks, strict=True)))
        return Views(blocks, np.vstack([source.present, target.present])), n_atoms

    def _batches(
        self,
        problem: Problem,
        source_codes: Floats,
        target_codes: Floats,
        device: torch.device,
        rng: np.random.Generator,
    ) -> Iterator[Batch]:
        """Rounds of batches. After a warm-up, each round starts by guessing the target's labels."""
        self.ordinal_share_ = 0.0
        self.ordinal_model_: OrdinalModel | None = None
        source = (source_codes, problem.source.present, one_hot(problem.labels, problem.n_classes))
        held_out = next(stratified_folds(problem.labels, N_FOLDS))
        held_out &= self.ordinal and problem.n_classes > 2
        walk = neighbour_walk(problem.target, self.n_neighbours, problem.n_classes)
        guesses: Floats = np.zeros((len(target_codes), problem.n_classes))
        ends = np.arange(N_ROUNDS + 1) * self.n_steps // N_ROUNDS
        for index, n_steps in enumerate(np.diff(ends)):
            if index == N_WARM_UP_ROUNDS and held_out.any():
                self._weigh_ordinal_model(problem, pooled(source_codes[held_out]), held_out)
                held_out[:] = False
            if index >= N_WARM_UP_ROUNDS:
                probabilities = class_probabilities(self.layers_, pooled(target_codes), "target")
                probabilities = self._blend(problem.target, smoothed(probabilities, walk))
                guesses = self.self_training_weight * guesses_from(probabilities)
            target = (target_codes, problem.target.present, guesses)
            for (codes, present, members), (others, others_present, guessed) in zip(
                batches_of(
                    [part[~held_out] for part in source], self.batch_size, n_steps, rng, device
                ),
                batches_of(target, self.batch_size, n_steps, rng, device),
                strict=True,
            ):
                shown = hide_views(present, self.view_dropout, rng)
                others *= hide_views(others_present, self.view_dropout, rng)
                yield Batch(codes * shown, shown[:, :, 0], members, others.amax(dim=1), guessed)

    def _weigh_ordinal_model(self, problem: Problem, codes: Floats, held_out: Booleans) -> None:
        """Compare it with the network on source rows that neither has had the labels of."""
        X, labels = problem.source.matrix, problem.labels
        trial = fit_ordinal(X[~held_out], labels[~held_out], problem.n_classes)
        share = likeliest_share(
            ordinal_probabilities(trial, X[held_out]),
            class_probabilities(self.layers_, codes, "target"),
            labels[held_out],
        )
        # Doubled, as source rows do not show that a shift costs the network more than this model.
        self.ordinal_share_ = min(2 * share, 1.0)
        if share > 0:
            self.ordinal_model_ = fit_ordinal(X, labels, problem.n_classes)

    def _blend(self, views: Views, probabilities: Floats) -> Floats:
        if self.ordinal_model_ is None:
            return probabilities
        ordered = ordinal_probabilities(self.ordinal_model_, views.matrix)
        return self.ordinal_share_ * ordered + (1 - self.ordinal_share_) * probabilities

    def _classify(self, views: Views, inputs: Floats, domain: Side) -> Floats:
        return self._blend(views, super()._classify(views, inputs, domain))
