"""The built-in suites of one release and one kind of label, gathered by kind of data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from viewshift.catalogue import Catalogue, DataKind, Family, LabelKind, MethodInfo
from viewshift.metrics import Metric
from viewshift.reports.comparisons import HEADLINE_METHODS, Comparison, Pool, compare_suites
from viewshift.reports.groups import Group
from viewshift.reports.ranks import rankable_groups
from viewshift.reports.tables.notes import auto_notes
from viewshift.reports.tuning import was_tuned

_KINDS = [kind.value for kind in DataKind]
_PROTOCOLS = {
    "label_shift": "Class shares moved",
    "target_classes": "Classes missing from the target",
    "held_out": "Target rows unseen in fitting",
    "target_labels": "A few target labels",
    "sources": "Several sources",
}


class Line(NamedTuple):
    """A row of the headline."""

    kind: str
    is_held_out: bool
    pool: Pool


@dataclass(frozen=True)
class Overview:
    usual: Pool
    """Under the first protocol that has two data sets: the usual one, if it does."""
    others: Sequence[Pool]
    """The same release's other protocols that have two data sets."""
    principals: Sequence[MethodInfo]
    """Those of the headline methods that were run. None was developed on held-out data."""
    unlike: Sequence[Group] = ()
    """The suites that are left out, since they are judged by another metric."""

    @property
    def measure(self) -> Metric:
        return self.usual.measure

    @property
    def mark(self) -> str:
        return self.usual.comparisons[0].group.id.mark

    @property
    def pools(self) -> dict[str, Pool]:
        """The pool for each kind of data, then for each other protocol, by name."""
        kinds = {k: [c for c in self.usual.comparisons if kind_of(c) == k] for k in _KINDS}
        by_kind = {kind: Pool(found, is_part=True) for kind, found in kinds.items() if found}
        return by_kind | {_protocol_name(pool): pool for pool in self.others}

    @property
    def comparisons(self) -> list[Comparison]:
        return [comparison for pool in self.pools.values() for comparison in pool.comparisons]

    @property
    def users_methods(self) -> dict[str, str]:
        """By full name, the labels of the methods that are not built in."""
        methods = (pair for found in self.usual.comparisons for pair in found.methods.items())
        return {name: variant.label for name, variant in methods if variant.is_users}

    @property
    def auto_notes(self) -> list[str]:
        compared = self.usual.comparisons
        return auto_notes((found.group, variant) for found in compared for variant in found.scores)

    @property
    def lines(self) -> list[Line]:
        """The headline's rows: development data, then held-out data, by kind."""
        found: dict[tuple[bool, int, tuple[bool, ...]], list[Comparison]] = defaultdict(list)
        for pool in self.usual.datasets.values():
            lacks = tuple(name not in pool.methods for name in HEADLINE_METHODS)
            first = pool.comparisons[0]
            is_held_out = not any(was_tuned(first.group, method) for method in self.principals)
            found[is_held_out, _KINDS.index(kind_of(first)), lacks] += pool.comparisons
        return [
            Line(_KINDS[key[1]], key[0], Pool(found[key], is_part=True)) for key in sorted(found)
        ]


def overview(groups: Sequence[Group], catalogue: Catalogue, kind: LabelKind) -> Overview | None:
    """The overview, or None unless two built-in data sets can be compared with a control."""
    groups = [group for group in groups if group.measure.kind == kind]
    if not (sets := [found for each in rankable_groups(groups) if (found := compare_suites(each))]):
        return None
    compared = [comparison for found in sets for comparison in found]
    metric = Pool(compared).alike().measure.name
    usable = [c for c in compared if c.group.metric == metric and Pool([c], is_part=True).has_means]
    pools = [Pool([c for c in found if c in usable]) for found in sets]
    if not (pools := [pool for pool in pools if len(pool.datasets) > 1]):
        return None
    first, *others = pools
    release = first.comparisons[0].group.release
    others = [pool for pool in others if pool.comparisons[0].group.release == release]
    run = {name for comparison in first.comparisons for name in comparison.methods}
    principals = [catalogue.methods[name] for name in HEADLINE_METHODS if name in run]
    unlike = [comparison.group for comparison in compared if comparison.group.metric != metric]
    return Overview(first, others, principals, unlike)


def best_rival(pool: Pool) -> str:
    """The name of the best baseline from another paper, or none."""
    rivals = (
        name
        for name, variant in pool.methods.items()
        if not variant.is_users and variant.method.family not in (Family.OURS, Family.PAPERS)
    )
    return max(rivals, key=pool.gain, default="")


def kind_of(comparison: Comparison) -> str:
    return str(comparison.group.suite.kind)


def _protocol_name(pool: Pool) -> str:
    group_id = pool.comparisons[0].group.id
    words = " and ".join(_PROTOCOLS[name] for name in group_id.options if name in _PROTOCOLS)
    return group_id._replace(suite=words.capitalize() or "Other options", release="").name
