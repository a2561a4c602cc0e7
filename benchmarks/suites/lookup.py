"""Finding suites by name, and describing them to the reports."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from viewshift.benchmarks.suites import SUITES
from viewshift.benchmarks.suites.definitions import ENTRIES
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue import Catalogue
from viewshift.catalogue.registry import known_methods
from viewshift.errors import InputError, nearest_match

DEFAULT_SUITE = "digits-offline"


def find_suite(name: str) -> Suite:
    """A built-in suite, or the one that a TOML file describes."""
    if name in SUITES:
        return SUITES[name]
    if name.lower().endswith(".toml"):
        from viewshift.benchmarks.suites.from_files import suite_from_toml

        return suite_from_toml(Path(name))
    raise InputError(f"There is no suite {name!r}. {nearest_match(name, SUITES)}")


def suite_of(name: str, recipe: Mapping[str, Any] | None) -> Suite:
    """The suite that a stored cell or a floor names, or describes by a suite config."""
    if recipe is None:
        return find_suite(name)
    from viewshift.benchmarks.suites.from_files import FileData

    return FileData(recipe).suite()


def has_name_or_recipe(name: str, recipe: Mapping[str, Any] | None) -> bool:
    """Whether `suite_of` can build it again. A suite of arrays lives in its script alone."""
    return name in SUITES or recipe is not None


def catalogue(users_suites: Iterable[Suite] = ()) -> Catalogue:
    suites = SUITES | {s.info.name: s for s in users_suites if s.info.name not in SUITES}
    return Catalogue(
        known_methods(),
        {name: suite.info for name, suite in suites.items()},
        {entry.name: entry.domain_table() for entry in ENTRIES if entry.domain_table},
        frozenset(suites.keys() - SUITES),
        {name: suite.defaults for name, suite in suites.items()},
    )
