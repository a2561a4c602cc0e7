"""Reading the README and the pages under docs/, and running their examples.

Every `sh` and `python` block is run, unless a comment on the line above it says otherwise:

    <!-- not run: the reason -->
    <!-- file: NAME -->           the block, in any language, is saved under that name
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.processes import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


class Block(NamedTuple):
    language: str
    code: str
    why_not_run: str | None
    file: str | None


def text_of(page):
    return page.read_text(encoding="utf-8")


def section(page, heading):
    """The text from this heading to the next."""
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", text_of(page), re.S | re.M)[1]


def blocks(page):
    """Its fenced blocks, those inside lists too."""
    tokens = MarkdownIt().parse(text_of(page))
    for position, token in enumerate(tokens):
        if token.type == "fence":
            above = tokens[position - 1].content if position else ""
            marks = dict(re.findall(r"<!-- (not run|file): (.+?) -->", above))
            yield Block(token.info, token.content, marks.get("not run"), marks.get("file"))


def code_blocks(page):
    """The language and the code of each."""
    return [(block.language, block.code) for block in blocks(page)]


def run_page(page, **names):
    """Run a page's blocks in order in the current folder. `page` is a path from docs/.

    Returns what its commands printed, and the names that its Python made.
    """
    printed = ""
    for block in blocks(DOCS / page):
        if block.file:
            Path(block.file).write_text(block.code, encoding="utf-8")
        elif block.language == "python" and not block.why_not_run:
            exec(block.code, names)
        elif block.language == "sh" and not block.why_not_run:
            printed += shell(block.code)
    return printed, names


def tables(markdown):
    """Each as a list of rows, header first."""
    for block in re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE):
        header, _, *rows = block.splitlines()
        yield [[cell.strip() for cell in line.split("|")[1:-1]] for line in [header, *rows]]


def shell(code):
    """What the commands print, with this environment's `viewshift`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path}
    finished = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, env=env)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout
