"""What produced a result: the versions of the libraries, and hashes of the source code."""

import ast
import hashlib
import json
import platform
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib import import_module, invalidate_caches, metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

from viewshift.hashing import short_hash

PROJECT = "viewshift"
NUMERICAL_PACKAGES = ("numpy", "scipy", "scikit-learn", "torch", "pandas", "skada")
PARTS = (
    "baselines", "algorithms", "datasets", "shift", "predictor", "reports", "benchmarks", "cli",
)  # fmt: skip
# These are too large to read, and nobody edits them: their version stands for their source.
_BY_VERSION = {"sklearn" if name == "scikit-learn" else name: name for name in NUMERICAL_PACKAGES}


@cache
def environment() -> dict[str, str]:
    found = {PROJECT: metadata.version(PROJECT), "python": platform.python_version()}
    origin = json.loads(metadata.distribution(PROJECT).read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        found["commit"] = origin["vcs_info"]["commit_id"]
    for package in NUMERICAL_PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found | {"platform": f"{platform.system()} {platform.machine()}"}


def source_digest(modules: Iterable[str]) -> str:
    """A hash of these modules' code, and of all they import that is not a library's.

    Comments, docstrings and layout do not count.
    """
    return _source_digest(frozenset(modules))


def users_modules(modules: Iterable[str]) -> list[str]:
    """The user's own files among these modules, all that they import, and their packages."""
    theirs = frozenset(name for name in modules if _is_users(name))
    paths = [name.split(".") for name in _reached(theirs)]
    names = {".".join(path[:end]) for path in paths for end in range(1, len(path) + 1)}
    return sorted(name for name in names if _is_users(name) and _source_file(name))


def running_script() -> str:
    """The path of the script that Python was started with. A notebook has none."""
    main = sys.modules["__main__"]
    path = getattr(main, "__file__", None) or ""
    is_script = path.endswith(".py") and getattr(main, "__spec__", None) is None
    return str(Path(path).resolve()) if is_script else ""


def own_source_digest(modules: Iterable[str]) -> str:
    """The same for these modules alone, whatever they import."""
    return short_hash(json.dumps({module: _code(module) for module in sorted(modules)}))


def package_digest() -> str:
    """A hash of every byte of viewshift. It is quick, since nothing is imported or parsed."""
    digest = hashlib.sha256()
    for path in _package_files():
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def _package_files() -> list[Path]:
    # In an editable installation the parts do not lie inside the package's own folder.
    starts = filter(None, map(_source_file, [PROJECT, *(f"{PROJECT}.{part}" for part in PARTS)]))
    paths = {path for start in starts for path in start.parent.rglob("*.*")}
    return sorted(path for path in paths if "__pycache__" not in path.parts and path.is_file())


def reread_sources() -> None:
    """Forget what was read, since a notebook or a script outlives edits to its modules."""
    invalidate_caches()
    for remembered in (_source_digest, _source, _source_file, _imports):
        remembered.cache_clear()


def is_library(module: str) -> bool:
    """Whether the module is part of Python or of an installed package other than this one."""
    package = module.partition(".")[0]
    if package == PROJECT or package in sys.stdlib_module_names:
        return package != PROJECT
    path = _source_file(package)
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    if path is None:
        # A namespace package has no file of its own.
        return any(Path(folder, package).is_dir() for folder in folders)
    return any(map(path.is_relative_to, folders))


def _is_users(module: str) -> bool:
    return module.partition(".")[0] != PROJECT and not is_library(module)


@cache
def _source_digest(modules: frozenset[str]) -> str:
    return own_source_digest(_reached(modules))


def _reached(modules: frozenset[str]) -> set[str]:
    packages = frozenset(module.partition(".")[0] for module in modules).difference(_BY_VERSION)
    reached: set[str] = set()
    waiting = set(modules)
    # Finding a module imports its package, and standard output belongs to the tables.
    with redirect_stdout(sys.stderr):
        while waiting:
            reached.add(module := waiting.pop())
            waiting |= set(_imports(module, packages)) - reached
    return reached


def _code(module: str) -> str:
    if package := _BY_VERSION.get(module.partition(".")[0]):
        return environment().get(package, "")
    return _parsed(_source(module))[0]


@cache
def _source(module: str) -> bytes:
    path = None if module.partition(".")[0] in _BY_VERSION else _source_file(module)
    return b"" if path is None else path.read_bytes()


@cache
def _parsed(source: bytes) -> tuple[str, list[ast.Import | ast.ImportFrom]]:
    """A hash of what the source does, and its import statements."""
    tree, imports = ast.parse(source), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(node)
        elif isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
    return short_hash(ast.unparse(tree)), imports


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def _source_file(module: str) -> Path | None:
    """None for a module that has no Python source, or is optional and absent."""
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


@cache
def _imports(module: str, packages: frozenset[str]) -> tuple[str, ...]:
    def is_followed(name: str) -> bool:
        package = name.partition(".")[0]
        return package in packages or package == PROJECT or (not ours and not is_library(name))

    ours = module.partition(".")[0] == PROJECT
    found: list[str] = []
    for node in _parsed(_source(module))[1]:
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        else:
            package = module if _is_package(module) else module.rpartition(".")[0]
            origin = resolve_name("." * node.level + (node.module or ""), package)
            if is_followed(origin):
                found += [origin, *_defining_modules(origin, [alias.name for alias in node.names])]
    return tuple(filter(is_followed, found))


def _is_package(module: str) -> bool:
    """A folder without `__init__.py` is one too."""
    path = _source_file(module)
    return path is None or path.name == "__init__.py"


def _defining_modules(package: str, names: list[str]) -> Iterator[str]:
    """Where names taken from a package live; its own source may load them lazily."""
    if not _is_package(package):
        return
    for name in names:
        if _source_file(f"{package}.{name}"):
            yield f"{package}.{name}"
        else:
            with suppress(ImportError):
                value = getattr(import_module(package), name, None)
                yield getattr(value, "__module__", None) or package
