"""One estimator with nothing to set."""

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from viewshift.algorithms.auto.blend import Opinion, SourceBlend
from viewshift.algorithms.auto.clusters import ClusterVote
from viewshift.algorithms.auto.columns import UsableColumns
from viewshift.algorithms.auto.expectation import expect, sharpness_for
from viewshift.algorithms.auto.explanation import explain, member_weights
from viewshift.algorithms.auto.first import FirstAuto, members
from viewshift.algorithms.auto.known_labels import LabelCorrection
from viewshift.algorithms.auto.sampling import sample_of_each_class
from viewshift.baselines.told_labels import ToldLabelsClassifier
from viewshift.errors import InputError
from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.matrices import dense
from viewshift.numerics.neighbours import row_blocks
from viewshift.problem import Problem
from viewshift.trust import ExpectedAccuracy, sharpened
from viewshift.types import Floats, Integers, Matrix, Side, ViewsLike
from viewshift.views import Views, conform

# `members` belongs to `FirstAuto`. Version 0.1.0 offered it here, so it is still exported.
__all__ = ["MAX_ROWS", "Auto", "members", "sample_of_each_class"]

# The steps that hold n x n matrices see about this many rows of each domain at most.
MAX_ROWS = 2000
# Under this share of values other than zero, the source's models are faster on a sparse matrix.
SPARSE_SHARE = 0.05
# A sparse source with more cells than this stays sparse, however full it is.
MAX_DENSE_CELLS = 20_000_000


