"""Carrying to the workers what a script has set in the user's own modules.

A worker imports those modules afresh, and so would not see `helper.SETTING = 1`.
"""

import ast
import logging
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum, EnumType
from functools import reduce
from importlib import import_module
from numbers import Number
from pathlib import Path, PurePath
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from viewshift.benchmarks.planning.live_code import is_importable
from viewshift.benchmarks.planning.provenance import users_modules
from viewshift.errors import InputError

logger = logging.getLogger(__name__)

Place = tuple[str, ...]
"""A module's name, and the attributes that lead from it to a value."""
# Anything larger is data that the module loads for itself.
MOST_ITEMS = 100_000

_first_seen: dict[str, tuple[Any, bytes]] = {}
"""By module: its spec, which a reload replaces, and what its file then held."""


def module_values(modules: Iterable[str], other_machine: bool = False) -> bytes:
    """The values in these modules and those that they import, pickled for `set_module_values`."""
    values: dict[Place, Any] = {}
    for name in users_modules(modules):
        if (module := sys.modules.get(name)) and (source := _source_as_imported(module)):
            # There, a path or a device that the module works out may rightly be another.
            computed = _computed_names(source) if other_machine else set()
            values |= {at: v for at, v in _values(module, (name,)) if at[1] not in computed}
    try:
        return bytes(cloudpickle.dumps(values)) if values else b""
    except Exception as error:
        raise InputError(f"A value set in a module cannot be sent to a worker: {error}.") from None


def set_module_values(pickled: bytes) -> None:
    for (module, *path, name), value in pickle.loads(pickled).items():
        owner = reduce(getattr, path, import_module(module))
        # An equal value stays, since other names may refer to that very object.
        with suppress(AttributeError, TypeError, pickle.PicklingError):
            if pickle.dumps(getattr(owner, name)) == pickle.dumps(value):
                continue
        setattr(owner, name, value)


def _source_as_imported(module: ModuleType) -> bytes | None:
    """None once the file is edited: then the values here may be those of the old text."""
    source = Path(module.__file__ or "").read_bytes()
    spec, first = _first_seen.get(module.__name__, (None, b""))
    if spec is not module.__spec__:
        _first_seen[module.__name__] = module.__spec__, source
    elif first != source:
        logger.warning(
            "%s was edited after it was imported, so the workers take it from its file alone. If "
            "you set values in it, reload it and set them again.", module.__name__,
        )  # fmt: skip
        return None
    return source


def _computed_names(source: bytes) -> set[str]:
    """The names that a module does not simply set to constants."""
    nodes = list(ast.walk(tree := ast.parse(source)))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names |= {n.asname or n.name for n in nodes if isinstance(n, ast.alias)}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            with suppress(ValueError, TypeError):
                ast.literal_eval(statement.value)
                names -= {n.id for n in ast.walk(statement) if isinstance(n, ast.Name)}
    return names


def _values(owner: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    """Those of a module, and of the classes and functions that it defines."""
    for name, value in list(vars(owner).items()):
        if name.startswith("__"):
            continue
        is_code = isinstance(value, type | FunctionType)
        if is_code and (value.__module__, *value.__qualname__.split(".")) == (*place, name):
            if not isinstance(value, EnumType):
                yield from _values(value, (*place, name))
        elif _is_setting(value, iter(range(MOST_ITEMS))):
            yield (*place, name), value


def _is_setting(value: Any, allowance: Iterator[int], depth: int = 0) -> bool:
    """Whether it is made of plain data, and of code that a worker can find or be sent."""
    if next(allowance, None) is None or depth > 10:
        return False
    if isinstance(value, Number | str | bytes | PurePath | Enum | np.generic | None):
        return True
    if isinstance(value, np.ndarray):
        return value.size <= MOST_ITEMS and not value.dtype.hasobject
    if is_importable(value) or getattr(value, "__module__", None) == "__main__":
        return True
    if isinstance(value, SimpleNamespace) or is_dataclass(value):
        value = getattr(value, "__dict__", NotImplemented)
    items = value.items() if type(value) is dict else value
    is_collection = type(value) in (dict, list, tuple, set, frozenset)
    return is_collection and all(_is_setting(item, allowance, depth + 1) for item in items)
