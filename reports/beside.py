"""Stored baselines beside a user's own cells, wherever both were given the same rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from viewshift.catalogue import Catalogue, MethodInfo
from viewshift.reports.groups import Group, Variant
from viewshift.reports.results import LEFT_OUT_COLUMNS, Results, group_ids_of
from viewshift.reports.tuning import was_tuned
from viewshift.wording import listed

PUBLISHED = "published"
_TASK = ["suite", "study", "protocol", "task"]
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Baselines:
    """Results that were computed elsewhere, or earlier."""

    results: Results
    folder: Path | None
    """None for those that ship with the package."""

    @property
    def title(self) -> str:
        if self.folder is None:
            return "published results"
        return f"results in {self.folder.resolve().name}"

    def tag(self, release: str) -> str:
        """What tells their rows from the user's, such as "published 0.2.0"."""
        return f"{PUBLISHED if self.folder is None else 'stored'} {release}".strip()


@dataclass(frozen=True, eq=False)
class Joined:
    """A user's cells, and in the same tables the stored ones that may be compared with them."""

    results: Results
    catalogue: Catalogue
    baselines: Baselines | None = None
    releases: Mapping[str, str] = field(default_factory=dict)
    """By key, the release that computed each stored cell."""

    def release_of(self, variant: Variant) -> str | None:
        """None for the user's own."""
        return self.releases.get(variant.first.key)

    def origin(self, variant: Variant) -> str:
        """Such as "published 0.2.0", or else "own"."""
        release = self.release_of(variant)
        return "own" if release is None or self.baselines is None else self.baselines.tag(release)

    def notes(self, groups: Sequence[Group], variants: Iterable[Variant]) -> list[str]:
        """Which of these rows were not computed with the others, and which suites have none."""
        if self.baselines is None or not (variants := list(variants)):
            return []
        title, notes = self.baselines.title, []
        if stored := [variant for variant in variants if self.release_of(variant) is not None]:
            own = listed((v.label for v in variants if v not in stored), _MOST_NAMED)
            releases = listed(sorted({self.release_of(variant) or "unknown" for variant in stored}))
            notes.append(
                f"Every row{f' but {own}' if own else ''} is from the {title}, which viewshift "
                f"{releases} computed on the same rows and features. A method may have changed "
                "since; run it by name to have both."
            )
        held = self.baselines.results.cells.query("study == ''")[["suite", "protocol"]]
        tables = set(held.itertuples(index=False, name=None))
        if lacking := listed(g.id.name for g in groups if (g.suite.name, g.protocol) not in tables):
            notes.append(f"The {title} hold nothing on {lacking}.")
        return notes


def join(own: Results, baselines: Baselines | None, catalogue: Catalogue) -> Joined:
    """Add the baselines' cells on the tasks and seeds of `own`, and count those of other rows."""
    if baselines is None:
        return Joined(own, catalogue)
    stored = _on_the_same_tasks(baselines.results.cells, own.cells)
    is_same = stored["draw"] == stored["own_draw"]
    kept = _without_copies(stored[is_same], own.cells)
    beside, catalogue = _told_apart(kept, own.cells, baselines, catalogue)
    joined = replace(
        own,
        cells=_stacked(own.cells, beside.assign(release=beside["own_release"])),
        draws=_stacked(own.draws, baselines.results.draws).drop_duplicates("draw"),
        left_out=_stacked(own.left_out, _left_out(stored[~is_same], baselines)),
    )
    releases = dict(zip(kept["key"], kept["release"], strict=True))
    return Joined(joined, catalogue, baselines, releases)


def _on_the_same_tasks(stored: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """Each stored cell that the user has a counterpart of, with its draw and its release."""
    places = own.loc[own["study"] == "", [*_TASK, "release", "seed", "draw", "once"]]
    pairs = stored.merge(places.drop_duplicates().rename(columns=_as_own), on=_TASK)
    # A cell that was computed once stands for every seed.
    pairs = pairs[(pairs["seed"] == pairs["own_seed"]) | (pairs["own_once"] == 1)]
    return pairs.drop_duplicates(["key", "own_release"])


def _as_own(column: str) -> str:
    return column if column in _TASK else f"own_{column}"


def _without_copies(stored: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """A row whose cells are all among the user's own is shown once.

    If only some are, the row stays whole, and those get keys of their own.
    """
    is_copy = stored["key"].isin(own["key"])
    is_all_copied = is_copy.groupby([stored["variant"], stored["release"]]).transform("all")
    return stored.assign(key=stored["key"].mask(is_copy, stored["key"] + "+"))[~is_all_copied]


def _told_apart(
    stored: pd.DataFrame, own: pd.DataFrame, baselines: Baselines, catalogue: Catalogue
) -> tuple[pd.DataFrame, Catalogue]:
    """The stored cells, and their methods as they were in their release.

    A row whose name the user or another release also has becomes a method of its own, whose name
    says where it is from.
    """
    rows = list(stored[["method", "variant", "release"]].itertuples(index=False, name=None))
    counts = Counter(variant for _, variant, _ in set(rows))
    taken = {*own["variant"], *(variant for variant, n in counts.items() if n > 1)}
    methods, own_methods, names = dict(catalogue.methods), set(own["method"]), {}
    for method, variant, release in dict.fromkeys(rows):
        info, (name, bracket, changes) = catalogue.methods.get(method), variant.partition(" [")
        title = info.title if info and name == method else name
        if taken.isdisjoint([variant, title + bracket + changes]):
            names[method, variant, release] = method, variant
            if info and method not in own_methods:
                methods[method] = _as_of(release, info, catalogue)
        else:
            name = f"{title} ({baselines.tag(release)})"
            names[method, variant, release] = name, name + bracket + changes
            if info:
                methods[name] = replace(_as_of(release, info, catalogue), name=name, title=name)
    renamed = pd.DataFrame(map(names.get, rows), stored.index, ["method", "variant"])
    return stored.assign(**renamed), replace(catalogue, methods=methods)


def _as_of(release: str, method: MethodInfo, catalogue: Catalogue) -> MethodInfo:
    """With the data sets that had shaped it by then."""
    tables = (Group(suite, "", (), True, release=release) for suite in catalogue.suites.values())
    return replace(method, tuned_on=tuple(g.suite.dataset for g in tables if was_tuned(g, method)))


def _left_out(stored: pd.DataFrame, baselines: Baselines) -> pd.DataFrame:
    tables = group_ids_of(stored.assign(release=stored["own_release"]))
    tasks = defaultdict(list)
    for table, task in zip(tables, stored["task"], strict=True):
        tasks[table].append(task)
    causes = {
        table: f"the {baselines.title} had other rows or features on {listed(names, _MOST_NAMED)}"
        for table, names in tasks.items()
    }
    counts = Counter(zip(tables, stored["variant"], strict=True))
    rows = [(*table, variant, causes[table], n) for (table, variant), n in sorted(counts.items())]
    return pd.DataFrame(rows, columns=list(LEFT_OUT_COLUMNS))


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([first, second[list(first)].astype(first.dtypes)], ignore_index=True)
