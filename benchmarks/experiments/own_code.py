"""The source files of a user's methods, and the commit that they are from."""

import ast
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from viewshift.benchmarks.experiments.places import import_root


@dataclass
class OwnCode:
    """Some modules and all that they import, as far as those are the user's own."""

    files: dict[str, Path] = field(default_factory=dict)
    """By their paths from the folder that they are imported from."""
    libraries: set[str] = field(default_factory=set)
    """The other packages that they import."""
    named: set[Path] = field(default_factory=set)
    """The files beside them that their code names, and so may read."""

    def add(self, module: str) -> None:
        if (root := import_root(module)) is None:
            self.libraries.add(module.partition(".")[0])
            return
        parts = module.split(".")
        for depth in range(1, len(parts) + 1):
            stem = "/".join(parts[:depth])
            for name in (f"{stem}/__init__.py", f"{stem}.py"):
                if name not in self.files and (root / name).is_file():
                    self.files[name] = root / name
                    self._follow(root / name, ".".join(name.split("/")[:-1]))

    def _follow(self, path: Path, package: str) -> None:
        for node in ast.walk(ast.parse(path.read_bytes())):
            for name in _imported(node):
                with suppress(ImportError):
                    self.add(resolve_name(name, package))
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                with suppress(OSError, ValueError):
                    if (named := path.parent / node.value).is_file() and named.suffix != ".py":
                        self.named.add(named)


def _imported(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names, level):
            origin = "." * level + (module or "")
            yield from (f"{origin}{'.' if module else ''}{alias.name}" for alias in names)
        case ast.Call(function, [ast.Constant(str(name)), *_]):
            if ast.unparse(function).endswith(("import_module", "__import__")):
                yield name


def git_state(folder: Path, ignored: Iterable[Path]) -> dict[str, Any] | None:
    """The commit of the repository around `folder`, and whether any file differs from it.

    What lies in the `ignored` folders does not count. None means that there is no commit.
    """

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode().strip()

    try:
        commit, top = git("rev-parse", "HEAD"), Path(git("rev-parse", "--show-toplevel")).resolve()
        inside = [path.resolve() for path in ignored if top in path.resolve().parents]
        left_out = (f":(top,exclude,literal){path.relative_to(top).as_posix()}" for path in inside)
        changes = git("status", "--porcelain", "--", ":/", *left_out)
    except (OSError, UnicodeError, subprocess.CalledProcessError):
        return None
    return {"commit": commit, "dirty": bool(changes)}
