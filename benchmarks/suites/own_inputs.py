"""Reading and checking one `(X, y)` that `own_suite` is given."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from viewshift.datasets.tables.reading import read_table
from viewshift.datasets.tables.schema import DEFAULT_VIEW
from viewshift.datasets.tables.table import UserTable
from viewshift.errors import InputError
from viewshift.types import Labels, Matrix
from viewshift.views import as_blocks, split_views


def read_domain(
    X: Any, y: Any, name: str, ignored: Sequence[str]
) -> tuple[dict[str, Matrix | UserTable], Labels | None]:
    """Copies of the views, with a table for each data frame, and of the labels."""
    views, labels = _read_views(X, name), _read_labels(y, name)
    heights = {v: len(X) if isinstance(X, UserTable) else X.shape[0] for v, X in views.items()}
    heights |= {} if labels is None else {"y": len(labels)}
    if len(set(heights.values())) > 1:
        raise InputError(f"The X and y of {name} must have the same number of rows: {heights}.")
    if isinstance(y, pd.Series) and (column := str(y.name)) not in ignored:
        for table in (X for X in views.values() if isinstance(X, UserTable) and X.has(column)):
            if table.column(column).tolist() == y.tolist():
                raise InputError(f"{table.origin} holds the labels, in {column!r}; drop it there.")
    return views, labels


def layout(views: Mapping[str, Matrix | UserTable]) -> dict[str, str]:
    """Data frames are matched by their columns' names, so their widths may differ."""
    return {
        view: "a data frame" if isinstance(X, UserTable) else f"{X.shape[1]} columns"
        for view, X in views.items()
    }


def _read_views(X: Any, domain: str) -> dict[str, Matrix | UserTable]:
    given = split_views(X)
    if not given:
        raise InputError(f"The X of {domain} has no views.")
    views = {}
    for view, values in given.items():
        origin = f"The X of {domain}" if len(given) == 1 else f"The view {view!r} of {domain}"
        name = DEFAULT_VIEW if list(given) == ["0"] else view
        if isinstance(values, pd.DataFrame):
            views[name] = read_table(values.copy(), frame_name=origin)
        else:
            views[name] = as_blocks({view: values}, origin)[view].copy()
    return views


def _read_labels(y: Any, domain: str) -> Labels | None:
    if y is None:
        return None
    cells = np.asarray(y, dtype=object)
    if cells.ndim == 0 or cells.shape[1:] not in ((), (1,)):
        raise InputError(
            f"The y of {domain} must hold one class for each row, but its shape is {cells.shape}."
        )
    if gaps := int(pd.isna(cells).sum()):
        raise InputError(
            f"The y of {domain} lacks {gaps:,} of its {len(cells):,} labels; leave those rows out, "
            "or give None for y."
        )
    labels = np.array([c.decode() if isinstance(c, bytes) else c for c in cells.ravel()])
    if labels.dtype.kind == "f" and np.isfinite(labels).all() and not np.any(labels % 1):
        return labels.astype(np.int64)
    return labels if labels.dtype.kind in "biufU" else labels.astype(str)
