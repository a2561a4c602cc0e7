"""Every method by name. Nothing is imported until a method is built."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from viewshift.benchmarks.methods import BUILT_IN as BUILT_IN
from viewshift.benchmarks.methods import CORE as CORE
from viewshift.catalogue import CONTROLS, Fidelity, MethodInfo, SuiteInfo
from viewshift.errors import InputError, nearest_match

ENTRY_POINT_GROUP = "viewshift.methods"

GROUPS = ("controls", "core", "paper", "all")


@cache
def known_methods() -> dict[str, MethodInfo]:
    """The built-in methods, and those that installed packages offer by an entry point."""
    plugins = {
        point.name: _external(point.name, point.value)
        for point in entry_points(group=ENTRY_POINT_GROUP)
        if point.name not in BUILT_IN and point.name not in GROUPS
    }
    return BUILT_IN | plugins


def find_method(name: str) -> MethodInfo:
    """A method by its name, or by "package.module:Class"."""
    if name in known_methods():
        return known_methods()[name]
    if ":" in name:
        return _external(name, name)
    hint = nearest_match(name, [*GROUPS, *known_methods()])
    raise InputError(f"There is no method {name!r}. {hint}")


def find_methods_in(folder: Path) -> None:
    """Let "module:Class" name a file there. It comes last, so that none shadows a package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def table_methods(suite: SuiteInfo) -> tuple[str, ...]:
    """The methods of the paper's table that the suite mirrors, with any control that they need."""
    # A method that is given target labels means little without its control.
    return (*suite.paper_methods, *["target-only"] * ("floral" in suite.paper_methods))


def expand_methods(names: Iterable[str], suite: SuiteInfo) -> list[MethodInfo]:
    """The methods that these names and groups mean on a suite, each once."""
    core = (*CORE, *suite.controls)
    estimators = (name for name, method in known_methods().items() if method.location)
    groups = {
        "controls": (*CONTROLS, *suite.controls),
        "core": core,
        "paper": (*CONTROLS, *core, *table_methods(suite)),
        "all": (*core, *estimators),
    }
    expanded = (member for name in names for member in groups.get(name, (name,)))
    return [find_method(name) for name in dict.fromkeys(expanded)]


def build_estimator(method: MethodInfo) -> Any:
    """An unfitted estimator with the method's own parameters. skada's come wrapped."""
    location = method.location or ""
    if location.partition(":")[0].partition(".")[0] == "skada":
        from viewshift.baselines.skada_adapter import SkadaAdapter

        return SkadaAdapter(location).set_params(**method.parameters)
    try:
        factory = resolve_name(location)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"The method {method.name} cannot be loaded: {error}.") from None
    return factory(**method.parameters)


def _external(name: str, location: str) -> MethodInfo:
    return MethodInfo(name, name.rpartition(":")[2], location, location, Fidelity.EXTERNAL)
