"""The domains that `own_suite` is given, held to one another and encoded alike for a task."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from viewshift.benchmarks.suites.own_inputs import layout, read_domain
from viewshift.benchmarks.suites.pipeline import pooled
from viewshift.benchmarks.suites.user_tasks import Unscaled, contents_digest
from viewshift.datasets.encoders import fit_vocabularies
from viewshift.datasets.tables.encoding import encode, scaled_columns
from viewshift.datasets.tables.inputs import domain_name
from viewshift.datasets.tables.labels import check_classes
from viewshift.datasets.tables.options import Roles
from viewshift.datasets.tables.schema import DEFAULT_VIEW, Schema, plan_schema
from viewshift.datasets.tables.table import UserTable, column_texts
from viewshift.errors import InputError, nearest_match
from viewshift.hashing import short_hash
from viewshift.tasks import Domain
from viewshift.types import Labels, Matrix

logger = logging.getLogger(__name__)


class OwnDomains:
    """By domain: its labels, and for each view a matrix or a table that is yet to be encoded."""

    def __init__(self, domains: Mapping[str, tuple[Any, Any]], roles: Roles) -> None:
        if not isinstance(domains, Mapping) or len(domains) < 2:
            raise InputError('Give two domains or more, as {"a": (X_a, y_a), "b": (X_b, y_b)}.')
        self.roles = roles
        self.views: dict[str, dict[str, Matrix | UserTable]] = {}
        self.labels: dict[str, Labels | None] = {}
        for key, given in domains.items():
            self._add(str(key), given)
        self.names = list(self.views)
        self.labelled = [
            name for name, y in self.labels.items() if y is not None and np.any(y != y[0])
        ]
        self._check_columns_exist()
        self._told: set[str] = set()

    def check_pair(self, source: str, target: str) -> None:
        classes, truth = self.labels[source], self.labels[target]
        if classes is None:
            raise InputError(f"{source} has no labels, so it can be a target but not a source.")
        check_classes(classes, f"The y of {source}")
        if truth is not None and set(classes.tolist()).isdisjoint(truth.tolist()):
            raise InputError(
                f"{source} and {target} share no class: they have labels such as "
                f"{classes[0].item()!r} and {truth[0].item()!r}. Write the classes alike."
            )

    def encode(self, sources: tuple[str, ...], target: str, all_seen: bool) -> Unscaled:
        names = (*sources, target)
        views: dict[str, dict[str, Matrix]] = {name: {} for name in names}
        numbers: dict[str, Sequence[int] | None] = {}
        for view, first in self.views[sources[0]].items():
            given = [self.views[name][view] for name in names]
            if isinstance(first, UserTable):
                schema = self._schema(view, given[:-1], given if all_seen else given[:-1])
                numbers |= scaled_columns(schema)
                parts = [self._encoded(table, schema) for table in given]
            else:
                numbers[view], parts = None, [{view: matrix} for matrix in given]
            for name, part in zip(names, parts, strict=True):
                views[name] |= part
        *from_sources, to_target = (Domain(name, views[name], self.labels[name]) for name in names)
        source = pooled(from_sources) if len(sources) > 1 else from_sources[0]
        return Unscaled(source, to_target, numbers)

    def digest(self) -> str:
        parts = []
        for name, views in self.views.items():
            tables = {view: X for view, X in views.items() if isinstance(X, UserTable)}
            matrices = {view: X for view, X in views.items() if view not in tables}
            parts.append(Domain(name, matrices, self.labels[name]).digest)
            parts.append(contents_digest(tables.values(), self.roles))
        return short_hash("".join(parts))

    def _add(self, name: str, given: object) -> None:
        if not name or domain_name(name) != name or name in self.views:
            raise InputError(
                f"The domain {name!r} needs a name of its own, without '->', ',' or '@'."
            )
        if not (isinstance(given, tuple | list) and len(given) == 2):
            raise InputError(f"Give {name} as (X, y), with None for y if it has no labels.")
        X, y = given
        views, labels = read_domain(X, y, name, self.roles.ignore)
        for other, theirs in list(self.views.items())[:1]:
            if layout(views) != layout(theirs):
                raise InputError(
                    f"Every domain needs the same views and columns, but {other} has "
                    f"{layout(theirs)} and {name} has {layout(views)}."
                )
        self.views[name], self.labels[name] = views, labels

    def _check_columns_exist(self) -> None:
        tables = [X for X in self.views[self.names[0]].values() if isinstance(X, UserTable)]
        for column in (*self.roles.categories, *self.roles.ignore, *self.roles.text):
            if not any(table.has(column) for table in tables):
                hint = nearest_match(column, (name for table in tables for name in table.names))
                raise InputError(
                    f"No data frame of {self.names[0]} has a column {column!r}. {hint}"
                )

    def _schema(self, view: str, sources: list[UserTable], seen: list[UserTable]) -> Schema:
        """The sources decide the columns. The text of all that are `seen` gives the vocabulary."""
        first = sources[0]
        stacked = replace(first, frame=pd.concat([table.frame for table in sources]))
        # Stacking loses the category type where the domains' categories differ.
        typed = map(str, first.frame.select_dtypes("category"))
        categories, ignore, text = (
            [column for column in columns if first.has(column)]
            for columns in ([*self.roles.categories, *typed], self.roles.ignore, self.roles.text)
        )
        encoder = self.roles.text_encoder if text else None
        roles = Roles(None, categories=categories, ignore=ignore, text=text, text_encoder=encoder)
        schema, left_out = plan_schema(stacked, roles)
        if DEFAULT_VIEW in schema["views"]:
            schema["views"] = {view: schema["views"][DEFAULT_VIEW]}
            schema["sparse_views"] = [view] if schema["sparse_views"] else []
        fit_vocabularies(schema["encoders"], partial(column_texts, seen))
        for column in left_out.keys() - set(ignore):
            self._tell(f"{first.origin}: {column!r} is left out ({left_out[column]}).")
        return schema

    def _encoded(self, table: UserTable, schema: Schema) -> dict[str, Matrix]:
        encoded = encode(table, schema)
        for note in encoded.notes:
            self._tell(note)
        return encoded.views

    def _tell(self, note: str) -> None:
        if note not in self._told:
            self._told.add(note)
            logger.warning("%s", note)