class Auto(ToldLabelsClassifier, ProbabilisticClassifier):
    """Blends source models, adapts as far as the target bears out, and says how far to trust it.

    Give it the columns unscaled, with categories as 0 and 1. Calibrated trees, logistic regression
    and kernel models label the target's rows twice: as they are, and moved onto the source's scale.
    The second reading counts as far as it makes the rows look like the source's classes. A change
    of the class shares is allowed for, with caution. On wide data whose classes are clusters, MEDA
    and CMMS vote too.

    `fit` takes `known_target_labels`, a dict from positions in `X_target` to labels. They both
    improve the model and narrow the expected accuracy's range. There is nothing to set, and the
    same data always gives the same model.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    expected_accuracy_ : ExpectedAccuracy
        An estimate and a range for the fitted target. Without target labels, it cannot see a
        change in what the labels mean.
    class_shares_ : ndarray of shape (n_classes,)
        Each class's estimated share of the target, in the order of `classes_`.
    explanation_ : list of str
        What it chose and why.
    evidence_ : dict
        The figures behind those choices, and as "objection" the reason for not following the
        target's clusters, or None.
    weights_ : dict
        Each member's share of the result.
    source_classes_ : ndarray of int
        The positions in `classes_` of the source's classes. Known target labels may add others.
    columns_ : object
        Which columns it reads, and how it completes a row that lacks a view.
    blend_ : object
        The source's models, their weights, and the move onto the source's scale.
    vote_ : object
        The vote of the methods that follow the target's clusters.
    correction_ : object or None
        What it learned from known target labels.
    accuracy_range_ : tuple of float
        `expected_accuracy_`, as a model file holds it.
    sharpness_ : float
        The power that brings the target's mean confidence to the expected accuracy.

    References
    ----------
    Saerens, Latinne and Decaestecker, "Adjusting the outputs of a classifier to new a priori
    probabilities", Neural Computation 2002. The blend is this project's own.

    Examples
    --------
    The target is measured in other units than the source.

    >>> import numpy as np
    >>> from viewshift.algorithms import Auto
    >>> y = np.arange(100) % 2
    >>> X, X_target = np.random.default_rng(0).normal(size=(2, 100, 3)) + 4 * y[:, None]
    >>> X_target = 100 * X_target + 50
    >>> model = Auto().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y)
    1.0
    >>> model.explanation_[1].split(" (")[0]
    "It moves the target's columns onto the source's scale"
    """

    chooses_scaling = True

    @property
    def expected_accuracy_(self) -> ExpectedAccuracy:
        # A model file holds a named tuple as a plain one.
        return ExpectedAccuracy(*self.accuracy_range_)

    def expected_accuracy(self, X: ViewsLike) -> ExpectedAccuracy:
        """The accuracy to expect on a batch of target rows, from a sample of them.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features), or views
            The rows, in the form that `fit` was given. They need no labels.

        Returns
        -------
        ExpectedAccuracy
            An estimate and a range. A small batch gets a wider range.
        """
        check_is_fitted(self, "classes_")
        if not hasattr(self, "blend_"):
            raise InputError("A model of version 0.1.0 has no expected accuracy. Fit it again.")
        views = Views.filled(conform(X, self.layout_), self.fill_values_["target"])
        sample = np.random.default_rng(0).permutation(len(views))[:MAX_ROWS]
        rows = self.columns_.rows(views.take(sample), "target")
        return expect(rows, self._opinion(rows), self.blend_, self.correction_)

    def _fit(self, problem: Problem) -> None:
        self._fit_told(problem, np.zeros(0, np.intp), np.zeros(0, np.intp))

    def _fit_told(self, problem: Problem, told: Integers, told_labels: Integers) -> None:
        # Told labels may name classes that the source lacks.
        self.source_classes_, labels = np.unique(problem.labels, return_inverse=True)
        few, sample = sample_of_each_class(labels, MAX_ROWS), problem.capped(MAX_ROWS).target
        self.columns_ = UsableColumns().fit(problem.source.take(few), sample)
        X, target = self._source_rows(problem.source), self.columns_.rows(sample, "target")

        self.blend_ = SourceBlend()
        readings = self.blend_.fit_and_read(X, labels, target)
        guesses = self.blend_.combine(*readings).probabilities
        self.vote_ = ClusterVote().fit(dense(X[few]), labels[few], target, self.blend_, guesses)
        self.correction_: LabelCorrection | None = None
        if len(told):
            rows = self.columns_.rows(problem.target.take(told), "target")
            opinions, _ = self._unaided(rows, self.blend_.readings(rows))
            self.correction_ = LabelCorrection(self.blend_.scaling_).fit(
                (X, problem.labels), (rows, told_labels), opinions, target
            )

        opinion = self._opinion(target, readings)
        # The model has seen the told rows' labels, so its confidence in them says nothing.
        untold = ~np.isin(np.arange(len(target)), told)
        unseen = Opinion(*(part[untold] for part in opinion)) if untold.any() else opinion
        expected = expect(target, unseen, self.blend_, self.correction_)
        self.accuracy_range_ = tuple(expected)
        self.sharpness_ = sharpness_for(unseen.probabilities, expected.estimate)
        self.class_shares_ = opinion.probabilities.mean(axis=0)
        self.weights_ = member_weights(self.blend_, self.vote_, self.correction_)
        self.explanation_ = explain(self.columns_, self.blend_, self.vote_, self.correction_)
        self.evidence_ = {
            **self.vote_.evidence_,
            "source_accuracy": self.blend_.source_accuracy_,
            "aligned_weight": self.blend_.aligned_weight_,
            "misfit": self.blend_.misfit_,
            "disagreement": float(opinion.disagreement.mean()),
        }

    def _source_rows(self, source: Views) -> Matrix:
        if self.columns_.lacks_views(source):
            return self.columns_.rows(source, "source")
        X = source.matrix[:, self.columns_.kept_]
        n_cells = X.shape[0] * X.shape[1]
        is_sparse = sparse.issparse(X) and n_cells > MAX_DENSE_CELLS
        is_sparse = is_sparse or (X != 0).sum() < SPARSE_SHARE * n_cells
        return sparse.csr_array(X) if is_sparse else dense(X)

    def _unaided(
        self, rows: Floats, readings: tuple[Opinion, Opinion]
    ) -> tuple[list[Floats], Floats]:
        """Without target labels: the result and its two readings, and the models' disagreement."""
        result, disagreement = self.blend_.combine(*readings)
        if self.vote_.weight_:
            result = result + self.vote_.weight_ * (self.vote_.shares(rows) - result)
        tables = (result, *(reading.probabilities for reading in readings))
        return [self._over_all_classes(table) for table in tables], disagreement

    def _opinion(self, rows: Floats, readings: tuple[Opinion, Opinion] | None = None) -> Opinion:
        opinions, disagreement = self._unaided(rows, readings or self.blend_.readings(rows))
        if self.correction_ is None:
            return Opinion(opinions[0], disagreement)
        return Opinion(self.correction_.probabilities(rows, opinions), disagreement)

    def _over_all_classes(self, table: Floats) -> Floats:
        whole = np.zeros((len(table), len(self.classes_)))
        whole[:, self.source_classes_] = table
        return whole

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        if not hasattr(self, "blend_"):
            return FirstAuto.saved_as(self)._probabilities(views, domain)
        blocks = row_blocks(len(views), len(self.columns_.kept_))
        return np.vstack([self._calibrated(views.take(rows), domain) for rows in blocks])

    def _calibrated(self, views: Views, domain: Side) -> Floats:
        rows = self.columns_.rows(views, domain)
        if domain == "source":
            return self._over_all_classes(self.blend_.ask(rows, "source").probabilities)
        return sharpened(self._opinion(rows).probabilities, self.sharpness_)
