"""A user's project, and six ways to break its method without touching the method's class."""

import importlib
import runpy
import site
import sys

FILES = {
    "dependency": ("installed/their_library.py", "BROKEN = {}"),
    "json": ("settings.json", '{{"broken": {}}}'),
    "package": ("their_package/__init__.py", "BROKEN = {}"),
    "importlib": ("loaded_by_name.py", "BROKEN = {}"),
    "inner-import": ("imported_late.py", "BROKEN = {}"),
    "attribute": ("script.py", None),
}
EDITS = list(FILES)
MODULES = (
    "their_library",
    "their_package",
    "their_package.tools",
    "their_helper",
    "loaded_by_name",
    "imported_late",
)

HELPER = """
import their_package.tools

def broken():
    return their_package.BROKEN
"""
SCRIPT = """
import importlib, json, pathlib
import their_library, their_helper
from tests.benchmarks.toy import Toy

SETTINGS = str(pathlib.Path(__file__).with_name("settings.json"))

def helper():
    return helper.broken

helper.broken = {}

class Mine(Toy):
    version = 0

    def _predict(self, views, domain):
        import imported_late

        broken = (
            their_library.BROKEN + their_helper.broken() + imported_late.BROKEN + helper()
            + json.loads(pathlib.Path(SETTINGS).read_text())["broken"]
            + importlib.import_module("loaded_by_name").BROKEN
        )
        shift = self.version * (views.array[:, 0] > 0) + broken
        return (super()._predict(views, domain) + shift) % len(self.classes_)

if __name__ == "__main__":
    from viewshift.benchmarks import run

    run("digits-offline", Mine(), tasks="MNIST*", seeds=1, jobs=1)
    pathlib.Path("finished").touch()
"""


class Project:
    def __init__(self, folder):
        self.folder, self.installed = folder, folder / "installed"
        for name in ("installed", "their_package"):
            (folder / name).mkdir(parents=True)
        (folder / "their_package/tools.py").touch()
        (folder / "their_helper.py").write_text(HELPER)
        self.write(None)

    def write(self, edit):
        """Make this one edit, and undo any other."""
        for name, (path, text) in FILES.items():
            (self.folder / path).write_text((text or SCRIPT).format(int(name == edit)))

    def enter(self, monkeypatch):
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        monkeypatch.setattr(site, "getusersitepackages", lambda: str(self.installed))
        monkeypatch.setattr(sys, "path", [*sys.path, str(self.folder), str(self.installed)])

    def forget_imports(self):
        for name in MODULES:
            sys.modules.pop(name, None)
        importlib.invalidate_caches()

    def method(self, version=0):
        """The script's method, as a new process would have it."""
        self.forget_imports()
        cls = runpy.run_path(str(self.folder / "script.py"))["Mine"]
        cls.version = version
        return cls()
