"""What the source says about whether adaptation can help."""

from typing import TypedDict

import numpy as np

from viewshift.numerics.matrices import class_means, dense, one_hot, unit_rows
from viewshift.numerics.neighbours import nearest_centres, refine_centres
from viewshift.numerics.subspaces import principal_axes
from viewshift.types import Floats, Integers, Matrix

N_DIRECTIONS = 30
# `FirstAuto`'s members compare rows by angle, which discards much when there are few columns.
LEAST_COLUMNS = 10
LEAST_TARGET_ROWS_PER_CLASS = 5
LEAST_CLUSTER_AGREEMENT = 0.2
# The clusters must remove this share of the best single column's disagreement.
LEAST_GAIN_OVER_COLUMN = 0.1


class Evidence(TypedDict):
    cluster_agreement: float
    """Kappa between the source's labels and k-means started from its class means."""
    column_agreement: float
    """Kappa between the labels and the nearest class mean in the best single column."""
    objection: str | None
    """Why not to adapt, or None."""


def weigh_evidence(source: Matrix, labels: Integers, n_classes: int, n_target: int) -> Evidence:
    """Every member takes the target's clusters for classes. Check that this holds in the source."""
    by_clusters = cluster_agreement(source, labels, n_classes)
    by_column = column_agreement(source, labels, n_classes)
    return judge_clusters(by_clusters, by_column, source.shape[1], n_target / n_classes)


def judge_clusters(
    by_clusters: float,
    by_column: float,
    n_columns: int,
    target_rows_per_class: float,
    least_columns: int = LEAST_COLUMNS,
    least_agreement: float = LEAST_CLUSTER_AGREEMENT,
) -> Evidence:
    """The two agreements, with the first reason there is for not following the clusters."""
    objection = None
    if n_columns < least_columns:
        objection = "there are too few columns to compare rows by angle"
    elif target_rows_per_class < LEAST_TARGET_ROWS_PER_CLASS:
        objection = "the target has too few rows to show clusters"
    elif by_clusters < least_agreement:
        objection = "the source's classes are not clusters"
    elif 1 - by_clusters > (1 - LEAST_GAIN_OVER_COLUMN) * (1 - by_column):
        objection = "one column tells the source's classes apart as well as its clusters do"
    return Evidence(cluster_agreement=by_clusters, column_agreement=by_column, objection=objection)


def cluster_agreement(source: Matrix, labels: Integers, n_classes: int) -> float:
    """Kappa between the labels and k-means started from the class means."""
    rows = directions(source, *principal_frame(source))
    clusters = nearest_centres(rows, refine_centres(rows, class_means(rows, labels, n_classes)))
    return kappa(one_hot(labels, n_classes), one_hot(clusters, n_classes))


def column_agreement(source: Matrix, labels: Integers, n_classes: int) -> float:
    """Kappa between the labels and the nearest class mean in the best single column."""
    column = dense(source[:, [best_column(source, labels, n_classes)]])
    nearest = nearest_centres(column, class_means(column, labels, n_classes))
    return kappa(one_hot(labels, n_classes), one_hot(nearest, n_classes))


def principal_frame(X: Matrix) -> tuple[Floats, Floats]:
    """The leading principal axes (d x k), and the mean's position along them."""
    _, axes = principal_axes(X, N_DIRECTIONS)
    return axes, np.asarray(X.mean(axis=0)).ravel() @ axes


def directions(X: Matrix, axes: Floats, origin: Floats) -> Floats:
    """Each row's direction from the origin, along the axes."""
    return np.asarray(unit_rows(X @ axes - origin))


def best_column(X: Matrix, labels: Integers, n_classes: int) -> int:
    """The column with the largest share of its variance between the classes."""
    shares = np.bincount(labels, minlength=n_classes) / len(labels)
    means = class_means(X, labels, n_classes)
    mean, squares = shares @ means, np.asarray((X * X).mean(axis=0)).ravel()
    variance = squares - mean**2
    varies = variance > 1e-12 * squares
    return int((shares @ (means - mean) ** 2 / np.where(varies, variance, np.inf)).argmax())


def kappa(first: Floats, second: Floats) -> float:
    """Cohen's agreement beyond chance, for two n x C tables of class shares. One class gives 0."""
    chance = first.mean(axis=0) @ second.mean(axis=0)
    observed = (first * second).sum(axis=1).mean()
    return float((observed - chance) / (1 - chance)) if chance < 1 - 1e-12 else 0.0
