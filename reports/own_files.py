"""Telling viewshift's files from a user's, so that it replaces or deletes only what it wrote.

A results table is known by its header. Every other file is listed, with its checksum, in a hidden
file of its folder, so one that has been edited since counts as the user's.
"""

import gzip
import hashlib
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from viewshift.atomic import atomic_write, write_text
from viewshift.errors import InputError
from viewshift.wording import listed

LIST_FILE = ".viewshift-files.json"
REPORT_FILES = ("tables.md", "tables.tex", "claims.md", "report.html")
_REPORT_FIGURES = (
    "overview",
    "numbers-overview",
    "headline*",
    "critical-difference*",
    "dlrc-figure-?",
)

_CELLS_HEADER = r"suite,task,method,seed,status,.*,format\b"
_HEADERS = {
    "results.csv": _CELLS_HEADER,
    "results.csv.gz": _CELLS_HEADER,
    "published.csv.xz": _CELLS_HEADER,
    "details.csv.gz": "key,outcomes,",
    "draws.csv.gz": "draw,units",
    "left_out.csv": "suite,study,protocol,release,",
    "intervals.csv.gz": "comparison,stderr,",
}
TABLE_FILES = tuple(_HEADERS)
_OPENERS: dict[str, Callable[[Path, str], Any]] = {".gz": gzip.open, ".xz": lzma.open}
# Versions 0.1.0 and 0.2.0 kept no list, so their files are known by how they start.
_EARLIER_PAGE = r"(?is)<!DOCTYPE html>.*<title>viewshift"
_EARLIER_TEXTS = {
    "tables.md": r"#+ .*\n\n\|",
    "tables.tex": r"(?s)\\documentclass.*\\newsavebox\{\\tablebox\}",
    "claims.md": "# The papers' claims|These results are of your own data",
}
_EARLIER_FIGURES = {
    "figures/*.svg": r'<svg xmlns=.*><rect width="100%" height="100%" fill="#fff"/>',
    "figures/*.*.svg": r"(?s)<\?xml.*Matplotlib",
}


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse if one of these files exists, and is not as viewshift wrote it."""
    written = _written(folder)
    if foreign := [name for name in names if not _is_replaceable(folder, name, written)]:
        raise InputError(
            f"viewshift would replace {listed((str(folder / name) for name in foreign), 5)}, "
            "which it did not write, or which was edited since. Move what you want to keep, or "
            "choose another folder. Nothing was changed."
        )


def check_report_replaceable(folder: Path, studies: Iterable[str]) -> None:
    """The same for every file that a report may have, before its results are known."""
    patterns = (f"figures/{name}.svg" for name in (*_REPORT_FIGURES, *studies))
    figures = [f"figures/{path.name}" for pattern in patterns for path in folder.glob(pattern)]
    check_replaceable(folder, [*REPORT_FILES, *figures])


def write_files(folder: Path, contents: Mapping[str, str | bytes | Path]) -> list[Path]:
    """Write all the files, or none if one would replace a user's. A path is a file to copy."""
    check_replaceable(folder, contents)
    written = _written(folder)
    try:
        for name, given in contents.items():
            content = as_bytes(given)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / name) as file:
                file.write(content)
            written[name] = _checksum(content)
    finally:
        if contents and folder.is_dir():
            write_text(folder / LIST_FILE, json.dumps(written, indent=1, sort_keys=True) + "\n")
    return [folder / name for name in contents]


def remove_written(folder: Path, names: Iterable[str]) -> None:
    """Delete those of these files that are as viewshift wrote them."""
    written = _written(folder)
    for name in written.keys() & names:
        if _is_replaceable(folder, name, written):
            (folder / name).unlink(missing_ok=True)


def as_bytes(content: str | bytes | Path) -> bytes:
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def _is_replaceable(folder: Path, name: str, written: Mapping[str, str]) -> bool:
    path = folder / name
    if not path.exists():
        return True
    if name in _HEADERS:
        return _starts_with(path, _HEADERS[name])
    return name in written and path.is_file() and written[name] == _checksum(path.read_bytes())


def _written(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / LIST_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return _written_by_earlier_versions(folder)


def _written_by_earlier_versions(folder: Path) -> dict[str, str]:
    openings = {}
    if _starts_with(folder / "report.html", _EARLIER_PAGE):
        openings = {"report.html": _EARLIER_PAGE, **_EARLIER_TEXTS}
    if openings or _starts_with(folder / "results.csv", _CELLS_HEADER):
        openings |= _EARLIER_FIGURES
    return {
        path.relative_to(folder).as_posix(): _checksum(path.read_bytes())
        for pattern, opening in openings.items()
        for path in folder.glob(pattern)
        if _starts_with(path, opening)
    }


def _starts_with(path: Path, pattern: str) -> bool:
    try:
        with _OPENERS.get(path.suffix, open)(path, "rb") as file:
            start = file.read(4000).decode("utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return False
    except (gzip.BadGzipFile, EOFError, lzma.LZMAError, zlib.error):
        return False
    return re.match(pattern, start.replace("\r\n", "\n")) is not None


def _checksum(content: bytes) -> str:
    """Line ends do not count, since git changes them on Windows."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
