"""Holding later inputs to the views and columns that a model was fitted on."""

from typing import Any, TypedDict

from viewshift.errors import InputError, nearest_match
from viewshift.types import Matrix, ViewsLike
from viewshift.views import as_blocks, split_views


class ViewLayout(TypedDict):
    name: str
    width: int
    columns: list[str] | None


def layout_of(X: ViewsLike) -> list[ViewLayout]:
    views = split_views(X)
    return [
        ViewLayout(name=name, width=block.shape[1], columns=_column_names(views[name]))
        for name, block in as_blocks(X).items()
    ]


def conform(X: ViewsLike, layout: list[ViewLayout], name: str = "X") -> list[Matrix]:
    """The views of `X` in the layout's order. Dicts and data frames are matched by name."""
    views = split_views(X)
    expected = [view["name"] for view in layout]
    positions = [str(position) for position in range(len(layout))]
    if set(views) != set(expected):
        if len(views) != len(layout) or positions not in (list(views), expected):
            raise InputError(f"{name} has the views {list(views)}, but the source has {expected}.")
        views = dict(zip(expected, views.values(), strict=True))
    ordered = {view["name"]: _match_columns(views[view["name"]], view, name) for view in layout}
    blocks = list(as_blocks(ordered, name).values())
    for view, block in zip(layout, blocks, strict=True):
        if block.shape[1] != view["width"]:
            where = f" in view {view['name']!r}" if len(layout) > 1 else ""
            raise InputError(
                f"{name} has {block.shape[1]} columns{where}, but the source has {view['width']}."
            )
    return blocks


def _column_names(values: Any) -> list[str] | None:
    return [str(column) for column in values.columns] if hasattr(values, "iloc") else None


def _match_columns(values: Any, view: ViewLayout, name: str) -> Any:
    found, wanted = _column_names(values), view["columns"]
    if found is None or wanted is None or found == wanted:
        return values
    position = {column: index for index, column in enumerate(found)}
    if len(position) < len(found) or len(set(wanted)) < len(wanted):
        raise InputError(f"{name} cannot be matched to the source: a column name is repeated.")
    for column in wanted:
        if column not in position:
            raise InputError(f"{name} lacks the column {column!r}. {nearest_match(column, found)}")
    return values.iloc[:, [position[column] for column in wanted]]
