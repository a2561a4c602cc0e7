"""Checking a folder before any work, so that a run or an export loses nothing that it holds."""

from pathlib import Path

from viewshift.benchmarks.storage.store import Store
from viewshift.errors import InputError
from viewshift.reports.own_files import REPORT_FILES, TABLE_FILES, check_replaceable
from viewshift.reports.results import CELLS_FILE, COMPACT_FILE, PUBLISHED_FILE, read_table


def check_results_folder(folder: Path) -> None:
    """A run makes the folder's table anew from its records, so those must be where it came from."""
    check_replaceable(folder, TABLE_FILES)
    for name in (CELLS_FILE, COMPACT_FILE, PUBLISHED_FILE):
        if not (folder / name).exists():
            continue
        keys = set(read_table(folder / name, {"key": str})["key"])
        lacking = keys - {path.stem for path in folder.glob("cells/*.json")}
        # Deleting some records is how a user has them computed again.
        if lacking and (lacking == keys or name != CELLS_FILE):
            raise InputError(
                f"{folder / name} holds {len(lacking):,} results with no record in "
                f"{folder / 'cells'}, as an export does, and they would be lost. Give another "
                f"--out; add --baselines {folder} to compare with them."
            )


def check_export_folder(folder: Path, source: Path) -> None:
    check_replaceable(folder, (*TABLE_FILES, *REPORT_FILES))
    if Store(folder).exists() and not (source.exists() and folder.samefile(source)):
        raise InputError(f"{folder} holds the results of other runs. Export to another folder.")
