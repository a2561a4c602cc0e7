"""The built-in suites of one release, gathered by kind of data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from viewshift.catalogue import Catalogue, DataKind, MethodInfo
from viewshift.reports.arms import Grid
from viewshift.reports.contests import Contest, Pool, contests
from viewshift.reports.kinds import HEADLINE_METHODS
from viewshift.reports.ranks import leagues
from viewshift.reports.tuning import was_shaped_by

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
    """Data is held out only if it shaped none of these."""

    @property
    def mark(self) -> str:
        return self.usual.contests[0].grid.arena.mark

    @property
    def groups(self) -> dict[str, Pool]:
        """By its name: each kind of data, then each other protocol over all kinds."""
        kinds = {k: [c for c in self.usual.contests if kind_of(c) == k] for k in _KINDS}
        by_kind = {kind: Pool(found) for kind, found in kinds.items() if found}
        return by_kind | {_protocol_name(pool): pool for pool in self.others}

    @property
    def contests(self) -> list[Contest]:
        return [contest for pool in self.groups.values() for contest in pool.contests]

    @property
    def lines(self) -> list[Line]:
        """Development data first. Data that a headline method could not run on stands apart."""
        found: dict[tuple[bool, int, tuple[bool, ...]], list[Contest]] = defaultdict(list)
        for pool in self.usual.datasets.values():
            lacks = tuple(name not in pool.methods for name in HEADLINE_METHODS)
            first = pool.contests[0]
            is_held_out = not any(was_shaped_by(first.grid, method) for method in self.principals)
            found[is_held_out, _KINDS.index(kind_of(first)), lacks] += pool.contests
        return [Line(_KINDS[key[1]], key[0], Pool(found[key])) for key in sorted(found)]


def overview(grids: Sequence[Grid], catalogue: Catalogue) -> Overview | None:
    """None unless some release and protocol has two built-in data sets with a control."""
    pools = [Pool(found) for league in leagues(grids) if (found := contests(league))]
    if not (pools := [pool for pool in pools if len(pool.datasets) > 1]):
        return None
    first, *others = pools
    release = first.contests[0].grid.release
    others = [pool for pool in others if pool.contests[0].grid.release == release]
    principals = [method for name, method in catalogue.methods.items() if name in HEADLINE_METHODS]
    return Overview(first, others, principals)


def kind_of(contest: Contest) -> str:
    return str(contest.grid.suite.kind)


def _protocol_name(pool: Pool) -> str:
    arena = pool.contests[0].grid.arena
    words = " and ".join(_PROTOCOLS[name] for name in arena.options if name in _PROTOCOLS)
    return arena._replace(suite=words.capitalize() or "Other options", release="").name
