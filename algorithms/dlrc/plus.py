"""DLRC on centred domains, with smoothed votes in place of the nearest neighbour."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from scipy.stats import uniform

from viewshift.algorithms.dlrc.codes import JoinedCodes, ridge_weights
from viewshift.algorithms.dlrc.stack import NO_PSEUDO_LABELS, LayerStack, most_confident_rows
from viewshift.heads import ScoringClassifier
from viewshift.numerics.graphs import cosine_graph, propagate, random_walk
from viewshift.numerics.matrices import one_hot, unit_rows
from viewshift.numerics.neighbours import nearest_labels, nearness
from viewshift.parameters import COUNT, POSITIVE, SHARE_BELOW_ONE
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views

N_VOTERS = 10
INVERSE_TEMPERATURE = 20.0
N_SMOOTHING_STEPS = 10
PSEUDO_LABEL_SHARE = 0.5


@dataclass(eq=False, repr=False)
class DLRCPlus(LayerStack, ScoringClassifier):
    """This project's extension of `DLRC`, which labels the target by smoothed votes.

    The layers and their stack are the same, but for three things.

    - Rows are centred within each domain.
    - The nearest source rows in the joined codes vote, and the votes are smoothed among
      neighbours in the target.
    - The surer half of each predicted class gives the next layer's pseudo-labels.

    `transform` gives the sum of the layers' codes, by one ridge regression on the input for seen
    and unseen rows alike. A row gets the label of its domain's nearest fitted row in those codes.

    Parameters
    ----------
    n_layers : int, default=5
        The number of layers.
    structure_weight : float, default=10.0
        How strongly a labelled row's code is pulled towards the source rows of its own class (the
        paper's alpha). 0 removes that pull.
    denoising_weight : float, default=1.0
        How much it matters that the map restores corrupted rows (the paper's lambda).
    corruption : float, default=0.5
        The probability that the corruption sets a value to zero. 0 means no denoising.
    n_passes : int, default=10
        The most passes that the solver makes in one layer.
    tolerance : float, default=1e-4
        A layer stops early once both of its relative residuals are under this.
    ridge : float, default=1.0
        The penalty of the regression that codes any row. No fitted row's label depends on it.
    n_neighbours : int, default=10
        The number of other target rows from which each one borrows scores.
    smoothing : float, default=0.8
        The share of a row's scores that comes from those neighbours. 0 leaves them out.
    max_target_rows : int or None, default=4000
        The layers see a sample of at most this many target rows, and the others count as unseen.
        None uses every row.
    device : str, default="cpu"
        Where the passes run: "cpu", "cuda" or "cuda:N".
    random_state : int or None, default=None
        Accepted so that this is called like the other algorithms. No result depends on it.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_passes`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    history_ : list of dict
        One entry for each pass, with its "step", "layer" and "pass". "constraint_residual" is the
        share of the mapped rows that the codes fail to rebuild, and "rank_residual" is how far the
        codes are from their low-rank copy, relative to their size.
    codes_ : dict of ndarray of shape (n_rows, n_source_rows)
        For "source" and "target", the fitted rows' codes, in an order of the estimator's own.
    fitted_labels_ : dict of ndarray of shape (n_rows,)
        Those rows' classes, given or predicted, as positions in `classes_`.
    weights_ : ndarray of shape (n_features, n_source_rows)
        The regression that takes a centred row to its codes.
    input_means_ : dict of ndarray of shape (n_features,)
        For "source" and "target", the mean of the rows at length 1.
    code_means_ : dict of ndarray of shape (n_source_rows,)
        For "source" and "target", the mean that is taken from the regression's codes.

    References
    ----------
    Ding, Shao and Fu, "Deep low-rank coding for transfer learning", IJCAI 2015.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.algorithms import DLRCPlus
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = DLRCPlus(n_layers=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    >>> model.transform(X_target).shape
    (50, 60)
    """

    search_space = {"smoothing": uniform(0, 0.9), "corruption": uniform(0.1, 0.8)}
    _parameter_constraints = {
        **LayerStack._parameter_constraints,
        "ridge": POSITIVE,
        "n_neighbours": COUNT,
        "smoothing": SHARE_BELOW_ONE,
    }

    n_layers: int = 5
    structure_weight: float = 10.0
    denoising_weight: float = 1.0
    corruption: float = 0.5
    n_passes: int = 10
    tolerance: float = 1e-4
    ridge: float = 1.0
    n_neighbours: int = 10
    smoothing: float = 0.8
    max_target_rows: int | None = 4000
    device: str = "cpu"
    random_state: int | None = None
    max_iter: int | None = None

    def _fit(self, problem: Problem) -> None:
        problem = problem.capped(self.max_target_rows)
        self._begin(problem)
        n_source, labels = len(problem.source), problem.labels
        domains: dict[Side, Views] = {"source": problem.source, "target": problem.target}
        self.input_means_ = {side: unit_rows(X.array).mean(axis=0) for side, X in domains.items()}
        X = np.vstack(
            [self._inputs(rows, side) for side, rows in domains.items()], dtype=np.float32
        )
        graph = cosine_graph(X[n_source:], self.n_neighbours)

        joined = JoinedCodes(n_source, len(problem.target), unit=True)
        codes, denoised, pseudo = X, None, NO_PSEUDO_LABELS
        for _ in range(self.n_layers):
            codes, denoised = self._code(codes, labels, pseudo, denoised)
            joined.add(codes)
            scores = smoothed(class_scores(joined.products(), labels), graph, self.smoothing)
            pseudo = most_confident_rows(scores, PSEUDO_LABEL_SHARE)
            predictions: Integers = scores.argmax(axis=1)
            problem.report(len(self.history_), predictions.copy)
        self.fitted_labels_ = {"source": labels, "target": predictions}
        self._fit_regression(X, unit_rows(joined.summed()), n_source)

    def _fit_regression(self, X: Floats, codes: Floats, n_source: int) -> None:
        self.weights_ = ridge_weights(X, self.ridge) @ (codes - codes.mean(axis=0))
        source, target = np.split(X @ self.weights_, [n_source])
        parts: dict[Side, Floats] = {"source": source, "target": target}
        self.code_means_ = {side: part.mean(axis=0) for side, part in parts.items()}
        self.codes_ = {side: self._finished(part, side) for side, part in parts.items()}

    def _inputs(self, views: Views, domain: Side) -> Floats:
        return np.asarray(unit_rows(unit_rows(views.array) - self.input_means_[domain]))

    def _finished(self, raw_codes: Floats, domain: Side) -> Floats:
        return np.asarray(unit_rows(raw_codes - self.code_means_[domain]))

    def _embed(self, views: Views, domain: Side) -> Floats:
        return self._finished(self._inputs(views, domain) @ self.weights_, domain)

    def _predict(self, views: Views, domain: Side) -> Integers:
        codes = self._embed(views, domain)
        return nearest_labels(codes, self.codes_[domain], self.fitted_labels_[domain])

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        codes = self._embed(views, domain)
        return nearness(codes, self.codes_[domain], self.fitted_labels_[domain], len(self.classes_))


def class_scores(cosines: Floats, labels: Integers) -> Floats:
    """Each class's share of the votes, nt x C, from the target's cosines to the source, nt x ns.

    The most similar source rows vote, each with the weight exp(cosine / temperature).
    """
    k = min(N_VOTERS, len(labels))
    voters = cosines >= np.partition(cosines, -k, axis=1)[:, -k, None]
    weights = softmax(np.where(voters, INVERSE_TEMPERATURE * cosines, -np.inf), axis=1)
    return np.asarray(weights @ one_hot(labels, int(labels.max()) + 1))


def smoothed(scores: Floats, graph: Matrix, smoothing: float) -> Floats:
    """Steps of Y <- s D^-1 G Y + (1 - s) scores, which lend each row its neighbours' scores."""
    return propagate(scores, random_walk(graph), smoothing, N_SMOOTHING_STEPS)
