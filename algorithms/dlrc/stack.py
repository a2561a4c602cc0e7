"""What `DLRC` and `DLRCPlus` share: running a layer, its structure matrix H, and pseudo-labels."""

import math
from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from viewshift.algorithms.dlrc.denoiser import fit_denoiser
from viewshift.algorithms.dlrc.layer import LayerSettings, solve_layer
from viewshift.heads import FeatureLearner
from viewshift.numerics.neighbours import squared_distances, vote_among_nearest
from viewshift.parameters import (
    COUNT,
    DEVICE,
    NON_NEGATIVE,
    OPTIONAL_COUNT,
    POSITIVE,
    SEED,
    SHARE_BELOW_ONE,
    MaxIterMixin,
)
from viewshift.problem import Problem
from viewshift.resources import require_memory, torch_device
from viewshift.sharing import shared_stage
from viewshift.types import Floats, Integers, Matrix


class PseudoLabels(NamedTuple):
    rows: Integers
    """The target rows that count as labelled."""
    labels: Integers


class Coded(NamedTuple):
    """What a layer makes of the samples, a row for each."""

    codes: Floats
    denoised: Floats


class LayerStack(MaxIterMixin, FeatureLearner):
    """The base of `DLRC` and `DLRCPlus`. A subclass decides what passes from layer to layer."""

    iterations_parameter = "n_passes"
    _parameter_constraints = {
        "n_layers": COUNT,
        "structure_weight": NON_NEGATIVE,
        "denoising_weight": POSITIVE,
        "corruption": SHARE_BELOW_ONE,
        "n_passes": COUNT,
        "max_iter": OPTIONAL_COUNT,
        "tolerance": NON_NEGATIVE,
        "max_target_rows": OPTIONAL_COUNT,
        "device": DEVICE,
        "random_state": SEED,
    }

    n_layers: int
    corruption: float
    device: str
    # These hold for a subclass that does not offer them as parameters.
    bandwidth = 1.0
    exact_unlabelled = False
    penalty = 0.1
    penalty_growth = 1.2

    @property
    def is_stochastic(self) -> bool:
        return False

    def layer_settings(self) -> LayerSettings:
        """Gather the parameters that one layer's solver uses.

        Returns
        -------
        settings : LayerSettings
            Their values, with `max_iter` in place of `n_passes` if it is given.
        """
        settings = {field.name: getattr(self, field.name) for field in fields(LayerSettings)}
        return replace(LayerSettings(**settings), n_passes=self.iteration_limit)

    def _begin(self, problem: Problem) -> None:
        """Refuse work that cannot be done, and clear the history."""
        torch_device(self.device)
        n_source, n_rows = len(problem.source), len(problem.source) + len(problem.target)
        # The codes twice over and the solver's arrays in float32, and the denoiser in float64.
        width = max(n_source, min(self.n_features_in_, n_rows))
        n_values = n_rows * ((self.n_layers + 3) * n_source + 4 * width + 2 * self.n_features_in_)
        require_memory("DLRC", n_values, "Use fewer source rows, or lower max_target_rows")
        self.history_: list[dict[str, float]] = []

    def _code(
        self, X: Matrix, source_labels: Integers, pseudo: PseudoLabels, points: Matrix | None
    ) -> Coded:
        """Run one layer on the rows of X, the source's first.

        H compares the rows of `points`, or if that is None, those of X after the layer's first W.
        """
        coded, residuals = _run_layer(
            X, source_labels, pseudo, points, self.bandwidth, self.layer_settings(), self.device
        )
        layer = self.history_[-1]["layer"] + 1 if self.history_ else 1
        for number, (constraint, rank) in enumerate(residuals, start=1):
            place = {"step": len(self.history_) + 1, "layer": layer, "pass": number}
            self.history_.append(
                {**place, "constraint_residual": constraint, "rank_residual": rank}
            )
        return coded


# A layer does not know how many follow it, so stacks of several depths share their first layers.
@shared_stage
def _run_layer(
    X: Matrix,
    source_labels: Integers,
    pseudo: PseudoLabels,
    points: Matrix | None,
    bandwidth: float,
    settings: LayerSettings,
    device: str,
) -> tuple[Coded, list[tuple[float, float]]]:
    n_source = len(source_labels)
    labelled = np.concatenate([np.arange(n_source), n_source + pseudo.rows])
    order = np.concatenate([labelled, np.setdiff1d(np.arange(X.shape[0]), labelled)])
    denoiser = fit_denoiser(X[order].T, settings.corruption)
    if points is None:
        compared = denoiser.inputs[:, : len(labelled)].T @ denoiser.P.T
    else:
        compared = points[labelled]
    labels = np.concatenate([source_labels, pseudo.labels])
    H = structure_matrix(compared, labels, n_source, bandwidth)
    layer = solve_layer(denoiser, H, settings, torch_device(device))
    places = np.argsort(order)
    return Coded(layer.Z.T[places], layer.WX.T[places]), layer.residuals


NO_PSEUDO_LABELS = PseudoLabels(np.empty(0, dtype=np.intp), np.empty(0, dtype=np.intp))


def structure_matrix(points: Matrix, labels: Integers, n_source: int, bandwidth: float) -> Floats:
    """H_ij = exp(-|x_i - x_j|^2 / (2 sigma^2)) within a class and 0 across; columns sum to 1.

    `points` has one row per labelled sample, the source's first. H is ns x nl.
    """
    H = np.zeros((n_source, len(labels)), dtype=np.float32)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        atoms = members[members < n_source]
        distances = squared_distances(points[atoms], points[members])
        # The shift cancels in the scaling, and keeps a narrow kernel from rounding to all zeros.
        kernel = np.exp((distances.min(axis=0) - distances) / (2 * bandwidth**2))
        H[np.ix_(atoms, members)] = kernel / kernel.sum(axis=0)
    return H


def closest_rows(distances: Floats, source_labels: Integers, share: float) -> PseudoLabels:
    """1-NN labels for the share of the target that is closest to the source. Input: nt x ns."""
    rows = np.argsort(distances.min(axis=1), kind="stable")[: int(share * len(distances))]
    return PseudoLabels(rows, vote_among_nearest(distances[rows], source_labels))


def most_confident_rows(scores: Floats, share: float) -> PseudoLabels:
    """Of the rows given each class, the share with the widest margins. Input: nt x C."""
    labels = scores.argmax(axis=1)
    runner_up, best = np.sort(scores, axis=1)[:, -2:].T
    ranked = np.argsort(runner_up - best, kind="stable")
    classes = (ranked[labels[ranked] == label] for label in np.unique(labels))
    rows = np.concatenate([members[: math.ceil(share * len(members))] for members in classes])
    return PseudoLabels(rows, labels[rows])
