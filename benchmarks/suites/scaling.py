"""Scaling a task's rows. Every suite, built in or a user's, is scaled here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from viewshift.benchmarks.suites.scaling_rules import AUTO, Rule, without_scaling
from viewshift.benchmarks.suites.scaling_rules import Scaling as Scaling
from viewshift.numerics.matrices import column_moments, dense, stack_rows
from viewshift.preprocessing import ViewScaler
from viewshift.tasks import Domain, Task
from viewshift.types import Booleans, Matrix, Side
from viewshift.views import with_columns


def scaled_task(source: Domain, target: Domain, scaling: Rule, note: str = "") -> Task:
    """Statistics come from all the rows given. A mapping gives each view its own scaling.

    Only programs written for version 0.1.0 call it.
    """
    whole = unscaled_task(source, target, note)
    return scale_rows(whole, scaling, whole)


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


def fit_scaler(
    scale: str, source: Mapping[str, Matrix], target: Mapping[str, Matrix], unit_rows: bool = False
) -> ViewScaler:
    """A column that is empty in one domain takes the other's statistics.

    It would otherwise keep its raw size among z-scores, wherever it does have values.
    """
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


def scalable_part(view: Matrix, numbers: Sequence[int] | None) -> Matrix:
    """What a scaler is given. Of a sparse view it is the `numbers` alone, so as to centre them."""
    return dense(view[:, numbers]) if sparse.issparse(view) and numbers is not None else view


def only_numbers(scaled: Matrix, unscaled: Matrix, numbers: Sequence[int] | None) -> Matrix:
    """The columns `numbers` of the `scalable_part` scaled, and the others as they were.

    None means all.
    """
    if numbers is None:
        return scaled
    if sparse.issparse(unscaled):
        return with_columns(unscaled, numbers, scaled)
    return np.where(np.isin(np.arange(scaled.shape[1]), numbers), scaled, unscaled)


def _scale_view(view: str, scaling: Scaling, task: Task, seen: Task) -> tuple[Matrix, Matrix]:
    source, target, seen_source, seen_target = (
        domain.views[view] for domain in (task.source, task.target, seen.source, seen.target)
    )
    if scaling.terms:
        return _tf_idf(source, target, stack_rows([seen_source, seen_target]), scaling.terms)

    def part(rows: Matrix) -> dict[str, Matrix]:
        return {view: scalable_part(rows, scaling.numbers)}

    def fitted_on(source_rows: Matrix) -> ViewScaler:
        return fit_scaler(scaling.mode, part(source_rows), part(seen_target), scaling.unit_rows)

    def scale(rows: Matrix, side: Side, scaler: ViewScaler) -> Matrix:
        return only_numbers(scaler.transform(part(rows), side)[view], rows, scaling.numbers)

    scaler, origins = fitted_on(seen_source), task.source.origins
    if origins is None or scaling.mode != "per-domain":
        return scale(source, "source", scaler), scale(target, "target", scaler)
    parts = [
        scale(
            source[origins == name], "source", fitted_on(seen_source[seen.source.origins == name])
        )
        for name in np.unique(origins)
    ]
    place_in_parts = np.argsort(origins, kind="stable").argsort()
    return stack_rows(parts)[place_in_parts], scale(target, "target", scaler)


def _tf_idf(source: Matrix, target: Matrix, seen: Matrix, terms: int) -> tuple[Matrix, Matrix]:
    commonest = np.sort(np.argsort(-seen.sum(axis=0), kind="stable")[:terms])
    weigh = TfidfTransformer().fit(seen[:, commonest]).transform
    source, target = (sparse.csr_array(weigh(rows[:, commonest])) for rows in (source, target))
    return source, target


def _empty_columns(view: Matrix) -> Booleans:
    if sparse.issparse(view):
        return np.zeros(view.shape[1], dtype=bool)
    return np.asarray(np.isnan(view).all(axis=0))
