"""Meta-estimators that give any fitted method what `Auto` has: confidence and expected accuracy."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, clone

from viewshift.base import PREDICTION_BLOCK_ROWS
from viewshift.datasets.tables.encoding import scaled
from viewshift.datasets.tables.schema import Schema
from viewshift.errors import ViewshiftError
from viewshift.fit_arguments import TargetSplit
from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.fingerprints import row_fingerprints
from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.matrices import one_hot
from viewshift.predictor.auxiliary_forest import LEAST_SHARE, AuxiliaryForest
from viewshift.preprocessing import ViewScaler
from viewshift.progress import step
from viewshift.selection.search import LabelFreeSearch
from viewshift.tasks import Domain, Task
from viewshift.trust import (
    ExpectedAccuracy,
    HeldOut,
    estimate_accuracy,
    fit_inverse_temperature,
    temperature_scaled,
)
from viewshift.types import Booleans, Floats, Integers, Labels, Matrix

# The method's weight in the confidence. The auxiliary forest has the rest.
METHOD_WEIGHT = 1 / 3
# The scale of the error in the log-odds of being right: with no shift, with one that is plain to
# see, and once labelled target rows suggest that the classes have changed their meaning.
SCALE_WITHOUT_SHIFT, SCALE_WITH_SHIFT, SCALE_WITH_CONCEPT_SHIFT = 0.2, 0.45, 0.8

_FOLDS = 4
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 400, 1000
# What a method raises when part of the rows is too few for it.
_TOO_FEW_ROWS = (ViewshiftError, ValueError, ArithmeticError)


class Labelling(NamedTuple):
    labels: Integers
    """Positions among the classes."""
    probabilities: Floats
    chances: Floats
    """Of each label being right."""


class ScaledClassifier(BaseEstimator):  # type: ignore[misc]
    """A fitted method behind its scaling, with the confidence that the method gives itself.

    It takes target rows as `schema` encodes them, unscaled. `expected_accuracy_`, `class_shares_`
    and `explanation_` are as `Auto` describes them.
    """

    def __init__(self, estimator: Any, scaler: ViewScaler, schema: Schema) -> None:
        self.estimator = estimator
        self.scaler = scaler
        self.schema = schema

    def fit_predict(self, source: Domain, target: Domain, seed: int) -> Labelling:
        """Calibrate on the domains that the method was fitted on, and label the target."""
        self.accuracy_range_: tuple[float, ...] | None = tuple(self.estimator.expected_accuracy_)
        self.class_shares_: Floats | None = self.estimator.class_shares_
        self.explanation_: list[str] = self.estimator.explanation_
        return self.label(target.views)

    @property
    def expected_accuracy_(self) -> ExpectedAccuracy | None:
        return ExpectedAccuracy(*self.accuracy_range_) if self.accuracy_range_ else None

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def label(self, views: Mapping[str, Matrix]) -> Labelling:
        """What `predict` and `predict_proba` would give, in one pass over the rows."""
        n_rows, parts = next(iter(views.values())).shape[0], []
        starts = range(0, n_rows, PREDICTION_BLOCK_ROWS)
        with step(f"Labelling {n_rows:,} rows", len(starts)) as labelling:
            for start in labelling.counting(starts):
                rows = slice(start, start + PREDICTION_BLOCK_ROWS)
                parts.append(self._label_block({name: view[rows] for name, view in views.items()}))
        return _joined(parts)

    def expected_accuracy(self, views: Mapping[str, Matrix], found: Labelling) -> ExpectedAccuracy:
        """The accuracy to expect of `found`, which `label` gave for these rows."""
        return ExpectedAccuracy(*self.estimator.expected_accuracy(self._scaled(views)))

    def _label_block(self, views: Mapping[str, Matrix]) -> Labelling:
        return _own_labelling(self.estimator, self._scaled(views), self.estimator.classes_)

    def _scaled(self, views: Mapping[str, Matrix]) -> dict[str, Matrix]:
        return scaled(views, "target", self.scaler, self.schema)


class CalibratedClassifier(ScaledClassifier):
    """The same for a method that does not calibrate itself. It never changes a label.

    A method's own probabilities, if it has any, stay high however far the target has moved. So
    they are temperature-scaled on held-out source rows, and averaged with an auxiliary forest's.

    Attributes
    ----------
    inverse_temperature_ : float
        For the method's own probabilities.
    offset_ : float
        What is added to each label's log-odds of being right, to match the held-out accuracy.
    error_scale_ : float
        The scale of the error in that offset, from which the expected accuracy's range follows.
    """

    has_probabilities = True

    def fit_predict(self, source: Domain, target: Domain, seed: int) -> Labelling:
        self._calibrate(source, target, seed)
        found = self.label(target.views)
        self.accuracy_range_ = tuple(self.expected_accuracy(target.views, found))
        return found

    def expected_accuracy(self, views: Mapping[str, Matrix], found: Labelling) -> ExpectedAccuracy:
        return estimate_accuracy(found.chances, error_scale=self.error_scale_)

    def _label_block(self, views: Mapping[str, Matrix]) -> Labelling:
        auxiliary = self.forest_.probabilities(list(views.values()))
        return self._calibrated(super()._label_block(views), auxiliary)

    @step("Calibrating the confidence")
    def _calibrate(self, source: Domain, target: Domain, seed: int) -> None:
        rng, classes = np.random.default_rng(seed), self.estimator.classes_
        order, target_order = _shuffled(source, rng), _shuffled(target, rng)
        codes = np.searchsorted(classes, np.asarray(source.labels))[order]
        self.forest_ = AuxiliaryForest()
        out_of_bag, self.class_shares_, shift = self.forest_.fit_held_out(
            [view[order] for view in source.views.values()], codes,
            [view[target_order] for view in target.views.values()], len(classes), seed,
        )  # fmt: skip

        task = scaled_task(source, target, self.scaler, self.schema)
        known = target_order[labelled(target)[target_order]]
        rows, own = _held_out_source(self.estimator, task.source.take(order), codes, len(known))
        self._fit_to_source(own, out_of_bag[rows], codes[rows], shift)
        if len(known):
            known, own = _held_out_target(self.estimator, task, known)
            auxiliary = self.forest_.probabilities(list(target.views.values()))
            right = classes[own.labels[known]] == np.asarray(target.labels)[known]
            self._fit_to_target(self._calibrated(own, auxiliary).chances, known, right)

    def _fit_to_source(
        self, own: Labelling, auxiliary: Floats, truth: Integers, shift: float
    ) -> None:
        """From the method's and the forest's predictions for source rows that they did not see."""
        right, n_rows = own.labels == truth, len(truth)
        accuracy = (right.sum() + 0.5) / (n_rows + 1)
        sampling_error = min(1, 0.8 / np.sqrt((n_rows + 1) * accuracy * (1 - accuracy)))
        scale = SCALE_WITHOUT_SHIFT + shift * (SCALE_WITH_SHIFT - SCALE_WITHOUT_SHIFT)
        self.error_scale_ = float(np.hypot(scale, sampling_error))
        self.inverse_temperature_, self.offset_ = 1.0, 0.0
        if not n_rows:
            self.explanation_ = [
                "The source is too small to hold rows out, so the confidence is not calibrated."
            ]
            return
        scores = np.log(own.probabilities + LEAST_SHARE)
        self.inverse_temperature_ = fit_inverse_temperature(scores, truth)
        offset = _offset_for(self._calibrated(own, auxiliary).chances, accuracy)
        # Being underconfident on the source is no ground for more confidence far from it.
        self.offset_ = offset - shift * max(offset, 0)
        self.explanation_ = [
            f"Its confidence is calibrated on {n_rows:,} held-out source rows, of which it got "
            f"{right.mean():.0%} right, and falls where a forest grown on the source disagrees."
        ]

    def _fit_to_target(self, chances: Floats, rows: Integers, right: Booleans) -> None:
        """Move the offset and narrow its error, by whether these target rows were got right."""
        held_out, scale = HeldOut(chances[rows], right), self.error_scale_
        # Columns that look unshifted give a small scale, but the classes' meaning may have moved.
        wider = max(scale, SCALE_WITH_CONCEPT_SHIFT)
        _, low, high = estimate_accuracy(chances, error_scale=scale)
        if not low <= estimate_accuracy(chances, held_out, error_scale=wider).estimate <= high:
            scale = wider
        prior = estimate_accuracy(chances, error_scale=scale)
        posterior = estimate_accuracy(chances, held_out, error_scale=scale)
        before, after = (
            _offset_for(chances, each.high) - _offset_for(chances, each.low)
            for each in (prior, posterior)
        )
        self.offset_ += _offset_for(chances, posterior.estimate)
        self.error_scale_ = scale * after / before

    def _calibrated(self, own: Labelling, auxiliary: Floats) -> Labelling:
        """The method's labels, each one's chance, and probabilities that have the label on top.

        The label's probability is its chance, except that chances near a blind guess's or under it
        are pressed together just above that, in their order.
        """
        tempered = temperature_scaled(own.probabilities, self.inverse_temperature_, LEAST_SHARE)
        joint = np.clip(METHOD_WEIGHT * tempered + (1 - METHOD_WEIGHT) * auxiliary, 1e-4, 1 - 1e-4)
        chosen = np.arange(len(joint)), own.labels
        chances = expit(logit(joint[chosen]) + self.offset_)

        n_classes = joint.shape[1]
        top = np.maximum(chances, 1 / n_classes + chances / 11)
        joint[chosen] = 0
        even = ((1 - top) / (n_classes - 1))[:, None]
        others = joint / joint.sum(axis=1, keepdims=True) * (1 - top)[:, None]
        excess = np.maximum(others.max(axis=1, keepdims=True) - even, 1e-12)
        shrinkage = np.minimum(1, 0.99 * (top[:, None] - even) / excess)
        probabilities = even + (others - even) * shrinkage
        probabilities[chosen] = top
        return Labelling(own.labels, probabilities, chances)


def labelled(target: Domain) -> Booleans:
    return np.zeros(len(target), bool) if target.labels is None else target.labels != ""


def takes_target_labels(estimator: Any) -> bool:
    return "known_target_labels" in signature(estimator.fit).parameters


def scaled_task(source: Domain, target: Domain, scaler: ViewScaler, schema: Schema) -> Task:
    """The two domains as the method gets them."""
    source = replace(source, views=scaled(source.views, "source", scaler, schema))
    return Task(source, replace(target, views=scaled(target.views, "target", scaler, schema)), "")


def fit_method(estimator: Any, task: Task, given: Booleans) -> Any:
    """`given` marks the target rows whose labels it gets, as it would in a benchmark."""
    searched = isinstance(estimator, LabelFreeSearch)
    split = TargetSplit(task, np.ones(len(task.target), bool), given)
    arguments = split.arguments(estimator.estimator if searched else estimator, searched, None)
    return estimator.fit(arguments.X, arguments.y, **arguments.keywords)


def _own_labelling(estimator: Any, views: Mapping[str, Matrix], classes: Labels) -> Labelling:
    """What a method says of target rows. Without probabilities of its own, its label gets 1.

    `classes` may be more than the method knows.
    """
    X, own = dict(views), None
    if hasattr(estimator, "predict_proba"):
        own = estimator.predict_proba(X, domain="target")
    if own is not None and isinstance(estimator, ProbabilisticClassifier):
        # Its `predict` would compute the probabilities again.
        predictions = estimator.classes_[own.argmax(axis=1)]
    else:
        predictions = estimator.predict(X, domain="target")
    labels = np.searchsorted(classes, predictions)
    probabilities = one_hot(labels, len(classes))
    if own is not None:
        probabilities[:, np.searchsorted(classes, estimator.classes_)] = own
    return Labelling(labels, probabilities, probabilities.max(axis=1))


def _held_out_source(
    fitted: Any, source: Domain, codes: Integers, n_known: int
) -> tuple[Integers, Labelling]:
    """Some source rows, and what the method says of them when it is refitted without them.

    Each fold plays the target, with up to `n_known` labels, so that the method takes the path that
    it takes for the real one.
    """
    spare = np.flatnonzero(np.bincount(codes)[codes] > 1)
    rows = [spare[:0]]
    parts = [Labelling(spare[:0], np.zeros((0, len(fitted.classes_))), np.zeros(0))]
    for fold in stratified_folds(codes[spare], _FOLDS):
        held = spare[fold][:_MOST_HELD_OUT]
        rest, target = source.take(np.setdiff1d(np.arange(len(source)), held)), source.take(held)
        n_given = min(n_known, len(held) // 2) if takes_target_labels(fitted) else 0
        given = np.arange(len(held)) < n_given
        try:
            model = fit_method(clone(fitted), Task(rest, target, ""), given)
        except _TOO_FEW_ROWS:
            continue
        labels, probabilities, chances = _own_labelling(model, target.views, fitted.classes_)
        rows.append(held[~given])
        parts.append(Labelling(labels[~given], probabilities[~given], chances[~given]))
        if sum(map(len, rows)) >= _ENOUGH_HELD_OUT:
            break
    return np.concatenate(rows), _joined(parts)


def _held_out_target(fitted: Any, task: Task, known: Integers) -> tuple[Integers, Labelling]:
    """Those of the `known` rows that could be held out, and a labelling of the whole target.

    A label that was fitted to says nothing of accuracy, so each half of the known rows is
    predicted by a fit that has only the other half.
    """
    found, judged = _own_labelling(fitted, task.target.views, fitted.classes_), [known[:0]]
    for half in filter(len, (known[::2], known[1::2])):
        given = labelled(task.target)
        given[half] = False
        try:
            model = fit_method(clone(fitted), task, given)
        except _TOO_FEW_ROWS:
            continue
        again = _own_labelling(model, task.target.take(half).views, fitted.classes_)
        found.labels[half], found.probabilities[half], found.chances[half] = again
        judged.append(half)
    return np.concatenate(judged), found


def _joined(parts: list[Labelling]) -> Labelling:
    return Labelling(*map(np.concatenate, zip(*parts, strict=True)))


def _shuffled(domain: Domain, rng: np.random.Generator) -> Integers:
    """A random order of the rows, on which their order in the file has no effect."""
    labels = np.zeros(len(domain)) if domain.labels is None else domain.labels
    return rng.permutation(np.lexsort((labels, row_fingerprints(list(domain.views.values())))))


def _offset_for(chances: Floats, mean: float) -> float:
    """What must be added to the log-odds for the chances to have this mean."""
    log_odds, mean = logit(np.clip(chances, 1e-6, 1 - 1e-6)), np.clip(mean, 1e-4, 1 - 1e-4)
    return float(optimize.brentq(lambda add: expit(log_odds + add).mean() - mean, -30, 30))
