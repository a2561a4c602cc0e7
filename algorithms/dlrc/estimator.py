"""Deep low-rank coding, as its paper stacks the layers."""

from dataclasses import dataclass
from functools import partial

from scipy.stats import loguniform, uniform

from viewshift.algorithms.dlrc.codes import JoinedCodes, extend, fit_encoder
from viewshift.algorithms.dlrc.stack import NO_PSEUDO_LABELS, LayerStack, closest_rows
from viewshift.heads import ScoringClassifier
from viewshift.numerics.matrices import squared_row_norms, stack_rows, unit_rows
from viewshift.numerics.neighbours import nearness, vote_among_nearest
from viewshift.parameters import AT_LEAST_ONE, FLAG, POSITIVE, SHARE, one_of
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class DLRC(LayerStack, ScoringClassifier):
    """Deep low-rank coding: every row is described by the source rows that can rebuild it.

    A layer learns a map that removes noise, and writes each mapped row of either domain as a
    combination of the source rows. The weights are the row's code. Codes are kept to a low rank, so
    that the domains share a few patterns, and they are the next layer's input. A row gets the label
    of the nearest source row in all layers' codes side by side. A fitted row keeps its own codes;
    any other row is coded by a ridge regression on its domain's fitted rows.

    The equations are derived from the paper's prose. Time and memory grow with the number of source
    rows times the number of all rows.

    Parameters
    ----------
    n_layers : int, default=5
        The number of layers. Most of the gain from depth comes with the second.
    structure_weight : float, default=10.0
        How strongly a labelled row's code is pulled towards the source rows of its own class (the
        paper's alpha). 0 removes that pull.
    denoising_weight : float, default=1.0
        How much it matters that the map restores corrupted rows (the paper's lambda).
    corruption : float, default=0.5
        The probability that the corruption sets a value to zero. 0 means no denoising.
    bandwidth : float, default=1.0
        The width of the Gaussian kernel that shares that pull among a class's source rows (the
        paper's sigma). Smaller values favour the nearest of them.
    structure_distances : {"denoised", "input"}, default="denoised"
        Whether that kernel compares rows after the last map learned, as in the paper, or as the
        layer gets them.
    pseudo_label_share : float, default=0.5
        The share of the target, nearest to the source first, whose predicted labels the next layer
        takes as given.
    exact_unlabelled : bool, default=False
        Whether each pass solves exactly for the unlabelled rows' codes. The paper damps their step.
    n_passes : int, default=10
        The most passes that the solver makes in one layer.
    tolerance : float, default=1e-4
        A layer stops early once both of its relative residuals are under this.
    penalty : float, default=0.1
        The solver's first penalty on breaking the constraints (the paper's mu).
    penalty_growth : float, default=1.2
        The factor by which each pass raises that penalty (the paper's rho).
    max_target_rows : int or None, default=4000
        The layers see a sample of at most this many target rows, and the others count as unseen.
        None uses every row.
    device : str, default="cpu"
        Where the passes run: "cpu", "cuda" or "cuda:N".
    random_state : int or None, default=None
        Accepted so that this is called like the other algorithms. No result depends on it.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_passes`. If given, it is used instead.
    unit_codes : bool, default=True
        Whether each row's joined codes are scaled to length 1 before rows are compared. The paper
        names no scaling. Without one, the source's largest classes draw the target's rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    history_ : list of dict
        One entry for each pass, with its "step", "layer" and "pass". "constraint_residual" is the
        share of the mapped rows that the codes fail to rebuild, and "rank_residual" is how far the
        codes are from their low-rank copy, relative to their size.
    codes_ : dict of ndarray of shape (n_rows, n_layers * n_source_rows)
        For "source" and "target", the fitted rows' codes, in an order of the estimator's own.
    encoders_ : dict
        For "source" and "target", what recognises a fitted row and codes any other.
    source_labels_ : ndarray of shape (n_source_rows,)
        Each source row's class, as a position in `classes_`.
    source_lengths_ : ndarray of shape (n_source_rows,)
        The squared length of each source row's codes.
    target_products_ : ndarray of shape (n_target_rows, n_source_rows)
        The inner products of the fitted target rows' codes with the source rows'.

    References
    ----------
    Ding, Shao and Fu, "Deep low-rank coding for transfer learning", IJCAI 2015.

    Examples
    --------
    It copes with a small shift. For a larger one, see `DLRCPlus`.

    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.algorithms import DLRC
    >>> X, y, X_target, y_target = make_shifted_blobs(shift=0.5)
    >>> model = DLRC(n_layers=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    0.96
    >>> model.transform(X_target).shape
    (50, 120)
    """

    search_space = {
        "structure_weight": loguniform(0.1, 100),
        "denoising_weight": loguniform(0.1, 10),
        "corruption": uniform(0.1, 0.8),
    }
    _parameter_constraints = {
        **LayerStack._parameter_constraints,
        "bandwidth": POSITIVE,
        "structure_distances": one_of("denoised", "input"),
        "pseudo_label_share": SHARE,
        "exact_unlabelled": FLAG,
        "penalty": POSITIVE,
        "penalty_growth": AT_LEAST_ONE,
        "unit_codes": FLAG,
    }

    n_layers: int = 5
    structure_weight: float = 10.0
    denoising_weight: float = 1.0
    corruption: float = 0.5
    bandwidth: float = 1.0
    structure_distances: str = "denoised"
    pseudo_label_share: float = 0.5
    exact_unlabelled: bool = False
    n_passes: int = 10
    tolerance: float = 1e-4
    penalty: float = 0.1
    penalty_growth: float = 1.2
    max_target_rows: int | None = 4000
    device: str = "cpu"
    random_state: int | None = None
    max_iter: int | None = None
    unit_codes: bool = True

    def _fit(self, problem: Problem) -> None:
        problem = problem.capped(self.max_target_rows)
        n_source = len(problem.source)
        self._begin(problem)
        self.source_labels_ = problem.labels

        X = unit_rows(stack_rows([problem.source.matrix, problem.target.matrix]))
        joined = JoinedCodes(n_source, len(problem.target), self.unit_codes)
        pseudo, denoised = NO_PSEUDO_LABELS, None
        for _ in range(self.n_layers):
            points = denoised if self.structure_distances == "denoised" else X
            X, denoised = self._code(X, problem.labels, pseudo, points)
            joined.add(X)
            distances = joined.distances()
            pseudo = closest_rows(distances, problem.labels, self.pseudo_label_share)
            problem.report(len(self.history_), partial(self._nearest, distances))
        codes = joined.codes()
        self.codes_ = {"source": codes[:n_source], "target": codes[n_source:]}
        # |z - s|^2 = |z|^2 + |s|^2 - 2 z's, and the last term is linear in z: an unseen row's
        # nearest source row can be found from these products without forming its codes.
        self.source_lengths_ = squared_row_norms(self.codes_["source"])
        self.target_products_ = joined.products()
        self.encoders_ = {
            "source": fit_encoder(problem.source.matrix),
            "target": fit_encoder(problem.target.matrix),
        }

    def _nearest(self, distances: Floats) -> Integers:
        return vote_among_nearest(distances, self.source_labels_)

    def _embed(self, views: Views, domain: Side) -> Floats:
        return extend(self.encoders_[domain], self.codes_[domain], views.matrix)

    def _predict(self, views: Views, domain: Side) -> Integers:
        source = self.codes_["source"]
        fitted = self.target_products_ if domain == "target" else source @ source.T
        products = extend(self.encoders_[domain], fitted, views.matrix)
        return self._nearest(self.source_lengths_ - 2 * products)

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        codes = self._embed(views, domain)
        return nearness(codes, self.codes_["source"], self.source_labels_, len(self.classes_))
