"""Fitting a method with whatever target labels there are, and calibrating it on held-out rows."""

from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from viewshift.errors import ViewshiftError
from viewshift.fit_arguments import TargetSplit
from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.fingerprints import row_fingerprints
from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.matrices import one_hot
from viewshift.predictor.confidence import (
    Calibration,
    Votes,
    calibrate,
    corrected_by,
    grow_witness,
    judge,
    witnessed,
)
from viewshift.selection.search import LabelFreeSearch
from viewshift.tasks import Domain, Task
from viewshift.types import Booleans, Floats, Integers, Labels, ViewsLike

_FOLDS = 4
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 400, 1000
# What a method raises when part of the rows is too few for it.
_TOO_FEW_ROWS = (ViewshiftError, ValueError, ArithmeticError)


class Calibrated(NamedTuple):
    calibration: Calibration
    class_shares: Floats
    held_out_right: Booleans
    """Whether the method was right on each held-out source row. Kept for callers outside."""


def labelled(target: Domain) -> Booleans:
    return np.zeros(len(target), bool) if target.labels is None else target.labels != ""


def takes_target_labels(estimator: Any) -> bool:
    return "known_target_labels" in signature(estimator.fit).parameters


def fit_method(estimator: Any, source: Domain, target: Domain, given: Booleans) -> Any:
    """`given` marks the target rows whose labels it gets, as a benchmark would hand them over."""
    searched = isinstance(estimator, LabelFreeSearch)
    split = TargetSplit(Task(source, target, ""), np.ones(len(target), bool), given)
    arguments = split.arguments(estimator.estimator if searched else estimator, searched, None)
    return estimator.fit(arguments.X, arguments.y, **arguments.keywords)


def votes_of(estimator: Any, views: ViewsLike, classes: Labels) -> Votes:
    """The rows are taken to be the target's. `classes` may be more than the estimator knows."""
    own = None
    if hasattr(estimator, "predict_proba"):
        own = estimator.predict_proba(views, domain="target")
    if own is not None and isinstance(estimator, ProbabilisticClassifier):
        # Its `predict` would compute the probabilities again.
        predictions = estimator.classes_[own.argmax(axis=1)]
    else:
        predictions = estimator.predict(views, domain="target")
    labels = np.searchsorted(classes, predictions)
    if own is None:
        return Votes(labels, one_hot(labels, len(classes)))
    probabilities = np.zeros((len(labels), len(classes)))
    probabilities[:, np.searchsorted(classes, estimator.classes_)] = own
    return Votes(labels, probabilities)


def calibrate_method(fitted: Any, task: Task, unscaled: Task, seed: int) -> Calibrated:
    """`task` has the rows as the method got them."""
    assert task.source.labels is not None
    rng, classes = np.random.default_rng(seed), fitted.classes_
    codes = np.searchsorted(classes, task.source.labels)
    order, target_order = _shuffled(unscaled.source, rng), _shuffled(unscaled.target, rng)
    codes, target_views = codes[order], list(unscaled.target.views.values())
    testimony = grow_witness(
        [view[order] for view in unscaled.source.views.values()], codes,
        [view[target_order] for view in target_views], len(classes), seed,
    )  # fmt: skip
    known = target_order[labelled(task.target)[target_order]]
    rows, held_out = _held_out_votes(fitted, task.source.take(order), codes, len(known))
    calibration = calibrate(testimony, rows, held_out, codes[rows])
    if len(known):
        assert task.target.labels is not None
        known, votes = _votes_without_own_label(fitted, task, known)
        chances, _ = judge(calibration, votes, witnessed(testimony.witness, target_views))
        right = classes[votes.labels[known]] == task.target.labels[known]
        calibration = corrected_by(calibration, chances, known, right)
    return Calibrated(calibration, testimony.class_shares, held_out.labels == codes[rows])


def _shuffled(domain: Domain, rng: np.random.Generator) -> Integers:
    """From an order of the rows' own, so that the file's has no effect."""
    labels = np.zeros(len(domain)) if domain.labels is None else domain.labels
    return rng.permutation(np.lexsort((labels, row_fingerprints(list(domain.views.values())))))


def _held_out_votes(
    fitted: Any, source: Domain, codes: Integers, n_known: int
) -> tuple[Integers, Votes]:
    """Each fold plays the target, so the method takes the path that it takes for the real one."""
    spare = np.flatnonzero(np.bincount(codes)[codes] > 1)
    rows: list[Integers] = [spare[:0]]
    labels: list[Integers] = [spare[:0]]
    probabilities: list[Floats] = [np.zeros((0, len(fitted.classes_)))]
    for fold in stratified_folds(codes[spare], _FOLDS):
        held = spare[fold][:_MOST_HELD_OUT]
        rest, target = source.take(np.setdiff1d(np.arange(len(source)), held)), source.take(held)
        n_told = min(n_known, len(held) // 2) if takes_target_labels(fitted) else 0
        told = np.arange(len(held)) < n_told
        try:
            model = fit_method(clone(fitted), rest, replace(target, origins=None), told)
        except _TOO_FEW_ROWS:
            continue
        votes = votes_of(model, dict(target.views), fitted.classes_)
        rows.append(held[~told])
        labels.append(votes.labels[~told])
        probabilities.append(votes.probabilities[~told])
        if sum(map(len, rows)) >= _ENOUGH_HELD_OUT:
            break
    return np.concatenate(rows), Votes(np.concatenate(labels), np.vstack(probabilities))


def _votes_without_own_label(fitted: Any, task: Task, known: Integers) -> tuple[Integers, Votes]:
    """A label that was fitted to says nothing of accuracy, so each half is judged by the other."""
    labels, probabilities = votes_of(fitted, dict(task.target.views), fitted.classes_)
    judged = [known[:0]]
    for half in filter(len, (known[::2], known[1::2])):
        given = labelled(task.target)
        given[half] = False
        try:
            model = fit_method(clone(fitted), task.source, task.target, given)
        except _TOO_FEW_ROWS:
            continue
        views = dict(task.target.take(half).views)
        labels[half], probabilities[half] = votes_of(model, views, fitted.classes_)
        judged.append(half)
    return np.concatenate(judged), Votes(labels, probabilities)
