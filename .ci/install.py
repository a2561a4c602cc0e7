"""`pip install`, after installing the build of torch that is wanted.

PyPI has only a CUDA build of several GB for Linux, and only a CPU build for Windows. The other
builds come from PyTorch's own index, and each wheel is kept for every environment. VIEWSHIFT_TORCH
is "cpu" or "cuda"; if it is not set, a build that is installed stays, and a new one is "cpu".
VIEWSHIFT_TORCH_INDEX names a mirror of PyTorch's index.
"""

import os
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
TORCH = next(pin for pin in PINS if pin.startswith("torch=="))
PIP = [sys.executable, "-I", "-m", "pip"]
# The builds that PyPI lacks, by the label that ends their version, as in 2.13.0+cpu.
LABELS = {("linux", "cpu"): "cpu", ("win32", "cuda"): "cu130"}


def installed_torch() -> tuple[str, str]:
    """Its version and its build, or two empty strings."""
    try:
        version, _, label = metadata.version("torch").partition("+")
    except metadata.PackageNotFoundError:
        return "", ""
    has_cuda = label.startswith("cu") or (not label and sys.platform == "linux")
    return version, "cuda" if has_cuda else "cpu"


def fetch_torch(version: str, label: str, wheels: Path) -> Path | None:
    """A wheel of that build. No version means the newest, which only the index knows."""
    index = os.environ.get("VIEWSHIFT_TORCH_INDEX", f"https://download.pytorch.org/whl/{label}")
    remote = ["--index-url", index, "--retries", "1", "--timeout", "15"]
    requirement = f"torch=={version}+{label}" if version else "torch"
    wheels.mkdir(parents=True, exist_ok=True)
    for place in [["--no-index", "--find-links", str(wheels)], remote] if version else [remote]:
        with tempfile.TemporaryDirectory(dir=wheels) as folder:
            download = [*PIP, "download", "--no-deps", requirement, "--dest", folder, *place]
            subprocess.run(download, capture_output=True)
            for wheel in Path(folder).glob(f"torch-*+{label}-*.whl"):
                return wheel.replace(wheels / wheel.name)
    return None


def install_torch(is_pinned: bool, wheels: Path) -> int:
    installed_version, installed_build = installed_torch()
    build = os.environ.get("VIEWSHIFT_TORCH") or installed_build or "cpu"
    if build not in ("cpu", "cuda") or (build, sys.platform) == ("cuda", "darwin"):
        sys.exit(f"There is no {build!r} build of torch here. VIEWSHIFT_TORCH is cpu or cuda.")
    version = TORCH.removeprefix("torch==") if is_pinned else installed_version
    if (version, build) == (installed_version, installed_build):
        return 0
    # With three signs, an installed 2.13.0+cpu does not pass for 2.13.0.
    requirement = f"torch==={version}" if version else "torch"
    if label := LABELS.get((sys.platform, build)):
        if wheel := fetch_torch(version, label, wheels):
            requirement = str(wheel)
        elif os.environ.get("VIEWSHIFT_TORCH"):
            sys.exit(f"No {build} build of torch was found. Set VIEWSHIFT_TORCH_INDEX to a mirror.")
        else:
            print("No CPU build of torch was found, so pip takes PyPI's.", file=sys.stderr)
    constraints = ["-c", str(ROOT / "constraints.txt")] if is_pinned else []
    return subprocess.run([*PIP, "install", *constraints, requirement]).returncode


def install(arguments: list[str], wheels: Path = ROOT / ".tox" / "wheels") -> int:
    is_pinned = any(word == TORCH or word.endswith("constraints.txt") for word in arguments)
    failure = install_torch(is_pinned, wheels)
    return failure or subprocess.run([*PIP, "install", *arguments]).returncode


if __name__ == "__main__":
    sys.exit(install(sys.argv[1:]))
