"""Finding suites by name, and describing them to the reports."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from viewshift.benchmarks.suites import SUITES
from viewshift.benchmarks.suites.definitions import ENTRIES
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue import Catalogue
from viewshift.catalogue.registry import known_methods
from viewshift.errors import InputError, nearest_match

DEFAULT_SUITE = "digits-offline"
ENTRY_POINT_GROUP = "viewshift.suites"


@cache
def installed_suites() -> dict[str, EntryPoint]:
    """The suites that other packages offer by an entry point. None is loaded until it is named."""
    taken = {*SUITES, *known_methods()}
    points = entry_points(group=ENTRY_POINT_GROUP)
    return {point.name: point for point in points if point.name not in taken}


def find_suite(name: str) -> Suite:
    """A built-in suite, an installed one, or the one that a TOML file describes."""
    if name in SUITES:
        return SUITES[name]
    if name in installed_suites():
        return _load_installed(installed_suites()[name])
    if name.lower().endswith(".toml"):
        from viewshift.benchmarks.suites.from_files import suite_from_toml

        return suite_from_toml(Path(name))
    hint = nearest_match(name, [*SUITES, *installed_suites()])
    raise InputError(f"There is no suite {name!r}. {hint}")


def _load_installed(point: EntryPoint) -> Suite:
    """It names a suite or the path of a TOML file, or a function that returns either."""
    try:
        found = point.load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"The suite {point.name} cannot be loaded: {error}.") from None
    found = found() if callable(found) else found
    if isinstance(found, str | Path) and str(found).lower().endswith(".toml"):
        found = find_suite(str(found))
    if not isinstance(found, Suite):
        raise InputError(
            f"The suite {point.name} must be what own_suite returns, or a TOML file's path, but "
            f"{point.value} gives {type(found).__name__}."
        )
    if found.info.name != point.name:
        raise InputError(f"The suite {point.name} calls itself {found.info.name}; use one name.")
    # Its name finds it on any machine that has the package, which its files' paths would not.
    return replace(found, recipe=None)


def suite_of(name: str, recipe: Mapping[str, Any] | None) -> Suite:
    """The suite that a stored cell or a floor names, or describes by a suite config."""
    if recipe is None:
        return find_suite(name)
    from viewshift.benchmarks.suites.from_files import FileData

    return FileData(recipe).suite()


def has_name_or_recipe(name: str, recipe: Mapping[str, Any] | None) -> bool:
    """Whether `suite_of` can build it again. A suite of arrays lives in its script alone."""
    return name in SUITES or name in installed_suites() or recipe is not None


def catalogue(users_suites: Iterable[Suite] = ()) -> Catalogue:
    suites = SUITES | {s.info.name: s for s in users_suites if s.info.name not in SUITES}
    return Catalogue(
        known_methods(),
        {name: suite.info for name, suite in suites.items()},
        {entry.name: entry.domain_table() for entry in ENTRIES if entry.domain_table},
        frozenset(suites.keys() - SUITES),
        {name: suite.defaults for name, suite in suites.items()},
    )
