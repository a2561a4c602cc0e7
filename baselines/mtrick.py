"""Non-negative tri-factorisation with a shared association of word clusters and classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from viewshift.heads import TransductiveClassifier
from viewshift.numerics.linear_models import fit_linear, linear_probabilities
from viewshift.numerics.matrices import (
    one_hot,
    split_signed_columns,
    squared_row_norms,
    stack_rows,
    times,
    weighted_sums,
)
from viewshift.numerics.proximal import multiplicative_step
from viewshift.parameters import COUNT, NON_NEGATIVE, POSITIVE, SEED
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Matrix

START_COST = float(np.exp(0.5))
PASSES_PER_STAGE = 10
# Keeps PLSA's single-precision products clear of zero and of slow subnormal numbers.
FLOOR = 1e-15
# Small enough for the gathered factors to stay in cache.
ENTRIES_PER_BLOCK = 2048


@dataclass(eq=False, repr=False)
class MTrick(TransductiveClassifier):
    """Matrix tri-factorisation: each domain has its own topics, linked to the classes alike.

    It was made for word counts. A domain's rows are factorised into classes, topics (clusters of
    words) and the links between the two. The topics' words may differ between the domains, but the
    links are shared, and so carry the labels across. A column with negative values is split into
    its positive and negative parts. A row that was not fitted gets the label of its domain's
    nearest fitted row.

    Parameters
    ----------
    n_topics : int, default=50
        The number of clusters of words.
    target_weight : float, default=1.5
        How much the error in rebuilding the target counts, where the source's counts 1.
    max_iter : int, default=100
        The largest number of passes.
    n_plsa_steps : int, default=50
        The number of passes of probabilistic latent semantic analysis, which finds the first
        topics.
    tolerance : float, default=1e-11
        The fit stops when a pass changes the objective by less than this.
    random_state : int or None, default=None
        The seed of the first topics.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    history_ : list of dict
        For each pass, its "step" and the "objective" after it.

    References
    ----------
    Zhuang, Luo, Xiong, He, Xiong and Shi, "Exploiting associations between word clusters and
    document classes for cross-domain text categorization", Statistical Analysis and Data Mining
    2011.

    Examples
    --------
    The columns count "goal", "wicket", "vote" and "senate". The source never uses the second or the
    fourth, and two of the target's documents use nothing else.

    >>> from viewshift.baselines import MTrick
    >>> X = [[3, 0, 0, 0], [2, 0, 0, 0], [0, 0, 3, 0], [0, 0, 2, 0]]
    >>> y = ["sport", "sport", "politics", "politics"]
    >>> X_target = [[2, 2, 0, 0], [0, 3, 0, 0], [0, 0, 2, 2], [0, 0, 0, 3]]
    >>> model = MTrick(n_topics=2, random_state=0).fit(X, y, X_target=X_target)
    >>> model.predict(X_target).tolist()
    ['sport', 'sport', 'politics', 'politics']
    """

    search_space = {"n_topics": (15, 50), "target_weight": (1.5, 2.4)}
    _parameter_constraints = {
        "n_topics": COUNT,
        "target_weight": POSITIVE,
        "max_iter": COUNT,
        "n_plsa_steps": COUNT,
        "tolerance": NON_NEGATIVE,
        "random_state": SEED,
    }

    n_topics: int = 50
    target_weight: float = 1.5
    max_iter: int = 100
    n_plsa_steps: int = 50
    tolerance: float = 1e-11
    random_state: int | None = None

    def _label_target(self, problem: Problem) -> Integers:
        Xs, Xt = split_signed_columns(problem.source.matrix, problem.target.matrix)
        start = fit_linear(Xs, problem.labels, problem.n_classes, cost=START_COST, intercept=False)
        Gt = linear_probabilities(start, Xt)
        Xs, Xt = Xs / (Xs.sum() or 1), Xt / (Xt.sum() or 1)
        rng = np.random.default_rng(self.random_state)
        F = topics_of_words(stack_rows([Xs, Xt]), self.n_topics, self.n_plsa_steps, rng)
        Ys = one_hot(problem.labels, problem.n_classes)
        self.history_: list[dict[str, float]] = []
        previous = np.inf
        passes = factorise(Xs, Ys, Xt.astype(np.float32), Gt, F, self.target_weight)
        for step, (Gt, value) in enumerate(passes, start=1):
            self.history_.append({"step": step, "objective": value})
            done = abs(previous - value) < self.tolerance or step == self.max_iter
            if done or step % PASSES_PER_STAGE == 0:
                problem.report(step, Gt.argmax(axis=1).copy)
            if done:
                break
            previous = value
        return np.asarray(Gt.argmax(axis=1))


def factorise(
    Xs: Matrix, Ys: Floats, Xt: Matrix, Gt: Floats, F: Floats, weight: float
) -> Iterator[tuple[Floats, float]]:
    """Yield Gt (nt x C) and the objective after each pass. X only ever meets C columns.

    The objective is |Xs - Ys S Fs'|^2 + weight |Xt - Gt S Ft'|^2, over non-negative factors.
    """
    Fs = Ft = F
    S = np.full((Ys.shape[1], F.shape[1]), 1 / Ys.shape[1])
    constant = squared_row_norms(Xs).sum() + weight * squared_row_norms(Xt).sum()
    YsXs, YsYs = Ys.T @ Xs, Ys.T @ Ys
    GtXt, GtGt = weighted_sums(Gt.T, Xt), Gt.T @ Gt
    while True:
        Fs = rows_to_one(update_clusters(Fs, S, YsXs, YsYs))
        Ft = rows_to_one(update_clusters(Ft, S, GtXt, GtGt))
        Gt = rows_to_one(update_memberships(Gt, Xt, Ft @ S.T))
        GtXt, GtGt, FsFs, FtFt = weighted_sums(Gt.T, Xt), Gt.T @ Gt, Fs.T @ Fs, Ft.T @ Ft
        gain = YsXs @ Fs + weight * GtXt @ Ft
        S = multiplicative_step(S, gain, YsYs @ S @ FsFs + weight * GtGt @ S @ FtFt)
        loss = YsYs @ S @ FsFs + weight * GtGt @ S @ FtFt
        yield Gt, float(constant + np.vdot(S, loss - 2 * gain))


def update_clusters(F: Floats, S: Floats, GX: Floats, GG: Floats) -> Floats:
    """F .* sqrt(X'G S ./ F S'G'G S), d x k, given G'X and G'G."""
    return multiplicative_step(F, GX.T @ S, (F @ S.T) @ (GG @ S))


def update_memberships(G: Floats, X: Matrix, profiles: Floats) -> Floats:
    """G .* sqrt(X F S' ./ G S F'F S'), n x C, given the classes' profiles F S' (d x C)."""
    return multiplicative_step(G, times(X, profiles), G @ (profiles.T @ profiles))


def rows_to_one(A: Floats) -> Floats:
    sums = A @ np.ones(A.shape[1], dtype=A.dtype)
    return np.asarray(A / np.where(sums > 0, sums, 1)[:, None])


def topics_of_words(X: Matrix, n_topics: int, n_steps: int, rng: np.random.Generator) -> Floats:
    """P(topic | word), d x k, from PLSA: EM on X ~ documents words', in single precision."""
    X = (X * (X.shape[0] / (X.sum() or 1))).astype(np.float32)
    documents = rows_to_one(rng.random((X.shape[0], n_topics)).astype(np.float32) + FLOOR)
    counts = rng.random((X.shape[1], n_topics)).astype(np.float32) + FLOOR
    for _ in range(n_steps):
        words = np.maximum(counts / np.maximum(counts.sum(axis=0), FLOOR), FLOOR)
        ratios = _ratios(X, documents, words)
        counts = words * (documents.T @ ratios).T
        documents = np.maximum(rows_to_one(documents * (ratios @ words)), FLOOR)
    return rows_to_one(counts.astype(np.float64))


def _ratios(X: Matrix, documents: Floats, words: Floats) -> Matrix:
    """X ./ (documents words'), on the stored entries only if X is sparse."""
    if not sparse.issparse(X):
        fitted = documents @ words.T
        return np.divide(X, fitted, out=fitted)
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    fitted = np.empty_like(X.data)
    for start in range(0, X.nnz, ENTRIES_PER_BLOCK):
        block = slice(start, start + ENTRIES_PER_BLOCK)
        pairs = documents.take(rows[block], axis=0), words.take(X.indices[block], axis=0)
        fitted[block] = np.einsum("ij,ij->i", *pairs)
    return sparse.csr_array((X.data / fitted, X.indices, X.indptr), shape=X.shape)
