"""From the methods that a user names or hands over, to the rows of a table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any

from viewshift.benchmarks.planning.cell import as_json
from viewshift.benchmarks.planning.request import Named
from viewshift.catalogue import Fidelity, MethodInfo, SuiteInfo
from viewshift.catalogue.registry import GROUPS, expand_methods, find_method, known_methods
from viewshift.errors import InputError

SET_BY_HARNESS = {"random_state": "--seeds", "device": "--device"}


@dataclass(frozen=True)
class Variant:
    """A method, and whatever is changed about it."""

    method: MethodInfo
    changes: Mapping[str, Any] = field(default_factory=dict)
    selection: str = ""
    instance: Any = None
    """The user's own estimator, if they gave one instead of a name."""
    is_named: bool = False
    """Whether the instance's parameters are part of what its name means, and so are not shown."""
    alias: str = ""
    """What the user calls a method that has another name."""

    @property
    def name(self) -> str:
        return self.alias or self.method.name


def chosen_variants(methods: Iterable[Any], suite: SuiteInfo) -> list[Variant]:
    """Each item is a method's or group's name, an estimator, or one of those with a name."""
    variants: list[Variant] = []
    for item in methods:
        found = _variants(item, suite)
        variants += [v for v in found if v.instance is not None or v not in variants]
    return variants


def own_parameters(estimator: Any) -> dict[str, Any]:
    parameters = estimator.get_params(deep=False)
    return {name: value for name, value in parameters.items() if name not in SET_BY_HARNESS}


def class_defaults(estimator: Any) -> dict[str, Any]:
    parameters = signature(type(estimator).__init__).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def is_same(first: Any, second: Any) -> bool:
    """Whether two parameter values are equal. Either may be an array or an estimator."""
    is_number = isinstance(first, int | float) and isinstance(second, int | float)
    return bool(first == second) if is_number else as_json(first) == as_json(second)


def check_is_estimator(estimator: Any, name: str) -> None:
    if isinstance(estimator, type):
        raise InputError(f"{name} is a class; give an instance of it: {estimator.__name__}().")
    if not all(hasattr(estimator, part) for part in ("get_params", "set_params", "fit", "predict")):
        raise InputError(
            f"{name} is no estimator: it needs get_params, set_params, fit and predict. "
            "Extend viewshift.TransferClassifier, or scikit-learn's BaseEstimator."
        )


def _variants(item: Any, suite: SuiteInfo) -> Iterator[Variant]:
    name, method = item if isinstance(item, Named) else ("", item)
    if name and name != method and (name in GROUPS or name in known_methods()):
        built_in = known_methods().get(name)
        if built_in is None or built_in.location != _location(method):
            raise InputError(f"{name!r} is taken by a built-in method or group; use another name.")
        name = ""
    if not isinstance(method, str):
        yield _of_instance(method, name)
    elif name in ("", method) or method in GROUPS:
        yield from map(Variant, expand_methods([method], suite))
    else:
        yield Variant(find_method(method), alias=name)


def _of_instance(estimator: Any, name: str) -> Variant:
    check_is_estimator(estimator, name or getattr(estimator, "__name__", type(estimator).__name__))
    location, title = _location(estimator), name or type(estimator).__name__
    registered = [
        m for m in known_methods().values() if m.location == location and not m.parameters
    ]
    if registered and not name:
        return Variant(registered[0], own_parameters(estimator))
    method = MethodInfo(title, title, location, location, Fidelity.EXTERNAL)
    if registered:
        method = replace(method, target_label_share=registered[0].target_label_share)
    changes = {} if name else own_parameters(estimator)
    return Variant(method, changes, instance=estimator, is_named=bool(name))


def _location(estimator: Any) -> str:
    return f"{type(estimator).__module__}:{type(estimator).__qualname__}"
