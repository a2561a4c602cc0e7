"""Deciding, from the source alone, whether a column holds numbers, categories or neither."""

import re
from collections.abc import Container, Sequence
from enum import StrEnum

import numpy as np
import pandas as pd

from viewshift.datasets.user import limits, notation
from viewshift.datasets.user.cells import distinct_keys, text_gap_keys
from viewshift.datasets.user.numeric import Fault, parse_columns
from viewshift.datasets.user.table import UserTable

_FEW_CATEGORIES = 10
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid|guid)|__index_level_\d+__)|.*[a-z](Id|ID)")
_TIME_NAME = re.compile(r"(?i)time|(.*[ _.-])?(date|datetime|timestamp)")
# As a spreadsheet's serial number this is 1954; Unix times and YYYYMMDD are larger still.
_EARLIEST_TIME = 20_000


class Kind(StrEnum):
    """A kind that is left out has the reason for its value."""

    NUMBER = "numbers"
    CATEGORY = "categories"
    EMPTY = "no values in the source"
    CONSTANT = "one value in the source"
    TIME = "dates or times"
    IDENTIFIER = "an identifier or row number"
    FREE_TEXT = "identifiers or free text: too many different values"
    UNNAMED = "no name in the header"


def kind_of(table: UserTable, name: str, gaps: Sequence[str] | None, asked_for: bool) -> Kind:
    """`asked_for` means that the user named the column, which overrules guesses at its purpose."""
    return kinds_of(table, [name], gaps, [name] if asked_for else [])[name]


def kinds_of(
    table: UserTable, names: list[str], gaps: Sequence[str] | None, asked_for: Container[str] = ()
) -> dict[str, Kind]:
    values, faults = parse_columns(table, names, gaps)
    n_filled = (~np.isnan(values) | (faults > 0)).sum(axis=1)
    is_numeric = (n_filled > 0) & (2 * (faults == Fault.WORD).sum(axis=1) <= n_filled)
    is_numeric &= table.frame.dtypes.to_numpy()[list(map(table.position, names))] != "category"
    counts_rows = np.isin(values[:, 0], (0, 1)) & (np.diff(values[:, :2000]) == 1).all(axis=1)
    kinds = {}
    for index, name in enumerate(names):
        if name.startswith("Unnamed: ") and name not in asked_for:
            kinds[name] = Kind.UNNAMED
        elif not is_numeric[index]:
            kinds[name] = _kind_of_text(table.column(name), gaps)
        elif name in asked_for:
            kinds[name] = Kind.NUMBER
        elif _ID_NAME.fullmatch(name) or (counts_rows[index] and len(table) >= 20):
            kinds[name] = Kind.IDENTIFIER
        else:
            is_time = _TIME_NAME.fullmatch(name) and not (values[index] < _EARLIEST_TIME).any()
            kinds[name] = Kind.TIME if is_time else Kind.NUMBER
    return kinds


def _kind_of_text(column: pd.Series, gaps: Sequence[str] | None) -> Kind:
    codes, spellings, keys = distinct_keys(column)
    gap_keys = text_gap_keys(gaps)
    counts = np.bincount(codes) * [key not in gap_keys for key in keys]
    n_distinct, n_values = len(set(keys) - gap_keys), int(counts.sum())
    if 2 * counts @ [bool(re.fullmatch(notation.TIME, text)) for text in spellings] > n_values:
        return Kind.TIME
    if n_distinct < 2:
        return Kind.CONSTANT if n_distinct else Kind.EMPTY
    most = min(limits.MAX_CATEGORIES, max(_FEW_CATEGORIES, n_values // 2))
    return Kind.FREE_TEXT if n_distinct > most or n_distinct == n_values > 4 else Kind.CATEGORY
