"""Where benchmark files are looked for, and whether they may be downloaded."""

import os
from pathlib import Path

from platformdirs import user_cache_path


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
