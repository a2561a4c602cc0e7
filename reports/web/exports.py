"""A table's cells in each format that the page exports, already escaped.

The page's script only picks, orders and joins them, so the rules for escaping stay in one place.
"""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any

from viewshift.reports.tables import formats, latex
from viewshift.reports.tables.model import Table
from viewshift.reports.tables.numbers import plain_columns
from viewshift.reports.web.entries import slug

_LONGEST_NAME = 80


def packed_exports(tables: Sequence[Table]) -> str:
    """Base64 of gzipped JSON, since three more copies of each table would treble the page."""
    text = json.dumps([_exports(table) for table in tables], separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def _exports(table: Table) -> dict[str, Any]:
    header = formats.flat_header(table)
    lines = [header, *table.rows]
    fields = [map(formats.csv_fields, column) for column in plain_columns(table, header)]
    notes = formats.markdown_notes(table)
    before, after = latex.around_float(table)
    return {
        "name": slug(table.title)[:_LONGEST_NAME] or "table",
        "alignment": [side[0] for side in table.alignment],
        "csv": {"cells": list(zip(*fields, strict=True))},
        "md": {
            "before": f"{formats.escape_markdown(table.title)}\n\n",
            "cells": [[formats.markdown_cell(text) for text in line] for line in lines],
            "after": f"\n{notes}" if notes else "",
        },
        "tex": {
            "before": before,
            "cells": [[latex.latex_cell(text) for text in line] for line in lines],
            "after": after,
        },
    }
