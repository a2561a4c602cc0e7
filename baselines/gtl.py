"""Graph co-regularised transfer learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy import sparse

from viewshift.heads import TransductiveClassifier
from viewshift.numerics.graphs import cosine_graph, degrees
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.numerics.matrices import (
    one_hot,
    split_signed_columns,
    times,
    unit_rows,
    weighted_sums,
)
from viewshift.numerics.proximal import multiplicative_step
from viewshift.parameters import COUNT, NON_NEGATIVE, OPTIONAL_COUNT, SEED, MaxIterMixin, one_of
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Matrix

PASSES_PER_STAGE = 10


@dataclass(frozen=True)
class Graph:
    """The edges W, already times their term's weight, for a penalty tr(A'(D - W) A)."""

    edges: Matrix

    @cached_property
    def degrees(self) -> Floats:
        return degrees(self.edges)[:, None]


@dataclass(frozen=True)
class Terms:
    """What the objective holds fixed. Pairs are the source's, then the target's.

    Each domain is factorised as V U'. Below, lam, ga and sg are the weights of the features' graph,
    of the rows' graph and of orthogonality.
    """

    rows: tuple[Matrix, Matrix]
    feature_graphs: tuple[Graph, Graph]
    target_graph: Graph
    orthogonality: float


@dataclass(eq=False, repr=False)
class GTL(MaxIterMixin, TransductiveClassifier):
    """Graph co-regularised transfer learning: both domains as mixtures of shared class profiles.

    It writes each row as a non-negative mixture of one profile for each class, and labels a target
    row by its largest part. Similar columns are pushed to have similar profiles, and neighbouring
    target rows to have similar mixtures. It was made for counts, such as of words; a column with
    negative values is split into its positive and negative parts. A row that was not fitted gets
    the label of its domain's nearest fitted row.

    Parameters
    ----------
    form : {"two-factor", "three-factor"}, default="two-factor"
        Whether the domains share the profiles (the paper's GTL2), or each has its own clusters of
        columns and they share the link from clusters to classes (GTL3).
    n_neighbours : int, default=10
        The number of neighbours, by angle, in the graphs of columns and of target rows.
    feature_graph_weight : float, default=0.1
        The penalty on differences between neighbouring columns (the paper's lambda).
    row_graph_weight : float, default=1.0
        The penalty on differences between neighbouring target rows (the paper's gamma).
    orthogonality_weight : float, default=10.0
        The penalty that pushes each target row towards a single class (the paper's sigma).
    n_iter : int, default=100
        The number of passes.
    random_state : int or None, default=None
        The seed of the first profiles.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iter`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    history_ : list of dict
        For each pass, its "step" and the share of target labels that it "changed".

    References
    ----------
    Long, Wang, Ding, Shen and Yang, "Transfer learning with graph co-regularization", IEEE TKDE
    2014.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import GTL
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = GTL(random_state=0).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    1.0
    """

    search_space = {"form": ("two-factor", "three-factor"), "row_graph_weight": (1.0, 10.0)}
    iterations_parameter = "n_iter"
    _parameter_constraints = {
        "form": one_of("two-factor", "three-factor"),
        "n_neighbours": COUNT,
        "feature_graph_weight": NON_NEGATIVE,
        "row_graph_weight": NON_NEGATIVE,
        "orthogonality_weight": NON_NEGATIVE,
        "n_iter": COUNT,
        "max_iter": OPTIONAL_COUNT,
        "random_state": SEED,
    }

    form: str = "two-factor"
    n_neighbours: int = 10
    feature_graph_weight: float = 0.1
    row_graph_weight: float = 1.0
    orthogonality_weight: float = 10.0
    n_iter: int = 100
    random_state: int | None = None
    max_iter: int | None = None

    def _label_target(self, problem: Problem) -> Integers:
        Xs, Xt = map(unit_rows, split_signed_columns(problem.source.matrix, problem.target.matrix))
        n_classes, weight = problem.n_classes, self.feature_graph_weight
        labels = linear_scores(fit_linear(Xs, problem.labels, n_classes), Xt).argmax(axis=1)
        Xs, Xt = Xs.astype(np.float32), Xt.astype(np.float32)
        terms = Terms(
            rows=(Xs, Xt),
            feature_graphs=(self._graph(Xs.T, weight), self._graph(Xt.T, weight)),
            target_graph=self._graph(Xt, self.row_graph_weight),
            orthogonality=self.orthogonality_weight,
        )
        Vs, Vt = (0.1 + 0.8 * one_hot(known, n_classes) for known in (problem.labels, labels))
        rng = np.random.default_rng(self.random_state)
        U = rng.random((Xs.shape[1], n_classes))
        if self.form == "two-factor":
            passes = two_factor(terms, U, Vs, Vt)
        else:
            passes = three_factor(terms, U, rng.random((n_classes, n_classes)), Vs, Vt)
        self.history_: list[dict[str, float]] = []
        for step, Vt in enumerate(islice(passes, self.iteration_limit), start=1):
            previous, labels = labels, Vt.argmax(axis=1)
            self.history_.append({"step": step, "changed": float(np.mean(labels != previous))})
            if step % PASSES_PER_STAGE == 0 or step == self.iteration_limit:
                problem.report(step, labels.copy)
        return np.asarray(labels)

    def _graph(self, X: Matrix, weight: float) -> Graph:
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        edges = cosine_graph(X, self.n_neighbours)
        return Graph(weight * edges.astype(np.float64))


def two_factor(terms: Terms, U: Floats, Vs: Floats, Vt: Floats) -> Iterator[Floats]:
    """Yield Vt (nt x C) after each pass of GTL2."""
    Xs, Xt = terms.rows
    features = Graph(terms.feature_graphs[0].edges + terms.feature_graphs[1].edges)
    while True:
        U = update_basis(
            U,
            (weighted_sums(Vs.T, Xs) + weighted_sums(Vt.T, Xt)).T,
            Vs.T @ Vs + Vt.T @ Vt,
            features,
        )
        Vs = update_source(Vs)
        Vt = update_target(Vt, U, terms)
        yield Vt


def three_factor(terms: Terms, U: Floats, H: Floats, Vs: Floats, Vt: Floats) -> Iterator[Floats]:
    """Yield Vt (nt x C) after each pass of GTL3."""
    (Xs, Xt), (source_graph, target_graph) = terms.rows, terms.feature_graphs
    Us = Ut = U
    XVs, XVt = weighted_sums(Vs.T, Xs).T, weighted_sums(Vt.T, Xt).T
    while True:
        Us = unit_rows(update_basis(Us, XVs @ H.T, H @ (Vs.T @ Vs) @ H.T, source_graph).T).T
        Ut = unit_rows(update_basis(Ut, XVt @ H.T, H @ (Vt.T @ Vt) @ H.T, target_graph).T).T
        Vs = update_source(Vs)
        Vt = update_target(Vt, Ut @ H, terms)
        XVs, XVt = weighted_sums(Vs.T, Xs).T, weighted_sums(Vt.T, Xt).T
        loss = Us.T @ Us @ H @ (Vs.T @ Vs) + Ut.T @ Ut @ H @ (Vt.T @ Vt)
        H = multiplicative_step(H, Us.T @ XVs + Ut.T @ XVt, loss)
        yield Vt


def update_basis(U: Floats, XV: Floats, VV: Floats, graph: Graph) -> Floats:
    """U .* sqrt((X'V + lam W U) ./ (U V'V + lam D U)), d x C."""
    return multiplicative_step(U, XV + graph.edges @ U, U @ VV + graph.degrees * U)


def update_source(Vs: Floats) -> Floats:
    """Vs .* sqrt(Vs ./ Vs Vs'Vs), which only pulls Vs towards orthonormal columns."""
    return multiplicative_step(Vs, Vs, Vs @ (Vs.T @ Vs))


def update_target(Vt: Floats, U: Floats, terms: Terms) -> Floats:
    """Vt .* sqrt((Xt U + ga W Vt + sg Vt) ./ (Vt U'U + ga D Vt + sg Vt Vt'Vt)), nt x C."""
    graph, weight = terms.target_graph, terms.orthogonality
    gain = times(terms.rows[1], U) + graph.edges @ Vt + weight * Vt
    return multiplicative_step(Vt, gain, Vt @ (U.T @ U + weight * Vt.T @ Vt) + graph.degrees * Vt)
