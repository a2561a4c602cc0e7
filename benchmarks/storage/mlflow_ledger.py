"""Notes of what MLflow holds, which has no unique keys and is slow to import and to search.

They can always be thrown away, and are whenever something else may have changed MLflow.
"""

import shutil
from pathlib import Path
from typing import NamedTuple

from viewshift.atomic import write_text
from viewshift.benchmarks.storage.mlflow_runs import LAYOUT_VERSION
from viewshift.hashing import short_hash


class Entry(NamedTuple):
    run_id: str
    stamp: str
    """What the run's contents were made from."""
    parent: str = "-"
    artifacts: str = "whole"


GONE = Entry("-", "-")


class Ledger:
    """One suite's runs, by a cell's key or a summary's identity. Use it under the folder's lock."""

    def __init__(self, folder: Path, suite: str) -> None:
        self._path = _notes(folder) / short_hash(suite)
        self._digest = self._path.with_suffix(".digest")

    def read(self) -> dict[str, Entry] | None:
        if not self._path.exists():
            return None
        lines = [line.split() for line in self._path.read_text().splitlines()]
        if any(len(line) != 1 + len(GONE) for line in lines):
            return None
        entries = {name: Entry(*rest) for name, *rest in lines}
        return {name: entry for name, entry in entries.items() if entry != GONE}

    def write(self, entries: dict[str, Entry]) -> None:
        write_text(self._path, "".join(_line(name, entry) for name, entry in entries.items()))

    def note(self, name: str, entry: Entry) -> None:
        self._digest.unlink(missing_ok=True)
        with self._path.open("a") as file:
            file.write(_line(name, entry))

    def is_settled(self, digest: str) -> bool:
        """Whether MLflow was last made to hold exactly what has this digest."""
        return self._digest.exists() and self._digest.read_text() == digest

    def settle(self, digest: str) -> None:
        write_text(self._digest, digest)


def are_notes_for(folder: Path, state: str) -> bool:
    """Whether MLflow was in this state when the notes were last complete."""
    path = _notes(folder) / "state"
    return path.exists() and path.read_text() == short_hash(state)


def vouch_for_notes(folder: Path, state: str) -> None:
    write_text(_notes(folder) / "state", short_hash(state))


def stop_vouching(folder: Path) -> None:
    """Notes run ahead of a transaction, which a killed process never commits."""
    (_notes(folder) / "state").unlink(missing_ok=True)


def discard_notes(folder: Path) -> None:
    if _notes(folder).exists():
        shutil.rmtree(_notes(folder))
    _notes(folder).mkdir(parents=True)


def _notes(folder: Path) -> Path:
    return folder / "synced" / f"layout-{LAYOUT_VERSION}"


def _line(name: str, entry: Entry) -> str:
    return " ".join([name, *entry]) + "\n"
