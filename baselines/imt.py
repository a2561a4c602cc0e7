"""Latent low-rank transfer, with the structure terms of incomplete multi-source transfer."""

from viewshift.baselines.imt_solver import Solver
from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.pooling import pooled_axes, pooled_moments, project_unit_rows
from viewshift.numerics.subspaces import principal_axes
from viewshift.parameters import COUNT, FLAG, NON_NEGATIVE
from viewshift.problem import Problem
from viewshift.resources import require_memory
from viewshift.types import Floats, Matrix, Side
from viewshift.views import Views


class IMT(EmbeddingClassifier):
    """Incomplete multi-source transfer: a projection in which the target rebuilds the source.

    The source's principal coordinates are rebuilt from the projected target rows, and from a latent
    term that stands for what the target lacks. Both sets of weights are of low rank, and the
    domains' projected means are drawn together. A row gets the label of its nearest source row in
    the projection.

    The core follows the authors' code for their 2015 paper. The terms of `structure_weight` and
    `graph_weight` are a reconstruction of their 2018 paper for one source; setting both to 0 leaves
    the 2015 method.

    Parameters
    ----------
    n_components : int, default=100
        The number of directions to keep. It is lowered to half of `n_principal_`, since keeping
        them all would change no distance.
    n_principal : int, default=200
        The number of principal directions, of both domains together, to which the rows are first
        reduced.
    standardise : bool, default=False
        Whether to z-score each column over both domains first. That makes sparse input dense.
    sparsity_weight : float, default=0.1
        The penalty that drives the projection to leave out whole principal directions.
    error_weight : float, default=0.01
        The penalty on the absolute errors in rebuilding the source.
    mmd_weight : float, default=0.2
        The penalty on the gap between the domains' projected means.
    structure_weight : float, default=1.0
        The pull that ties a source row to the target rows that are guessed to share its class.
    graph_weight : float, default=0.0
        The penalty on parting neighbouring rows, and source rows of one class. It serves to align
        several sources, so it is off by default.
    relabel_every : int, default=10
        The number of passes between fresh guesses of the target's classes.
    max_iter : int, default=100
        The largest number of passes.
    tolerance : float, default=1e-8
        The fit stops when no constraint is broken by more than this.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_principal_ : int
        The number of principal directions that were kept.
    n_components_ : int
        The number of directions that were kept.
    moments_ : tuple of two ndarrays, or None
        The columns' means and standard deviations. None without `standardise`.
    mean_ : ndarray of shape (n_features,)
        The mean of both domains' rows at length 1, which is taken off before projecting.
    components_ : ndarray of shape (n_features, n_components_)
        The projection, whose columns are orthonormal.
    history_ : list of dict
        For each pass, its "step" and the "residual" that is compared with `tolerance`.

    References
    ----------
    Ding, Shao and Fu, "Missing modality transfer learning via latent low-rank constraint", IEEE TIP
    2015.

    Ding, Shao and Fu, "Incomplete multisource transfer learning", IEEE TNNLS 2018.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import IMT
    >>> X, y, X_target, y_target = make_shifted_blobs(shift=1)
    >>> model = IMT().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target) > 0.9  # SourceNN, which does not adapt, scores 0.86
    True
    """

    search_space = {"n_components": (20, 100), "graph_weight": (0.0, 0.1)}
    _parameter_constraints = {
        "n_components": COUNT,
        "n_principal": COUNT,
        "standardise": FLAG,
        "sparsity_weight": NON_NEGATIVE,
        "error_weight": NON_NEGATIVE,
        "mmd_weight": NON_NEGATIVE,
        "structure_weight": NON_NEGATIVE,
        "graph_weight": NON_NEGATIVE,
        "relabel_every": COUNT,
        "max_iter": COUNT,
        "tolerance": NON_NEGATIVE,
    }

    def __init__(
        self,
        n_components: int = 100,
        n_principal: int = 200,
        standardise: bool = False,
        sparsity_weight: float = 0.1,
        error_weight: float = 0.01,
        mmd_weight: float = 0.2,
        structure_weight: float = 1.0,
        graph_weight: float = 0.0,
        relabel_every: int = 10,
        max_iter: int = 100,
        tolerance: float = 1e-8,
    ) -> None:
        self.n_components = n_components
        self.n_principal = n_principal
        self.standardise = standardise
        self.sparsity_weight = sparsity_weight
        self.error_weight = error_weight
        self.mmd_weight = mmd_weight
        self.structure_weight = structure_weight
        self.graph_weight = graph_weight
        self.relabel_every = relabel_every
        self.max_iter = max_iter
        self.tolerance = tolerance

    def _fit_embedding(self, problem: Problem) -> None:
        self.moments_ = None
        if self.standardise:
            n_values = (len(problem.source) + len(problem.target)) * self.n_features_in_
            require_memory("IMT", 5 * n_values, "Set standardise=False")
            self.moments_ = pooled_moments(problem.source.matrix, problem.target.matrix)
        source, target = self._scaled(problem.source), self._scaled(problem.target)
        self.mean_, axes = pooled_axes(source, target, self.n_principal)
        Xs, Xt = (project_unit_rows(X, self.mean_, axes) for X in (source, target))
        self.n_principal_ = axes.shape[1]
        P = principal_axes(Xs, min(self.n_components, (self.n_principal_ + 1) // 2))[1]
        self.n_components_ = P.shape[1]
        solver = Solver(self, Xs, problem.labels, Xt, P)
        self.history_: list[dict[str, float]] = []
        labels = solver.relabel()
        for step in range(1, self.max_iter + 1):
            residual = solver.run_pass(move_projection=step > 1)
            self.history_.append({"step": step, "residual": residual})
            done = residual < self.tolerance or step == self.max_iter
            if done or step % self.relabel_every == 0:
                labels = solver.relabel()
                problem.report(step, labels.copy)
            if done:
                break
        self.components_ = axes @ solver.P

    def _scaled(self, views: Views) -> Matrix:
        if self.moments_ is None:
            return views.matrix
        return (views.array - self.moments_[0]) / self.moments_[1]

    def _embed(self, views: Views, domain: Side) -> Floats:
        return project_unit_rows(self._scaled(views), self.mean_, self.components_)
