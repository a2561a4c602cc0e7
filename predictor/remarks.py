"""What `fit` and `predict` say about how far to trust the labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import entropy

from viewshift.datasets.indicators import gathered
from viewshift.datasets.tables.schema import Feature, Schema, sizes
from viewshift.shift.batches import Seen, departure, seen_in_columns
from viewshift.shift.columns import share_text
from viewshift.trust import ExpectedAccuracy
from viewshift.types import Floats, Integers, Matrix
from viewshift.wording import first_few

BLIND_SPOT = (
    "No estimate without labels can see a change in what the labels mean; "
    "`viewshift suggest` picks a few rows to label as a check."
)
FEWEST_ROWS = 50
"""For a batch to get an expected accuracy of its own."""

_WIDE_RANGE = 0.25
_FEWEST_TO_COLLAPSE, _COLLAPSED_VARIETY = 20, 0.35
_COLUMNS_SHOWN = 8


def accuracy_text(expected: ExpectedAccuracy) -> str:
    return f"{expected.estimate:.0%} (likely {expected.low:.0%} to {expected.high:.0%})"


def shares_text(shares: Mapping[Any, float]) -> str:
    largest = sorted(shares.items(), key=lambda item: -item[1])
    return first_few(f"{name} {share:.0%}" for name, share in largest)


def wide_range(expected: ExpectedAccuracy, n_rows: int) -> list[str]:
    """Part of a range is the luck of few rows, which says nothing against the model."""
    if expected.high - expected.low <= np.hypot(_WIDE_RANGE, 1.4 / np.sqrt(n_rows)):
        return []
    return [
        f"Warning: the range is wide, and accuracy may be as low as {expected.low:.0%}. "
        "Labels for some of these rows would narrow it (fit --use-target-labels)."
    ]


def collapse(predicted: Integers, classes: list[Any], source_shares: Floats) -> list[str]:
    """A warning if the predictions have lost most of the variety of the source's classes."""
    shares = np.bincount(predicted, minlength=len(classes)) / len(predicted)
    top = int(shares.argmax())
    # The exponential of the entropy is the number of equal classes that would be as varied.
    kept = np.expm1(entropy(shares)) / np.expm1(entropy(source_shares))
    if shares[top] == 1 and len(predicted) > 1:
        what = f"one class, {classes[top]!r}, takes every target row"
    elif kept < _COLLAPSED_VARIETY and len(predicted) >= _FEWEST_TO_COLLAPSE:
        what = f"the predictions have collapsed: {classes[top]!r} takes {shares[top]:.0%} of rows"
    else:
        return []
    return [
        f"Warning: {what}, against {share_text(source_shares[top])} of the source. Unless these "
        "rows really are like that, the model has failed on them; `viewshift shift` may show why."
    ]


def columns_seen(
    schema: Schema, source: Mapping[str, Matrix], target: Mapping[str, Matrix]
) -> dict[str, Seen]:
    """What a model keeps of the unscaled columns, to check later rows against."""
    seen: dict[str, Seen] = {}
    for view, features in schema["views"].items():
        was, now = _columns(source[view], features), _columns(target[view], features)
        found = seen_in_columns(was, now, [bool(feature["categories"]) for feature in features])
        seen |= zip((feature["name"] for feature in features), found, strict=True)
    return seen


def departures(schema: Schema, seen: Mapping[str, Seen], views: Mapping[str, Matrix]) -> list[str]:
    """A warning that names the columns which have left what fitting saw."""
    found = [
        f"  {feature['name']!r}: {how}"
        for view, features in schema["views"].items()
        for feature, values in zip(features, _columns(views[view], features), strict=True)
        if (how := departure(seen[feature["name"]], values, len(seen)))
    ]
    if not found:
        return []
    if rest := found[_COLUMNS_SHOWN:]:
        found[_COLUMNS_SHOWN:] = [f"  and {len(rest):,} more columns"]
    heading = (
        "Warning: these rows are outside what fit saw, so neither their labels nor their "
        "confidence can be trusted. Check the units, or fit again with them as the target."
    )
    return ["\n".join([heading, *found])]


def _columns(view: Matrix, features: list[Feature]) -> Floats:
    """A row for each feature. One of categories comes as 1 where it matches none of them."""
    values = gathered(view, counts := sizes(features)).T.copy()
    is_category = np.greater(counts, 0)
    values[is_category] = 1 - np.sign(values[is_category])
    return values
