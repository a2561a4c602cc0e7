"""Which columns `Auto` reads, and what it puts in place of a view that a row lacks."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from viewshift.algorithms.auto.scaling import rescale, standard_scaling
from viewshift.numerics.graphs import neighbour_average
from viewshift.numerics.matrices import dense
from viewshift.types import Booleans, Floats, Side
from viewshift.views import Views

MAX_COLUMNS = 5000
MAX_DONORS = 1000
# With fewer donors that have all of a row's views, any that share one of them will do.
LEAST_WHOLE_DONORS = 20
# A target column is dead if it holds one value, in this many rows, that is rare in the source.
LEAST_DEAD_ROWS, RARE = 20, 0.05


class UsableColumns(BaseEstimator):  # type: ignore[misc]
    """Leaves out the columns that say nothing of the target, and completes rows that lack views.

    A missing view is estimated from the rows of the same domain that have it and are nearest in
    the other views. The domain's mean would look like a real, and very ordinary, measurement.

    Attributes
    ----------
    kept_ : array of int
        The columns that are read, counted over the views side by side.
    n_dead_ : int
        How many were left out for holding nothing in the target, or a view that a domain lacks.
    """

    def fit(self, source: Views, target: Views) -> Self:
        """Give it samples of at most a few thousand rows."""
        widths = [block.shape[1] for block in source.blocks]
        view_of = np.repeat(np.arange(len(widths)), widths)
        counts = sum(np.ravel((views.matrix != 0).sum(axis=0)) for views in (source, target))
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_COLUMNS])
        rows = {"source": dense(source.matrix[:, kept]), "target": dense(target.matrix[:, kept])}
        shared = np.asarray(source.present.any(axis=0) & target.present.any(axis=0))
        alive = shared[view_of[kept]] & ~_dead(rows["source"], rows["target"])
        alive = alive if alive.any() else ~alive
        self.kept_, self.view_of_ = kept[alive], view_of[kept[alive]]
        self.n_dead_ = int((~alive).sum())
        self.donors_: dict[str, tuple[Floats, Booleans]] = {}
        if len(np.unique(self.view_of_)) > 1:
            for side, views in (("source", source), ("target", target)):
                self.donors_[side] = rows[side][:MAX_DONORS, alive], views.present[:MAX_DONORS]
            self.scaling_ = standard_scaling(*(donors for donors, _ in self.donors_.values()))
        return self

    def lacks_views(self, views: Views) -> bool:
        return bool(self.donors_) and not views.present[:, np.unique(self.view_of_)].all()

    def rows(self, views: Views, domain: Side) -> Floats:
        """The kept columns, dense and complete."""
        X = dense(views.matrix[:, self.kept_])
        if not self.lacks_views(views):
            return X
        donors, donors_have = self.donors_[domain]
        scaled, scaled_donors = rescale(self.scaling_, X), rescale(self.scaling_, donors)
        for pattern in np.unique(views.present, axis=0):
            rows, known = (views.present == pattern).all(axis=1), pattern[self.view_of_]
            for view in np.unique(self.view_of_[~known]):
                able = donors_have[:, view] & donors_have[:, pattern].any(axis=1)
                whole = able & donors_have[:, pattern].all(axis=1)
                able = whole if whole.sum() >= LEAST_WHOLE_DONORS else able
                if known.any() and able.sum() > 1:
                    lacking = self.view_of_ == view
                    X[np.ix_(rows, lacking)] = neighbour_average(
                        scaled[np.ix_(rows, known)],
                        scaled_donors[np.ix_(able, known)],
                        donors[np.ix_(able, lacking)],
                    )
        return X


def _dead(source: Floats, target: Floats) -> Booleans:
    is_constant = (target == target[0]).all(axis=0) & (len(target) >= LEAST_DEAD_ROWS)
    return np.asarray(is_constant & ((source == target[0]).mean(axis=0) < RARE))
