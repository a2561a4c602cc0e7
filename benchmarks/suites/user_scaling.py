"""Scaling a user's numbers, and leaving their categories and TF-IDF as they are."""

from collections.abc import Mapping, Sequence

import numpy as np

from viewshift.benchmarks.suites.scaling import fit_scaler as fit_scaler
from viewshift.benchmarks.suites.scaling import only_numbers, scalable_part
from viewshift.benchmarks.suites.scaling_rules import SCALES
from viewshift.datasets.encoders import TFIDF
from viewshift.datasets.user.encoding import width
from viewshift.datasets.user.schema import Schema
from viewshift.errors import InputError, nearest_match
from viewshift.preprocessing import ViewScaler
from viewshift.types import Matrix, Side


def check_scale(scale: str) -> None:
    if scale not in SCALES:
        raise InputError(f"There is no scale {scale!r}. {nearest_match(scale, SCALES)}")


def number_columns(schema: Schema) -> dict[str, list[int]]:
    """By view of numbers and categories: the columns that hold the numbers."""
    columns = {}
    for view, features in schema["views"].items():
        is_number = [feature["categories"] is None for feature in features]
        by_column = np.repeat(is_number, [width(feature) for feature in features])
        columns[view] = np.flatnonzero(by_column).tolist()
    return columns


def scaled_columns(schema: Schema) -> dict[str, Sequence[int] | None]:
    """By view: the columns to scale, or None for all. TF-IDF has weighted its terms already."""
    networks = (view for view, by in schema.get("encoders", {}).items() if by["model"] != TFIDF)
    return {**number_columns(schema), **dict.fromkeys(networks)}


def scalable(views: Mapping[str, Matrix], schema: Schema) -> dict[str, Matrix]:
    """What the scaler is given of each view."""
    numbers = scaled_columns(schema)
    return {name: scalable_part(view, numbers.get(name)) for name, view in views.items()}


def scaled(
    views: Mapping[str, Matrix], domain: Side, scaler: ViewScaler, schema: Schema
) -> dict[str, Matrix]:
    numbers = scaled_columns(schema)
    return {
        name: only_numbers(view, views[name], numbers[name]) if name in numbers else views[name]
        for name, view in scaler.transform(scalable(views, schema), domain=domain).items()
    }
