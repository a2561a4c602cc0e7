"""Finds the public classes and functions, for the API reference and for the docstrings' test."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from inspect import getmembers, isclass, isfunction, isroutine
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from viewshift.catalogue.methods import BUILT_IN

ROOT = Path(__file__).resolve().parents[2]
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FOLDERS = _PROJECT["tool"]["setuptools"]["package-dir"]
PACKAGES = ("viewshift", "viewshift.algorithms", "viewshift.baselines", "viewshift.benchmarks")


@cache
def public_names() -> dict[str, Any]:
    """Each class and function once, under the first dotted name that leads to it."""
    names: dict[Any, str] = {}
    for name in (*_exported(), *_registered(), *_in_the_manual()):
        found = resolve_name(name)
        if isclass(found) or isfunction(found):
            names.setdefault(found, name)
    return {name: found for found, name in names.items()}


def own_methods(cls: type) -> dict[str, Any]:
    """Its public methods that are not a library's. An override with no docstring gives way."""
    methods = {}
    for name, method in getmembers(cls, lambda each: isroutine(each) and callable(each)):
        is_ours = (getattr(method, "__module__", None) or "").startswith("viewshift")
        if is_ours and not name.startswith(("_", "set_")):
            documented = (getattr(base, name, None) for base in cls.__mro__)
            methods[name] = next((each for each in documented if each and each.__doc__), method)
    return methods


def _exported() -> Iterator[str]:
    for package in PACKAGES:
        yield from (f"{package}.{name}" for name in import_module(package).__all__)


def _registered() -> Iterator[str]:
    return (method.location.replace(":", ".") for method in BUILT_IN.values() if method.location)


def _in_the_manual() -> Iterator[str]:
    """What an example imports, and what the text names in full, as `viewshift.module.name`."""
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))):
        text = page.read_text(encoding="utf-8")
        for module, names in re.findall(r"from (viewshift[\w.]*) import (\([^)]+|[\w, ]+)", text):
            imported = re.findall(r"(\w+)(?: as \w+)?", names)
            yield from (f"{module}.{name}" for name in imported)
        yield from re.findall(r"`(viewshift(?:\.\w+){2,})[`(]", text)
