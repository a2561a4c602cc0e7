"""The packages that an export needs, pinned, with a wheel of each that no index has."""

import base64
import csv
import hashlib
import io
import platform
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import metadata
from importlib.resources import files as package_files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from viewshift.benchmarks.planning.provenance import PARTS, PROJECT

_PURE_WHEEL = "Wheel-Version: 1.0\nGenerator: viewshift\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
# The others are pip's notes on one installation, and hold its paths.
_KEPT_METADATA = re.compile(r"\.dist-info/(METADATA|WHEEL|entry_points\.txt|licenses/.*)$")


def requirement_files(packages: Iterable[str]) -> dict[str, str | bytes]:
    """By name: requirements.txt, constraints.txt and the wheels, for viewshift and these."""
    providers = metadata.packages_distributions()
    ours = _with_dependencies([PROJECT])
    wanted = {canonicalize_name(n) for package in packages for n in providers.get(package, ())}
    found = _with_dependencies([PROJECT, *wanted])
    wheels = dict([_own_wheel()])
    for name in sorted(found.keys() - ours):
        # Whatever came from a folder, a file or a URL may be another package on an index.
        if found[name].read_text("direct_url.json"):
            wheels.update([_repacked(found.pop(name))])
    del found[PROJECT]
    direct = wanted | {canonicalize_name(r.name) for r in _needs(ours[PROJECT], frozenset())}
    python = platform.python_version()
    lines = [
        f"# In this folder, with Python {python}: pip install -r requirements.txt",
        "-c constraints.txt",
        *(f"./{name}" for name in wheels),
        *(_pin(found[name]) for name in sorted(direct & found.keys())),
    ]
    pins = [
        "# The versions of all that they need. A system that needs fewer installs fewer.",
        *(_pin(found[name]) for name in sorted(found)),
    ]
    texts = {"requirements.txt": lines, "constraints.txt": pins}
    return {name: "\n".join(text) + "\n" for name, text in texts.items()} | wheels


def _pin(distribution: metadata.Distribution) -> str:
    """A build such as 2.6.0+cpu is on no common index, and its plain version matches it."""
    version = Version(distribution.version)
    build = f"  # the build was {version}" if version.local else ""
    return f"{distribution.name}=={version.public}{build}"


def _needs(distribution: metadata.Distribution, extras: frozenset[str]) -> list[Requirement]:
    return [
        needed
        for needed in map(Requirement, distribution.requires or ())
        if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *extras))
    ]


def _with_dependencies(names: Iterable[str]) -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    waiting = {(str(canonicalize_name(name)), frozenset[str]()) for name in names}
    seen = set()
    while waiting:
        seen.add(asked := waiting.pop())
        with suppress(metadata.PackageNotFoundError):
            found[asked[0]] = metadata.distribution(asked[0])
            needs = _needs(found[asked[0]], asked[1])
            waiting |= {(canonicalize_name(r.name), frozenset(r.extras)) for r in needs} - seen
    return found


def _own_wheel() -> tuple[str, bytes]:
    """Made of the files that are running, so it is true of an editable installation too."""
    contents = {}
    for package in (PROJECT, *(f"{PROJECT}.{part}" for part in PARTS)):
        folder = Path(str(package_files(package)))
        for path in folder.rglob("*"):
            inner = path.relative_to(folder)
            if path.is_file() and not any(p.startswith((".", "__pycache__")) for p in inner.parts):
                contents[f"{package.replace('.', '/')}/{inner.as_posix()}"] = path.read_bytes()
    distribution = metadata.distribution(PROJECT)
    info = f"{PROJECT}-{distribution.version}.dist-info"
    texts = {
        "METADATA": distribution.read_text("METADATA") or distribution.read_text("PKG-INFO"),
        "WHEEL": _PURE_WHEEL,
        "entry_points.txt": distribution.read_text("entry_points.txt"),
        "licenses/LICENSE": distribution.read_text("licenses/LICENSE"),
    }
    return _wheel(contents | {f"{info}/{n}": text.encode() for n, text in texts.items() if text})


def _repacked(distribution: metadata.Distribution) -> tuple[str, bytes]:
    return _wheel(
        {
            str(file): file.read_binary()
            for file in distribution.files or ()
            if not {"..", "__pycache__"} & set(file.parts) and file.suffix != ".pth"
            if ".dist-info/" not in str(file) or _KEPT_METADATA.search(str(file))
        }
    )


def _wheel(contents: Mapping[str, bytes]) -> tuple[str, bytes]:
    """Its file's name and bytes. The same contents give the same bytes."""
    info = next(name for name in contents if name.endswith(".dist-info/WHEEL")).partition("/")[0]
    tag = re.findall(r"^Tag: (\S+)", contents[f"{info}/WHEEL"].decode(), re.MULTILINE)[-1]
    rows = csv.writer(record := io.StringIO())
    for name, content in sorted(contents.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([f"{info}/RECORD", "", ""])
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in [
            *sorted(contents.items()),
            (f"{info}/RECORD", record.getvalue().encode()),
        ]:
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return f"{info.removesuffix('.dist-info')}-{tag}.whl", packed.getvalue()
