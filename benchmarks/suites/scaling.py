"""From two domains to a scaled task."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from viewshift.preprocessing import ViewScaler
from viewshift.tasks import Domain, Task
from viewshift.types import Matrix


class Scaling(NamedTuple):
    mode: str
    unit_rows: bool = False


def scaled_task(
    source: Domain, target: Domain, scaling: Scaling | Mapping[str, Scaling], note: str = ""
) -> Task:
    """Statistics come from all the rows given. A mapping gives each view its own scaling."""
    source_views: dict[str, Matrix] = {}
    target_views: dict[str, Matrix] = {}
    for name in source.views:
        chosen = scaling if isinstance(scaling, Scaling) else scaling[name]
        X_source, X_target = {name: source.views[name]}, {name: target.views[name]}
        scaler = ViewScaler(*chosen).fit(X_source, X_target)
        source_views |= scaler.transform(X_source, "source")
        target_views |= scaler.transform(X_target, "target")
    version = Task(source, target, "").digest[:16]
    scaled = replace(source, views=source_views), replace(target, views=target_views)
    return Task(*scaled, data_version=version, data_note=note)
