"""Typed tables as CSV files, in which no text can be taken for a spreadsheet's formula."""

import gzip
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from viewshift.atomic import atomic_write
from viewshift.errors import InputError

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_START = r"^(?=['=+\-@\t\r])"

Columns = Mapping[str, type]


def empty_table(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns)).astype(columns)


def write_table(path: Path, table: pd.DataFrame, columns: Columns) -> None:
    guarded = {
        name: table[name].astype(str).str.replace(FORMULA_START, "'", regex=True)
        for name, kind in columns.items()
        if kind is str
    }
    text = table.assign(**guarded)[list(columns)].to_csv(index=False, lineterminator="\n")
    with atomic_write(path) as file:
        # With no time stamp, the same table gives the same bytes.
        file.write(gzip.compress(text.encode(), mtime=0) if path.suffix == ".gz" else text.encode())


def read_table(path: Path, columns: Columns, optional: Collection[str] = ()) -> pd.DataFrame:
    """An `optional` column holds text, which is empty if the file lacks the column."""
    kinds = {name: str if kind is float else kind for name, kind in columns.items()}
    try:
        table = pd.read_csv(path, usecols=columns.__contains__, dtype=kinds, keep_default_na=False)
        for name in (name for name in table if columns[name] is float):
            # Some versions of pandas miss the last bit, which can break a tie the other way.
            table[name] = pd.Series([float(text or "nan") for text in table[name]], dtype=float)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is not a viewshift results table: {error}") from None
    table = table.assign(**{name: "" for name in optional if name not in table})
    if lacking := [name for name in columns if name not in table]:
        raise InputError(f"{path} is not a viewshift results table: it lacks {', '.join(lacking)}.")
    text = [name for name, kind in columns.items() if kind is str]
    return table.assign(**{name: table[name].astype(str).str.removeprefix("'") for name in text})
