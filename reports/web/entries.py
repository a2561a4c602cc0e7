"""What the page is made of below its first screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from viewshift.reports.claims.verdicts import Claim
from viewshift.reports.figures.pictures import Picture
from viewshift.reports.tables.model import Table


@dataclass(frozen=True)
class Entry:
    """One line of the contents, which opens in place."""

    anchor: str
    title: str
    aside: str = ""
    paragraphs: Sequence[str] = ()
    claims: Sequence[Claim] = ()
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    is_open: bool = False


@dataclass(frozen=True)
class Chapter:
    title: str
    entries: Sequence[Entry]
    introduction: str = ""

    @property
    def anchor(self) -> str:
        return slug(self.title)


def slug(words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")
