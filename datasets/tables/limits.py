"""How large a user's file may be, checked before the work that its size would cost."""

from viewshift.errors import InputError

MAX_BYTES = 1_000_000_000
"""After decompression."""
MAX_WORKBOOK_BYTES = 400_000_000
"""After decompression. Workbooks are far slower to read than text."""
MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 100_000_000
"""Rows times columns, in the file and again once categories are spread over columns."""
MAX_CLASSES = 1_000
MAX_CATEGORIES = 1_000


def check_bytes(origin: str, size: int, limit: int | None = None) -> None:
    limit = limit or MAX_BYTES
    if size > limit:
        raise InputError(
            f"{origin} is over the limit of {limit / 1e6:,.0f} MB uncompressed; "
            "split it, or use a sample of its rows."
        )


def check_shape(origin: str, n_rows: int, n_columns: int, n_cells: int = 0) -> None:
    sizes = (
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (max(n_cells, n_rows * n_columns), MAX_CELLS, "cells"),
    )
    for size, limit, unit in sizes:
        if size > limit:
            raise InputError(
                f"{origin} is over the limit of {limit:,} {unit}; "
                "split it, or use a sample of its rows or columns."
            )
