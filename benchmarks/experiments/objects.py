"""The estimators and suites that were passed in from Python, kept beside their cells.

Without them, only the script that ran a cell could compute it again. Each file is a line of JSON
that describes the object, and then its pickle.
"""

import io
import json
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from sklearn.base import clone

from viewshift.atomic import atomic_write
from viewshift.benchmarks.experiments.places import note_code_folders
from viewshift.benchmarks.planning.batches import Workload
from viewshift.benchmarks.planning.cell import Cell, as_json
from viewshift.benchmarks.planning.variants import (
    Resolved,
    Variant,
    class_defaults,
    own_parameters,
    resolve,
)
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.suites.lookup import has_name_or_recipe
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue.methods import BUILT_IN
from viewshift.errors import InputError
from viewshift.hashing import short_hash

FOLDER, SUFFIX = "objects", ".object"
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


@dataclass(frozen=True)
class Header:
    """What can be known of a kept object without running its code."""

    modules: list[str]
    """Those that its pickle imports."""
    python: str
    """The version whose instructions it holds, if it holds a script's code."""
    has_path: bool
    """Whether it holds an absolute path."""
    is_named: bool = False
    entry: dict[str, Any] | None = None
    """The estimator as an experiment file writes it, if its class and parameters allow that."""
    own: Sequence[str] = ()
    """The parameters that the estimator came with, and that `set` or `grid` left alone."""
    is_set_to_objects: bool = False
    """Whether `set` or `grid` gave it a value that no file can hold, such as a function."""


def method_file(cell: Cell) -> str | None:
    """From the folder of results. None if the method's name and settings rebuild it."""
    return None if cell.location == "" else _method_file(cell.method, cell)


def suite_file(cell: Cell) -> str | None:
    is_known = has_name_or_recipe(cell.suite, cell.suite_config)
    return None if is_known else _suite_file(cell.suite, cell.suite_hash)


@contextmanager
def keeping_objects(workloads: Sequence[Workload], out: Path) -> Iterator[None]:
    """Around a sweep: write its objects when it ends, unless it was refused before it began."""
    files: dict[str, tuple[Header, bytes]] = {}
    modules: set[str] = set()
    for workload in workloads:
        suite = workload.suite
        for variant in (v for v in workload.variants if v.method.name not in BUILT_IN):
            modules.add((variant.method.location or "").partition(":")[0])
        for name, variant in dict(_methods_to_keep(workload)).items():
            files[name] = files.get(name) or _packed_method(variant)
        if not has_name_or_recipe(suite.info.name, suite.recipe):
            name = _suite_file(suite.info.name, suite.edition)
            if name not in files and not (suite.edition and (out / name).exists()):
                files |= _packed_suite(name, suite)
    try:
        yield
    finally:
        if Store(out).exists():
            _write(files, modules, out)


def _write(files: Mapping[str, tuple[Header, bytes]], modules: set[str], out: Path) -> None:
    for name, (header, content) in files.items():
        (out / FOLDER).mkdir(exist_ok=True)
        with atomic_write(out / name) as file:
            file.write(json.dumps(asdict(header)).encode() + b"\n" + content)
        modules.update(header.modules)
    note_code_folders(modules, out)


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            return Header(**json.loads(file.readline()))
    except FileNotFoundError:
        raise InputError(
            f"{path} is missing. It holds a method or data that was passed in from Python, and "
            "running that script again writes it."
        ) from None
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged, or is no object that viewshift kept.") from None


def load_method(path: Path) -> tuple[Any, dict[str, Any]]:
    """The user's estimator, or None for one with a name, and what was changed about it."""
    kept = _load(path)
    return kept["estimator"], kept["changes"]


def load_suite(path: Path) -> Suite:
    from viewshift.benchmarks.suites.from_arrays import own_suite

    kept = _load(path)
    return kept if isinstance(kept, Suite) else own_suite(**kept)


def _method_file(method: str, source: Cell | Resolved) -> str:
    params = {k: v for k, v in source.params.items() if k not in ("random_state", "device")}
    identity = [method, params, source.live_code, source.definition]
    return f"{FOLDER}/method-{short_hash(as_json(identity))}{SUFFIX}"


