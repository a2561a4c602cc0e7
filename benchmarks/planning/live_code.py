"""Classes and functions that no worker can import: those of a script, a notebook or a lambda.

They have no file to read, so their compiled instructions are hashed instead, together with every
such class, function and value that they use. Names of files and numbers of lines do not count.
"""

import dis
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from operator import attrgetter
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib

from viewshift.benchmarks.planning.provenance import is_library
from viewshift.hashing import short_hash

# Python and scikit-learn fill these in themselves.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__doc__", "__module__", "__firstlineno__", "__slotnames__"),
    *("__annotations__", "__dataclass_fields__", "__dataclass_params__", "_abc_impl"),
    *("__annotate__", "__annotate_func__", "__annotations_cache__"),
}


class LiveCode:
    """What a value is made of.

    Attributes
    ----------
    digest : str
        A hash that is the same in every process, until the value's code or data is edited.
    modules : set of str
        The importable modules that it uses, libraries aside. Their source is not in the digest.
    """

    def __init__(self, value: Any) -> None:
        self.modules: set[str] = set()
        self._met: dict[int, tuple[int, Any]] = {}
        self.digest = short_hash(repr(self._describe(value)))

    def _describe(self, value: Any) -> Any:
        if value is None or isinstance(value, int | float | complex | str | bytes):
            return value
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(item)) for item in value)
        if isinstance(value, list | tuple):
            return [self._describe(item) for item in value]
        if isinstance(value, CodeType):
            return [(step.opname, self._describe(step.argval)) for step in _instructions(value)]
        if id(value) in self._met:
            return "as before", self._met[id(value)][0]
        # The value is kept, so that no other takes its address.
        self._met[id(value)] = len(self._met), value
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return self._imported(value.__name__, "")
        if is_importable(value):
            return self._imported(value.__module__, value.__qualname__)
        if isinstance(value, type):
            return value.__name__, self._describe([value.__bases__, dict(_members(value))])
        if isinstance(value, FunctionType):
            return self._describe_function(value)
        if isinstance(value, Mapping):
            return self._describe(list(value.items()))
        if (parts := _parts(value)) is not None:
            return self._describe(parts)
        try:
            return joblib.hash(value)
        except Exception:
            # A lock or an open file decides no number.
            return type(value).__name__

    def _describe_function(self, function: FunctionType) -> Any:
        code, known = function.__code__, function.__globals__
        used = {name: known[name] for name in sorted(set(_globals_read(code))) if name in known}
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        defaults = function.__defaults__, function.__kwdefaults__
        for module in _modules_imported(code):
            self._imported(module, "")
        return self._describe([code, arguments, defaults, used, enclosed])

    def _imported(self, module: str, name: str) -> str:
        if module != "__main__" and not is_library(module):
            self.modules.add(module)
        return f"{module}:{name}"


def is_importable(value: Any) -> bool:
    """Whether another process finds this class or function by its name."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str)) or module == "__main__":
        return False
    try:
        return attrgetter(name)(sys.modules[module]) is value
    except (KeyError, AttributeError):
        return False


def _members(cls: type) -> Iterator[tuple[str, Any]]:
    for name, member in sorted(vars(cls).items()):
        if name not in _BOOKKEEPING and not type(member).__module__.startswith("sklearn.utils"):
            yield name, member


def _parts(value: Any) -> list[Any] | None:
    """What an object is built from, if that may be code."""
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if hasattr(value, "__dict__") and not is_importable(type(value)):
        return [type(value), vars(value)]
    return None


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Jumps are counted in instructions, and those that only mark a line are left out."""
    steps = [s for s in dis.get_instructions(code) if s.opname not in ("NOP", "EXTENDED_ARG")]
    for step in steps:
        if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            yield step._replace(argval=sum(other.offset < step.argval for other in steps))
        else:
            yield step


def _modules_imported(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and step.argval:
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _modules_imported(step.argval)


def _globals_read(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _globals_read(step.argval)
