"""Telling the user what was understood of their two tables."""

from collections import Counter
from typing import Any

import numpy as np

from viewshift.datasets.indicators import gathered
from viewshift.datasets.user.encoding import present, width
from viewshift.datasets.user.pairs import Pair
from viewshift.datasets.user.schema import Feature, sizes
from viewshift.moved import forwarded
from viewshift.tasks import Domain
from viewshift.types import Labels, Matrix
from viewshift.wording import first_few


def describe(pair: Pair) -> list[str]:
    domains = {"Source": pair.source, "Target": pair.target}
    lines = [f"{side} {domain.name}: {_rows(domain, pair)}" for side, domain in domains.items()]
    for view, features in pair.schema["views"].items():
        lines.append(f"View {view}: {_columns(features)}")
        lines += [
            f"  {domain.name}: {_gaps(domain.views[view], features)}" for domain in domains.values()
        ]
    for view, encoder in pair.schema.get("encoders", {}).items():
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


def _gaps(view: Matrix, features: list[Feature]) -> str:
    has_view, gaps = present(view), np.isnan(gathered(view, sizes(features)))
    empty = first_few(features[position]["name"] for position in np.flatnonzero(gaps.all(axis=0)))
    counts = f"missing in {(~has_view).sum():,} rows, {gaps[has_view].sum():,} single gaps filled"
    return f"{counts}; no values at all in {empty}" if empty else counts


__getattr__ = forwarded(__name__, "shift.by_view")
