"""Finding a benchmark file on this machine or downloading it, and verifying its checksum."""

import csv
import hashlib
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from platformdirs import user_cache_path

from viewshift.atomic import atomic_write
from viewshift.errors import DataUnavailableError
from viewshift.progress import step


def cache_folder() -> Path:
    return _folder_from("VIEWSHIFT_CACHE") or user_cache_path("viewshift")


def download_folder() -> Path:
    return cache_folder() / "data"


def data_folders() -> list[Path]:
    """In the order searched. Only the last is ever written to."""
    given = _folder_from("VIEWSHIFT_DATA")
    return [given, download_folder()] if given else [download_folder()]


def find_local(*names: str) -> Path | None:
    """The first of these files that is on this machine, unverified."""
    paths = (folder / name for folder in data_folders() for name in names)
    return next((path for path in paths if path.is_file()), None)


def offline() -> bool:
    return os.environ.get("VIEWSHIFT_OFFLINE", "").lower() not in ("", "0", "false", "no")


def _folder_from(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser() if value else None


TIMEOUT_SECONDS = 60
RETRY_WAITS = (0, 2, 4, 8, 16)
"""The seconds before each further attempt, unless the server asks for another wait."""


class DownloadError(DataUnavailableError):
    """A download was tried and failed, unlike a file that is absent where none is allowed."""


@dataclass(frozen=True)
class RemoteFile:
    file: str
    """Its path inside a data folder."""
    url: str
    sha256: str = ""
    git_blob_sha1: str = ""
    """Used where no SHA-256 is known."""
    member: str = ""
    """If `url` is a ZIP archive: the file's path in it, below the archive's one top folder."""

    def matches(self, path: Path) -> bool:
        if self.sha256:
            return file_sha256(path) == self.sha256
        header = f"blob {path.stat().st_size}\0".encode()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha1(header, usedforsecurity=False))
        return digest.hexdigest() == self.git_blob_sha1


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def packaged_table(name: str) -> list[dict[str, str]]:
    text = files("viewshift.datasets").joinpath(name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


@cache
def listed_files() -> dict[str, RemoteFile]:
    return {row["file"]: RemoteFile(**row) for row in packaged_table("sources.csv")}


@cache
def checksums_digest() -> str:
    """Changes when any listed file or photograph does."""
    names = ("sources.csv", "corel_index.csv", "office31_index.csv")
    return hashlib.sha256(repr([packaged_table(name) for name in names]).encode()).hexdigest()


def fetch_listed(name: str) -> Path:
    """The verified file that sources.csv lists under this name."""
    return fetch_all([listed_files()[name]])[0]


def fetch_all(remotes: Sequence[RemoteFile]) -> list[Path]:
    """For each file, the first sound copy in the data folders, or else a verified download.

    Files that share an archive are downloaded in one request.
    """
    paths: list[Path] = []
    faults_by_url: dict[str, dict[RemoteFile, str]] = defaultdict(dict)
    for remote in remotes:
        path, fault = _find(remote)
        paths.append(path)
        if fault:
            faults_by_url[remote.url][remote] = fault
    for faults in faults_by_url.values():
        _download(faults)
    return paths


def _find(remote: RemoteFile) -> tuple[Path, str]:
    """A sound copy and "", or else where a download would go and what is wrong with the file."""
    fault = "is missing"
    for folder in data_folders():
        path = folder / remote.file
        try:
            if remote.matches(path):
                return path, ""
            fault = f"is damaged (the checksum of {path} is wrong)"
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            fault = f"cannot be read at {path} ({error.strerror})"
    return download_folder() / remote.file, fault


def _download(faults: dict[RemoteFile, str]) -> None:
    """Save these files, which have one URL. Other processes see none or a whole, verified one."""
    remote = next(iter(faults))
    if offline():
        fault = f"{faults[remote]}, and VIEWSHIFT_OFFLINE forbids downloads"
        raise DataUnavailableError(_advice(remote, fault))
    others = f", and {len(faults) - 1:,} more in one archive" if len(faults) > 1 else ""
    print(f"Downloading {remote.file}, which {faults[remote]}{others}", file=sys.stderr)
    try:
        if not remote.member:
            with _verified_write(remote) as file:
                _receive(remote.url, file)
            return
        download_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=download_folder()) as packed:
            _receive(remote.url, packed)
            with ZipFile(packed) as archive, step("Unpacking", len(faults)) as work:
                names = {name.partition("/")[2]: name for name in archive.namelist()}
                for remote in work.counting(faults):
                    if remote.member not in names:
                        raise OSError("the archive lacks it")
                    with _verified_write(remote) as file:
                        file.write(archive.read(names[remote.member]))
    except (OSError, BadZipFile, ZlibError) as error:
        fault = f"{faults[remote]}, and its download failed ({_cause(error)})"
        raise DownloadError(_advice(remote, fault)) from None


@contextmanager
def _verified_write(remote: RemoteFile) -> Iterator[IO[bytes]]:
    path = download_folder() / remote.file
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        yield file
        file.flush()
        if not remote.matches(Path(file.name)):
            raise OSError("what arrived has the wrong checksum")


def _receive(url: str, file: IO[bytes]) -> None:
    """Write the URL's contents, trying again after a busy server or a broken connection.

    It waits in the calling thread, so Ctrl-C stops it at once.
    """
    import requests  # Slow to import, and most runs download nothing.

    for usual_wait in (*RETRY_WAITS, None):
        file.seek(0)
        file.truncate()
        try:
            with (
                step("Downloading") as work,
                requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response,
            ):
                response.raise_for_status()
                for block in response.iter_content(2**16):
                    file.write(block)
                    work.description = f"Downloading, {file.tell() / 1e6:,.0f} MB so far"
                return
        except requests.RequestException as error:
            answer = error.response
            is_final = answer is not None and answer.status_code < 500 and answer.status_code != 429
            if is_final or usual_wait is None:
                raise
            if wait := _requested_wait(answer) or usual_wait:
                print(f"Waiting {wait:,.0f} s to try again: {_cause(error)}", file=sys.stderr)
                time.sleep(wait)


def _requested_wait(response: Any) -> float:
    """The seconds that a response's Retry-After header asks for, or 0."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    with suppress(InvalidHeader):
        if response is not None:
            return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return 0


def _cause(error: Exception) -> str:
    """A few words, since the HTTP library's own messages nest several exceptions."""
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "it was cut off"
    if isinstance(error, exceptions.RequestException):
        return f"the server could not be reached: {type(error).__name__}"
    if not isinstance(error, OSError):
        return "what arrived is no sound ZIP archive"
    return f"{error.strerror}: {error.filename}" if error.strerror else str(error.args[0])


def _advice(remote: RemoteFile, fault: str) -> str:
    places = " or ".join(str(folder / remote.file) for folder in data_folders())
    origin = f"{remote.member} in {remote.url}" if remote.member else remote.url
    return f"The data file {remote.file} {fault}. Get it from {origin} and save it as {places}"
