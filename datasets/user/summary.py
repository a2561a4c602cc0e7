"""Telling the user what was understood, and how far apart their two domains are."""

from collections import Counter

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from viewshift.datasets.user.encoding import present, width
from viewshift.datasets.user.pairs import Pair
from viewshift.datasets.user.schema import Feature, listed
from viewshift.tasks import Domain
from viewshift.types import Floats

_SHIFT_ROWS = (10, 1000)
"""The fewest and the most rows of each domain from which the shift is measured."""
_SHIFT_WORDS = ((0.6, "little or none"), (0.8, "moderate"), (np.inf, "large"))


def describe(pair: Pair) -> list[str]:
    domains = {"Source": pair.source, "Target": pair.target}
    lines = [f"{side} {domain.name}: {_rows(domain)}" for side, domain in domains.items()]
    for view, features in pair.schema["views"].items():
        lines.append(f"View {view}: {_columns(features)}")
        lines += [
            f"  {domain.name}: {_gaps(domain.views[view], features)}" for domain in domains.values()
        ]
    for reason in dict.fromkeys(pair.left_out.values()):
        names = (name for name, why in pair.left_out.items() if why == reason)
        lines.append(f"Left out: {listed(names)} ({reason})")
    return lines + [f"Note: {note}" for note in pair.notes]


def describe_shift(pair: Pair) -> list[str]:
    lines = ["Shift before scaling (AUC of telling the domains apart: 0.5 is none, 1 is total):"]
    for view, source in pair.source.views.items():
        if (auc := domain_auc(source, pair.target.views[view])) is None:
            lines.append(f"  {view}: too few rows to say")
        else:
            words = next(words for bound, words in _SHIFT_WORDS if auc < bound)
            lines.append(f"  {view}: {auc:.2f} ({words})")
    return lines


def domain_auc(source: Floats, target: Floats) -> float | None:
    """The out-of-bag AUC of a random forest that tells the rows of one view apart by domain.

    A forest sees changes of spread and shape as well as of means, and needs no scaling.
    """
    fewest, most = _SHIFT_ROWS
    rng = np.random.default_rng(0)
    samples = [x[rng.permutation(np.flatnonzero(present(x)))[:most]] for x in (source, target)]
    if min(map(len, samples)) < fewest:
        return None
    is_target = np.repeat([False, True], [len(sample) for sample in samples])
    forest = RandomForestClassifier(60, min_samples_leaf=3, oob_score=True, random_state=0)
    forest.fit(np.vstack(samples), is_target)
    return float(roc_auc_score(is_target, forest.oob_decision_function_[:, 1]))


def _rows(domain: Domain) -> str:
    if domain.labels is None:
        return f"{len(domain):,} rows, no labels in use"
    counts = sorted(Counter(domain.labels.tolist()).items())
    shown = listed(f"{name} ({count:,})" for name, count in counts)
    return f"{len(domain):,} rows, {len(counts)} classes: {shown}"


def _columns(features: list[Feature]) -> str:
    numbers = listed(f["name"] for f in features if f["categories"] is None)
    categories = listed(f"{f['name']} ({width(f)} values)" for f in features if f["categories"])
    kinds = {"numbers": numbers, "categories": categories}
    return "; ".join(f"{kind} {names}" for kind, names in kinds.items() if names)


def _gaps(view: Floats, features: list[Feature]) -> str:
    first_columns = np.cumsum([0, *map(width, features)])[:-1]
    has_view = present(view)
    gaps = np.isnan(view[:, first_columns])
    empty = listed(features[position]["name"] for position in np.flatnonzero(gaps.all(axis=0)))
    counts = f"missing in {(~has_view).sum():,} rows, {gaps[has_view].sum():,} single gaps filled"
    return f"{counts}; no values at all in {empty}" if empty else counts
