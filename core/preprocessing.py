"""Scaling the views of a source and a target, for suites and for users' tables alike.

`ViewScaler` is the fitted step. `fit_scaler` and `scale_views` confine it to the columns that hold
numbers, and `scale_rows` applies those two to a task, as a suite's `Rule` says.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfTransformer

from viewshift.catalogue import AUTO, SCALES, Rule, Scaling, without_scaling
from viewshift.errors import InputError, nearest_match
from viewshift.numerics.matrices import (
    column_moments,
    dense,
    squared_row_norms,
    stack_rows,
    unit_rows,
)
from viewshift.tasks import Domain, Task
from viewshift.types import Booleans, Floats, Matrix, Side
from viewshift.views import with_columns

SCALING_MODES = ("source", "per-domain", "none")

Columns = Mapping[str, Sequence[int] | None]
"""By view: the columns to scale, or None for all. A view that is absent is left alone."""


class ViewScaler(BaseEstimator):  # type: ignore[misc]
    """Z-score the columns of each view, and optionally give its rows length 1.

    NaN is left out of the statistics and stays NaN, so a missing view stays missing. A constant
    column gets a scale of 1. A sparse view is divided by its deviations but not centred, which
    would make it dense.

    Parameters
    ----------
    mode : {"source", "per-domain", "none"}, default="source"
        Whether both domains are scaled by the source's means and deviations, or each by its own, or
        the columns are left alone. Scaling each by its own is itself an adaptation.
    unit_rows : bool, default=False
        Whether each view's rows are then divided by their lengths.

    Attributes
    ----------
    means_ : dict
        By domain and then by view, what is taken off each column.
    scales_ : dict
        By domain and then by view, what each column is then divided by.

    Examples
    --------
    >>> import numpy as np
    >>> from viewshift.preprocessing import ViewScaler
    >>> celsius = {"weather": np.array([[10.0], [20.0]])}
    >>> fahrenheit = {"weather": np.array([[50.0], [68.0]])}
    >>> scaler = ViewScaler("per-domain").fit(celsius, fahrenheit)
    >>> scaler.transform(celsius, domain="source")["weather"].tolist()
    [[-1.0], [1.0]]
    >>> scaler.transform(fahrenheit)["weather"].tolist()
    [[-1.0], [1.0]]
    """

    def __init__(self, mode: str = "source", unit_rows: bool = False) -> None:
        self.mode = mode
        self.unit_rows = unit_rows

    def fit(self, X_source: Mapping[str, Matrix], X_target: Mapping[str, Matrix]) -> Self:
        """Measure the columns' means and deviations.

        Parameters
        ----------
        X_source : dict of matrices
            The source's views, by name.
        X_target : dict of matrices
            The target's views, with the same names and widths.

        Returns
        -------
        self
            The fitted scaler.
        """
        if self.mode not in SCALING_MODES:
            hint = nearest_match(str(self.mode), SCALING_MODES)
            raise InputError(f"There is no scaling {self.mode!r}. {hint}")
        _check_widths(X_target, _widths(X_source), "The target")
        source = {name: self._moments(view) for name, view in X_source.items()}
        target = source
        if self.mode == "per-domain":
            target = {name: self._moments(X_target[name]) for name in X_source}
        self.means_: dict[str, dict[str, Floats]] = {}
        self.scales_: dict[str, dict[str, Floats]] = {}
        for side, moments in (("source", source), ("target", target)):
            self.means_[side] = {name: means for name, (means, _) in moments.items()}
            self.scales_[side] = {name: scales for name, (_, scales) in moments.items()}
        return self

    def transform(self, X: Mapping[str, Matrix], domain: Side = "target") -> dict[str, Matrix]:
        """Scale rows of one domain.

        Parameters
        ----------
        X : dict of matrices
            The views, with the names and widths that the source had.
        domain : {"target", "source"}, default="target"
            The domain whose statistics to use.

        Returns
        -------
        dict of matrices
            New matrices, in the order of the source's views.
        """
        if domain not in self.means_:
            raise InputError(f'domain must be "source" or "target", not {domain!r}.')
        means, scales = self.means_[domain], self.scales_[domain]
        _check_widths(X, {name: len(columns) for name, columns in means.items()}, "X")
        return {name: self._scale(X[name], means[name], scales[name]) for name in means}

    def _moments(self, view: Matrix) -> tuple[Floats, Floats]:
        width = view.shape[1]
        if self.mode == "none":
            return np.zeros(width), np.ones(width)
        if sparse.issparse(view):
            return np.zeros(width), _sparse_deviations(view)
        return column_moments(np.asarray(view, dtype=np.float64))

    def _scale(self, view: Matrix, means: Floats, scales: Floats) -> Matrix:
        if sparse.issparse(view) and not means.any():
            scaled = sparse.csr_array(view @ sparse.diags_array(1 / scales))
        else:
            scaled = (dense(view) - means) / scales
        return _unit_rows(scaled) if self.unit_rows else scaled


def check_scale(scale: str) -> None:
    if scale not in SCALES:
        raise InputError(f"There is no scale {scale!r}. {nearest_match(scale, SCALES)}")


def fit_scaler(
    scale: str,
    source: Mapping[str, Matrix],
    target: Mapping[str, Matrix],
    columns: Columns | None = None,
    unit_rows: bool = False,
) -> ViewScaler:
    """A scaler for `scale_views`. A column that is empty in one domain gets the other's statistics.

    It would otherwise keep its raw size among z-scores, wherever it does have values.
    """
    source, target = _scalable(source, columns or {}), _scalable(target, columns or {})
    scaler = ViewScaler("source" if scale == AUTO else scale, unit_rows).fit(source, target)
    if scale == "none":
        return scaler
    for name in source:
        not_in_source, not_in_target = _empty_columns(source[name]), _empty_columns(target[name])
        means, scales = scaler.means_["source"][name], scaler.scales_["source"][name]
        if not_in_source.any():
            stand_in = dense(target[name][:, not_in_source])
            means[not_in_source], scales[not_in_source] = column_moments(stand_in)
        scaler.means_["target"][name][not_in_target] = means[not_in_target]
        scaler.scales_["target"][name][not_in_target] = scales[not_in_target]
    return scaler


def scale_views(
    views: Mapping[str, Matrix], domain: Side, scaler: ViewScaler, columns: Columns
) -> dict[str, Matrix]:
    """The views with these columns scaled, and the others, such as one-hot ones, as they were."""
    result = {}
    for name, scaled in scaler.transform(_scalable(views, columns), domain).items():
        view, numbers = views[name], columns.get(name)
        if numbers is None:
            result[name] = scaled if name in columns else view
        elif sparse.issparse(view):
            result[name] = with_columns(view, numbers, scaled)
        else:
            result[name] = np.where(np.isin(np.arange(view.shape[1]), numbers), scaled, view)
    return result


def unscaled_task(source: Domain, target: Domain, note: str = "") -> Task:
    """Two whole domains, under a version that names their contents."""
    return Task(source, target, Task(source, target, "").digest[:16], note)


def scale_rows(task: Task, rule: Rule, seen: Task) -> Task:
    """`task`, scaled by statistics that come from the rows of `seen` and no others."""
    scalings = dict.fromkeys(task.source.views, rule) if isinstance(rule, Scaling) else rule
    source_views, target_views = {}, {}
    for view in task.source.views:
        source_views[view], target_views[view] = _scale_view(view, scalings[view], task, seen)
    left_to_method = any(scaling.mode == AUTO for scaling in scalings.values())
    return replace(
        task,
        source=replace(task.source, views=source_views),
        target=replace(task.target, views=target_views),
        unscaled=scale_rows(task, without_scaling(rule), seen) if left_to_method else None,
    )


def _scale_view(view: str, scaling: Scaling, task: Task, seen: Task) -> tuple[Matrix, Matrix]:
    source, target, seen_source, seen_target = (
        domain.views[view] for domain in (task.source, task.target, seen.source, seen.target)
    )
    if scaling.terms:
        return _tf_idf(source, target, stack_rows([seen_source, seen_target]), scaling.terms)
    columns = {view: scaling.numbers}

    def fitted_on(rows: Matrix) -> ViewScaler:
        return fit_scaler(
            scaling.mode, {view: rows}, {view: seen_target}, columns, scaling.unit_rows
        )

    def scale(rows: Matrix, side: Side, scaler: ViewScaler) -> Matrix:
        return scale_views({view: rows}, side, scaler, columns)[view]

    scaler, origins = fitted_on(seen_source), task.source.origins
    if origins is None or scaling.mode != "per-domain":
        return scale(source, "source", scaler), scale(target, "target", scaler)
    # Each domain of a pooled source gets its own statistics.
    parts = [
        scale(
            source[origins == name], "source", fitted_on(seen_source[seen.source.origins == name])
        )
        for name in np.unique(origins)
    ]
    place_in_parts = np.argsort(origins, kind="stable").argsort()
    return stack_rows(parts)[place_in_parts], scale(target, "target", scaler)


def _scalable(views: Mapping[str, Matrix], columns: Columns) -> dict[str, Matrix]:
    """What a scaler is given. Of a sparse view it is the chosen columns, dense, to centre them."""
    chosen = {name: numbers for name, numbers in columns.items() if numbers is not None}
    return {
        name: dense(view[:, chosen[name]]) if name in chosen and sparse.issparse(view) else view
        for name, view in views.items()
    }


def _tf_idf(source: Matrix, target: Matrix, seen: Matrix, terms: int) -> tuple[Matrix, Matrix]:
    commonest = np.sort(np.argsort(-seen.sum(axis=0), kind="stable")[:terms])
    weigh = TfidfTransformer().fit(seen[:, commonest]).transform
    source, target = (sparse.csr_array(weigh(rows[:, commonest])) for rows in (source, target))
    return source, target


def _empty_columns(view: Matrix) -> Booleans:
    if sparse.issparse(view):
        return np.zeros(view.shape[1], dtype=bool)
    return np.asarray(np.isnan(view).all(axis=0))


def _unit_rows(view: Matrix) -> Matrix:
    """A row's missing values do not count towards its length."""
    if sparse.issparse(view):
        filled = sparse.csr_array(view, copy=True)
        filled.data[np.isnan(filled.data)] = 0
        lengths = np.sqrt(squared_row_norms(filled))
        return sparse.csr_array(sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ view)
    missing = np.isnan(view)
    return np.where(missing, np.nan, unit_rows(np.where(missing, 0, view)))


def _sparse_deviations(view: Matrix) -> Floats:
    columns = sparse.csc_array(view, dtype=np.float64)
    step = max(1, 2**22 // view.shape[0])
    blocks = (columns[:, start : start + step] for start in range(0, view.shape[1], step))
    return np.concatenate([column_moments(block.toarray())[1] for block in blocks])


def _widths(X: Mapping[str, Matrix]) -> dict[str, int]:
    return {name: view.shape[1] for name, view in X.items()}


def _check_widths(X: Mapping[str, Matrix], expected: dict[str, int], name: str) -> None:
    if _widths(X) != expected:
        raise InputError(
            f"{name} has these views and column counts: {_widths(X)}. The source has {expected}."
        )
