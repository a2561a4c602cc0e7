"""What an export says of itself in export.json, and the records that it carries."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from viewshift.benchmarks.storage.record import Record
from viewshift.errors import InputError
from viewshift.reports.results import pack, unpack
from viewshift.wording import listed

MANIFEST_FILE, RECORDS_FILE = "export.json", "records.jsonl.gz"
FORMAT_VERSION = 1
MOST_LINES = 100_000


def checksum(content: bytes, by_line: bool = False) -> dict[str, str]:
    """With `by_line`, a text also gets two bytes for each line, to find where it was changed."""
    found = {"sha256": hashlib.sha256(content).hexdigest()}
    if b"\r\n" in content:
        found["sha256_with_lf"] = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    if by_line and b"\0" not in content and content.count(b"\n") < MOST_LINES:
        found["lines"] = pack(np.array(_line_hashes(content)))
    return found


def manifest_text(facts: Mapping[str, Any], files: Mapping[str, Mapping[str, str]]) -> str:
    return json.dumps({"format": FORMAT_VERSION, **facts, "files": files}, indent=1) + "\n"


def renewed_text(folder: Path, checksums: Mapping[str, Mapping[str, str]]) -> str:
    """The folder's manifest, with new checksums for some files."""
    facts = json.loads((folder / MANIFEST_FILE).read_bytes())
    return manifest_text(facts, {**facts["files"], **checksums})


def listed_files(folder: Path) -> dict[str, dict[str, str]]:
    """The checksums by path. There are none if the folder is no export, or an earlier version's."""
    try:
        manifest = json.loads((folder / MANIFEST_FILE).read_bytes())
        is_later, files = manifest["format"] > FORMAT_VERSION, dict(manifest["files"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST_FILE} is damaged.") from None
    if is_later:
        raise InputError(f"{folder} comes from a later viewshift; upgrade.")
    if outside := [n for n in files if not (folder / n).resolve().is_relative_to(folder.resolve())]:
        raise InputError(f"{folder / MANIFEST_FILE} names {outside[0]}, which is outside it.")
    return files


def changed_files(folder: Path, files: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    """A sentence on each. Line ends do not count, since git changes them on Windows."""
    for name, stored in files.items():
        if not (folder / name).is_file():
            yield f"{name} is missing."
            continue
        content = (folder / name).read_bytes()
        if set(checksum(content).values()).isdisjoint(stored.values()):
            before = unpack(stored["lines"]).tolist() if "lines" in stored else None
            pairs = enumerate(zip_longest(before, _line_hashes(content)), 1) if before else ()
            lines = listed((str(number) for number, (a, b) in pairs if a != b), 5)
            yield f"{name} has changed since the export{f', at line {lines}' if lines else ''}."


def records_bytes(records: Iterable[Record]) -> bytes:
    return gzip.compress("".join(f"{record.to_json()}\n" for record in records).encode(), mtime=0)


def exported_records(folder: Path) -> list[Record]:
    try:
        lines = gzip.decompress((folder / RECORDS_FILE).read_bytes()).splitlines()
        return [Record.from_json(line) for line in lines]
    except InputError:
        raise
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise InputError(f"{folder / RECORDS_FILE} is damaged.") from None


def _line_hashes(content: bytes) -> list[int]:
    return [zlib.crc32(line) & 0xFFFF for line in content.splitlines()]
