"""Finding a user's code and data again, from a results folder that may have moved."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath

from viewshift.atomic import write_text
from viewshift.benchmarks.planning.provenance import PROJECT, is_library

CODE_FOLDERS_FILE = ".code.json"


def import_from(folder: Path) -> None:
    """Its modules come before those of the current folder, and after installed packages."""
    name, here = str(folder.absolute()), str(Path.cwd())
    if name not in sys.path:
        sys.path.insert(sys.path.index(here) if here in sys.path else len(sys.path), name)


def import_root(module: str) -> Path | None:
    """The folder that a user's own module is imported from. None for any other module."""
    package = module.partition(".")[0]
    if package in (PROJECT, "__main__", "") or is_library(package):
        return None
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            places = [*(spec.submodule_search_locations or ()), spec.origin]
            return Path(places[0]).absolute().parent if places[0] else None
    return None


def note_code_folders(modules: Iterable[str], out: Path) -> None:
    """A script's own folder is not where `verify` or `report --export` will be run."""
    earlier = _code_folders(out)
    folders = [str(root) for module in sorted(modules) if (root := import_root(module))]
    if (latest_first := list(dict.fromkeys([*folders, *earlier]))) != earlier:
        write_text(out / CODE_FOLDERS_FILE, json.dumps(latest_first))


def import_noted_code(out: Path) -> None:
    for folder in _code_folders(out):
        found = relocated(folder, out)
        import_from(found if found.is_dir() else out.absolute().parent)


def relocated(path: str, out: Path) -> Path:
    """The path itself if it exists, or else its longest ending that lies in or above `out`.

    A relative path starts from `out`, as those of an export do.
    """
    if (given := out.absolute() / path).exists() or not PureWindowsPath(path).root:
        return given
    parts = PureWindowsPath(path).parts[1:]
    bases = [out.absolute(), *out.absolute().parents, Path.cwd()]
    endings = (base.joinpath(*parts[start:]) for start in range(len(parts)) for base in bases)
    return next((ending for ending in endings if ending.exists()), given)


def _code_folders(out: Path) -> list[str]:
    try:
        return list(map(str, json.loads((out / CODE_FOLDERS_FILE).read_bytes())))
    except (OSError, ValueError, TypeError):
        return []