def _suite_file(name: str, edition: str) -> str:
    return f"{FOLDER}/suite-{short_hash(as_json([name, edition]))}{SUFFIX}"


def _methods_to_keep(workload: Workload) -> Iterator[tuple[str, Variant]]:
    for variant in workload.variants:
        if variant.instance is not None or not _is_plain(list(_parameters(variant).values())):
            for task in workload.tasks:
                resolved = resolve(variant, workload.suite, task, workload.device, False)
                yield _method_file(variant.method.name, resolved), variant


def _parameters(variant: Variant) -> dict[str, Any]:
    """Its changes, without those that belong to a search."""
    of_search = ("trials", "search_space") if variant.selection else ()
    return {name: value for name, value in variant.changes.items() if name not in of_search}


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _packed_method(variant: Variant) -> tuple[Header, bytes]:
    # A fitted estimator may hold rows that are no part of this experiment.
    estimator = None if variant.instance is None else clone(variant.instance)
    changes = _parameters(variant)
    own = [name for name in changes if estimator is not None and name not in variant.chosen]
    found, content = _pickled({"estimator": estimator, "changes": changes})
    header = Header(
        **found,
        is_named=variant.is_named,
        entry=None if estimator is None or found["python"] else _entry(variant, estimator),
        own=own,
        is_set_to_objects=not _is_plain([v for name, v in changes.items() if name not in own]),
    )
    return header, content


def _entry(variant: Variant, estimator: Any) -> dict[str, Any] | None:
    usual = class_defaults(estimator)
    unusual = {
        name: value
        for name, value in own_parameters(estimator).items()
        if name not in usual or as_json(usual[name]) != as_json(value)
    }
    is_writable = all(type(value) in (str, int, float, bool) for value in unusual.values())
    return {"class": variant.method.location, **unusual} if is_writable else None


def _packed_suite(name: str, suite: Suite) -> dict[str, tuple[Header, bytes]]:
    """A suite of arrays is kept as the arguments of `own_suite`, which later versions take too."""
    from viewshift.benchmarks.suites.from_arrays import ArrayData
    from viewshift.datasets.tables.table import UserTable

    kept: Any = suite.with_options(suite.defaults)
    if isinstance(data := suite.make_task, ArrayData):
        views = {
            domain: {v: X.frame if isinstance(X, UserTable) else X for v, X in found.items()}
            for domain, found in data.views.items()
        }
        kept = {
            "domains": {domain: (X, data.labels[domain]) for domain, X in views.items()},
            "name": data.name,
            "tasks": list(data.tasks),
            "scale": suite.defaults["scale"],
            "description": data.description,
            **{k: getattr(data.spec, k) for k in ("categories", "ignore", "text", "text_encoder")},
        }
    try:
        found, content = _pickled(kept)
    except (pickle.PicklingError, TypeError):
        # The run needs no pickle of a suite. `verify` says that this one is missing.
        return {}
    return {name: (Header(**found), content)}


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes what the pickle refers to, and leaves out the folders of the scripts in it."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()
        self.scripts: set[str] = set()
        self.has_path = False

    def persistent_id(self, value: Any) -> str | None:
        if type(value) is str:
            return PurePath(value).name if value in self.scripts else None
        if isinstance(value, CodeType):
            self.scripts.add(value.co_filename)
        elif isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            self.modules.add(str(value.__module__))
        elif isinstance(value, PurePath):
            self.has_path |= value.is_absolute()
        return None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: Any) -> Any:
        return name


def _pickled(value: Any) -> tuple[Mapping[str, Any], bytes]:
    pickler = _Pickler(file := io.BytesIO())
    pickler.dump(value)
    found = {
        "modules": sorted(pickler.modules),
        "python": PYTHON if pickler.scripts else "",
        "has_path": pickler.has_path,
    }
    return found, file.getvalue()


def _load(path: Path) -> Any:
    if (python := read_header(path).python) not in ("", PYTHON):
        raise InputError(f"{path} holds a script's code for Python {python}; use that version.")
    with path.open("rb") as file:
        file.readline()
        try:
            return _Unpickler(file).load()
        except Exception as error:
            raise InputError(f"{path} cannot be loaded: {error}.") from None
