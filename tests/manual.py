"""Reading the README and the pages under docs/."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def code_blocks(page):
    """The language and the code of each."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", text_of(page), re.DOTALL | re.MULTILINE)


def tables(markdown):
    """Each as a list of rows, header first."""
    for block in re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE):
        header, _, *rows = block.splitlines()
        yield [[cell.strip() for cell in line.split("|")[1:-1]] for line in [header, *rows]]
