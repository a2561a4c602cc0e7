"""A source and a target that are encoded alike, and what the user is told about them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from viewshift.datasets.tables.encoding import present, width
from viewshift.datasets.tables.labels import Classes
from viewshift.datasets.tables.one_hot import gathered
from viewshift.datasets.tables.schema import Feature, Schema, sizes
from viewshift.tasks import Domain
from viewshift.types import Booleans, Floats, Integers, Labels, Matrix
from viewshift.wording import first_few

_LEAKAGE_ROWS = 2000
_FEWEST_REPEATS = 20
"""With fewer rows that repeat a value, agreement with the labels could be chance."""


@dataclass(frozen=True)
class Pair:
    """Both domains, encoded alike and not yet scaled."""

    source: Domain
    target: Domain
    schema: Schema
    classes: Classes
    left_out: dict[str, str]
    """The reason, for each column of the source that is not used."""
    notes: list[str]
    """Whatever was read in a way that the user may not expect."""


def leakage_notes(source: Domain, schema: Schema) -> list[str]:
    """Warn of target leakage: columns whose values each occur with one class. They stay in use."""
    assert source.labels is not None
    rows = np.random.default_rng(0).permutation(len(source))[:_LEAKAGE_ROWS]
    labels = np.unique(source.labels[rows], return_inverse=True)[1]
    names = []
    for view, features in schema["views"].items():
        values = gathered(source.views[view][rows], sizes(features))
        names += [features[i]["name"] for i in np.flatnonzero(_leaks(values, labels))]
    label = schema["naming"]["label"]
    notes = [
        f"The label is a column of {matrix!r}, whose others are features; if that matrix is "
        f"one-hot, that is target leakage: use --label {matrix}."
        for matrix in schema["matrix_widths"]
        if label.startswith(f"{matrix}[")
    ]
    if names:
        notes.append(
            f"Each value of {first_few(map(repr, names))} occurs with one class only, which looks "
            "like target leakage; if it was derived from the label, leave it out with --ignore."
        )
    return notes


def _leaks(values: Floats, labels: Integers) -> Booleans:
    """For each column: whether most rows repeat a value, and always with the same label."""
    order = np.argsort(values, axis=0)
    repeats = np.diff(np.take_along_axis(values, order, axis=0), axis=0) == 0
    differs = np.diff(labels[order], axis=0) != 0
    # Beside one dominant class, a column could agree with the labels by repeating only in it.
    beyond_commonest = (repeats & (labels[order][1:] != np.bincount(labels).argmax())).any(axis=0)
    is_repeated = repeats.sum(axis=0) >= max(_FEWEST_REPEATS, len(labels) / 2)
    return np.asarray(is_repeated & beyond_commonest & ~(repeats & differs).any(axis=0))


def describe(pair: Pair) -> list[str]:
    """Lines that tell the user how the tables were understood."""
    domains = {"Source": pair.source, "Target": pair.target}
    lines = [f"{side} {domain.name}: {_rows(domain, pair)}" for side, domain in domains.items()]
    for view, features in pair.schema["views"].items():
        lines.append(f"View {view}: {_columns(features)}")
        lines += [
            f"  {domain.name}: {_missing(domain.views[view], features)}"
            for domain in domains.values()
        ]
    for view, encoder in pair.schema["encoders"].items():
        n_features = pair.source.views[view].shape[1]
        lines.append(f"View {view}: {n_features:,} features by {encoder['model']}")
    for reason in dict.fromkeys(pair.left_out.values()):
        names = (name for name, why in pair.left_out.items() if why == reason)
        lines.append(f"Left out: {first_few(names)} ({reason})")
    return lines + [f"Note: {note}" for note in pair.notes]


def _rows(domain: Domain, pair: Pair) -> str:
    rows = f"{len(domain):,} rows"
    if domain.origins is not None:
        rows += f" from {_counts(domain.origins, {})}"
    if domain.labels is None:
        return f"{rows}, no labels in use"
    labels = domain.labels[domain.labels != ""]
    return f"{rows}, {len(set(labels))} classes: {_counts(labels, pair.classes.values)}"


def _counts(names: Labels, shown: dict[str, Any]) -> str:
    counts = sorted(Counter(names.tolist()).items())
    return first_few(f"{shown.get(name, name)} ({count:,})" for name, count in counts)


def _columns(features: list[Feature]) -> str:
    numbers = first_few(f["name"] for f in features if f["categories"] is None)
    categories = first_few(f"{f['name']} ({width(f)} values)" for f in features if f["categories"])
    kinds = {"numbers": numbers, "categories": categories}
    return "; ".join(f"{kind} {names}" for kind, names in kinds.items() if names)


def _missing(view: Matrix, features: list[Feature]) -> str:
    has_view, is_nan = present(view), np.isnan(gathered(view, sizes(features)))
    empty = first_few(features[column]["name"] for column in np.flatnonzero(is_nan.all(axis=0)))
    counts = f"missing in {(~has_view).sum():,} rows, imputed values: {is_nan[has_view].sum():,}"
    return f"{counts}; no values at all in {empty}" if empty else counts
