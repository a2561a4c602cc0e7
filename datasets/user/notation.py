"""How numbers and times are written."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from viewshift.datasets.user.cells import matches, may_hold
from viewshift.types import Floats

THOUSANDS_MARK = {".": ",", ",": "."}
"""By decimal mark. Spaces and apostrophes may stand between thousands with either."""
_SPACERS = " \u00a0\u202f\u2009'\u2019"
_SIGN = "[+−-]?"
_VOTERS = 5000


def number_pattern(decimal: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{THOUSANDS_MARK[decimal]}{_SPACERS}][0-9]{{3}})+"
    digits = f"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return f"{_SIGN}(?:{digits})(?:[eE][+-]?[0-9]+)?"


def ambiguous_pattern(marks: str) -> str:
    """Numbers such as 1.234, whose one mark may be decimal or stand between thousands."""
    return f"{_SIGN}[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}}"


NUMBER = f"{number_pattern('.')}|{number_pattern(',')}"
AMOUNT = f"{_SIGN}[$€£¥]? ?(?:{NUMBER}) ?[%$€£¥]?"
"""A number, perhaps with a sign of currency or per cent: surely not a category."""

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_DATE = (
    "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}"
    f"|[12][0-9]{{3}}-[01][0-9]|(?:[0-9]{{1,2}}[- ])?{_MONTH}[- ](?:[0-9]{{1,2}},? )?[0-9]{{2,4}}"
)
_CLOCK = "[0-9]{1,2}:[0-9]{2}[-+:.0-9 A-Za-z]*"
TIME = f"(?:{_DATE})(?:,?[T ]{_CLOCK})?|{_CLOCK}"


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text.strip()) is not None


def proven_decimal(columns: Iterable[Any]) -> str | None:
    """The decimal mark that most of the text proves, by numbers that allow no other."""
    lead = 0
    for text in columns:
        marked = text.filter(pc.match_substring_regex(text, "[.,]"))
        sample = marked[:: len(marked) // _VOTERS + 1]
        lead += int(matches(sample, number_pattern(".")).sum())
        lead -= int(matches(sample, number_pattern(",")).sum())
    return None if lead == 0 else "." if lead > 0 else ","


def to_floats(text: Any, decimal: str) -> Floats:
    """The values of text that matches `number_pattern(decimal)`."""
    # Searching is cheaper than replacing, and few files have any of these.
    for marks, plain in ((THOUSANDS_MARK[decimal] + _SPACERS, ""), ("−", "-")):
        if may_hold(text, marks):
            text = pc.replace_substring_regex(text, f"[{marks}]", plain)
    text = text if decimal == "." else pc.replace_substring(text, ",", ".")
    return np.asarray(pc.cast(text, "float64"))
