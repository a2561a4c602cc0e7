"""Reading the README and the pages under docs/, and running their examples.

Every `sh` and `python` block is run, unless a comment on the line above it says otherwise:

    <!-- not run: the reason -->
    <!-- file: NAME -->           the block, in any language, is saved under that name
    <!-- output -->               the block must be the standard output of the example before it
    <!-- output: PATTERN -->      the same, for the lines of either stream that match

A page with `<!-- starts from: PAGE -->` runs after the first block of that page, its neighbour.
`python -m tests.refresh_examples` writes the outputs into the pages.
"""

import os
import re
import subprocess
import sys
import tarfile
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, StringIO
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

from tests.processes import ROOT
from tests.shown_output import assert_as_shown, excerpt

RELEASE = "f089508"
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


class Block(NamedTuple):
    language: str
    code: str
    why_not_run: str | None
    file: str | None
    output: str | None
    """The pattern of an output block, which is empty if it shows every line."""
    lines: slice
    """Where the code stands in the page."""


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
            marks = dict(re.findall(r"<!-- (not run|file|output)(?:: (.+?))? -->", above))
            lines = slice(token.map[0] + 1, token.map[1] - 1)
            marked = map(marks.get, ("not run", "file", "output"))
            yield Block(token.info, token.content, *marked, lines)


def code_blocks(page):
    """The language and the code of each."""
    return [(block.language, block.code) for block in blocks(page)]


def run_page(page, on_output=assert_as_shown, **names):
    """Run a page's blocks in order in the current folder. `page` is a path from docs/.

    `on_output` gets each output block, and the text that it should hold.
    Returns what the page's commands printed, and the names that its Python made.
    """
    printed = ""
    page = DOCS / page
    earlier = re.findall(r"<!-- starts from: (.+?) -->", text_of(page))
    found = [*(next(blocks(page.with_name(name))) for name in earlier), *blocks(page)]
    for block, after in zip_longest(found, found[1:]):
        if after is None or after.output is None:
            printed += _run_block(block, names)
            continue
        with redirect_stderr(StringIO()) as errors:
            if block.language == "sh":
                printed += (out := shell(block.code))
            else:
                with redirect_stdout(StringIO()) as stream:
                    exec(block.code, names)
                out = stream.getvalue()
        on_output(after, excerpt(out, errors.getvalue(), after.output))
    return printed, names


def _run_block(block, names):
    if block.file:
        Path(block.file).write_text(block.code, encoding="utf-8")
    elif block.language == "python" and not block.why_not_run:
        exec(block.code, names)
    elif block.language == "sh" and not block.why_not_run:
        return shell(block.code)
    return ""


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
    sys.stderr.write(finished.stderr)
    return finished.stdout


def released_docs(folder, pattern):
    """The last release's `docs` folder, with the files that match, taken from git's history."""
    command = ["git", "archive", RELEASE, f":(glob)docs/{pattern}"]
    try:
        archive = subprocess.check_output(command, cwd=ROOT, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"git cannot give commit {RELEASE} here")
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder / "docs"
