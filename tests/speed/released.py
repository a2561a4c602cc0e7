"""The code of release 0.1.0, taken from git's history, as the reference of a benchmark.

It shares its package's name with today's code, so it only ever runs in another process.
"""

import io
import os
import subprocess
import sys
import tarfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tests.processes import ROOT

COMMIT = "f9a64c2"
# The rest of the environment stays behind, so that nothing in it can lead to today's code.
PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_", "VIEWSHIFT_", "HF_", "CUDA_")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    """Processor time, with starting Python and with the workers that it waited for."""


@dataclass(frozen=True)
class Code:
    """A version of viewshift that runs on one thread. With no `site`, it is today's."""

    site: Path | None = None

    def script(self, source, *arguments):
        """Run Python source. It may import `tests`, and finds `arguments` in `sys.argv[1:]`."""
        return self._python("-c", source, *arguments)

    def viewshift(self, *arguments):
        return self._python("-m", "viewshift.cli", *arguments)

    def _python(self, *arguments):
        command, started = [sys.executable, "-P", *map(str, arguments)], child_seconds()
        finished = subprocess.run(command, env=self._environment(), capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr
        return Finished(finished.stdout, child_seconds() - started)

    def _environment(self):
        kept = {k: v for k, v in os.environ.items() if not self.site or k.startswith(PASSED_ON)}
        path = os.pathsep.join(str(folder) for folder in (self.site, ROOT) if folder)
        return kept | ONE_THREAD | {"PYTHONPATH": path, "MLFLOW_DISABLE_TELEMETRY": "true"}


def child_seconds():
    """The processor time of the processes that have ended: a `clock` for `compare`."""
    times = os.times()
    return times.children_user + times.children_system


def lay_out(folder):
    """Install the release under `folder`, or return None where git cannot give it."""
    try:
        archive = subprocess.check_output(
            ["git", "archive", COMMIT], cwd=ROOT, stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    tree, site = folder / "tree", folder / "site"
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tree, filter="data")
    project = tomllib.loads((tree / "pyproject.toml").read_text())
    version = project["project"]["version"]
    metadata = site / f"viewshift-{version}.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: viewshift\nVersion: {version}\n")
    for package, source in project["tool"]["setuptools"]["package-dir"].items():
        (tree / source).rename(site.joinpath(*package.split(".")))
    release = Code(site)
    # Compiled now, as an installer would, so that no benchmark counts it.
    release._python("-m", "compileall", "-q", site)
    return release
