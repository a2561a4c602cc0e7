"""Render again everything that is made from results or the catalogue.

    python -m docs.refresh            # from the cells that ship in the package
    python -m docs.refresh results    # first replace those cells with this folder's

A page takes a block by having `<!-- generated: NAME -->` and `<!-- end generated -->` on lines of
their own. `blocks` has the names.
"""

import gzip
import lzma
import re
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from tabulate import tabulate

from viewshift.benchmarks.api import load_results
from viewshift.benchmarks.stored_baselines import PUBLISHED_FOLDER
from viewshift.catalogue.methods import BUILT_IN
from viewshift.cli.listing import method_note
from viewshift.reports.claims.summary import held_or_not, papers_table
from viewshift.reports.document import Document
from viewshift.reports.own_files import write_files
from viewshift.reports.render import report_files
from viewshift.reports.results import COMPACT_FILE, PUBLISHED_FILE
from viewshift.reports.sentences import what_was_run
from viewshift.reports.tables.formats import captioned_markdown, escape_markdown
from viewshift.reports.tables.model import Table

DOCS = Path(__file__).parent
PUBLISHED = DOCS / "results"
# From the published page. docs/reference/pages.py makes it the site's own address.
MANUAL = "../index.md"
# The page holds every figure, and exports each table's LaTeX.
COMMITTED = ("report.html", "tables.md", "claims.md", "figures/overview.svg")
MOST_BYTES = 8_000_000
STUB_HEADER = "# Made by `python -m docs.refresh`.\n"
BLOCK = re.compile(r"^(<!-- generated: (\S+) -->\n).*?^(<!-- end generated -->)$", re.S | re.M)


def pages() -> list[Path]:
    return [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def published() -> Document:
    loaded = load_results(PUBLISHED_FOLDER)
    return Document(loaded.results, loaded.catalogue)


def blocks(document: Document) -> dict[str, str]:
    """The Markdown of each block, by name."""
    tallies = document.tallies
    claims = (
        f"- **{t.paper}: {t.held}.** {escape_markdown(f'{t.as_printed} {t.rest}')}" for t in tallies
    )
    verdicts = (f"- **{t.paper}.** {escape_markdown(held_or_not(t))}" for t in tallies)
    return {
        "run": escape_markdown(what_was_run(document.groups)),
        "claims": "\n".join(claims),
        "papers": "\n".join([captioned_markdown(papers_table(tallies)).rstrip(), *verdicts]),
        **{name: _without_details(table) for name, table in document.overview_tables.items()},
        "methods": method_table(),
    }


def method_table() -> str:
    """Each method's name links to its section of the manual."""
    rows = [
        [f"[{m.name}]({m.manual})", m.fidelity.value, m.citation, method_note(m), f"`{file}`"]
        for m in BUILT_IN.values()
        for file in m.test.split("::")[:1]
    ]
    return tabulate(rows, ["method", "fidelity", "source", "note", "test"], tablefmt="github")


def _without_details(table: Table) -> str:
    """They stay in tables.md."""
    return captioned_markdown(replace(table, notes=replace(table.notes, details=[])))


def filled(text: str, by_name: dict[str, str]) -> str:
    """The text, with each of its blocks as it should be."""

    def fill(block: re.Match[str]) -> str:
        if block[2] not in by_name:
            raise SystemExit(f"There is no block {block[2]!r}; there are {', '.join(by_name)}.")
        return f"{block[1]}\n{by_name[block[2]].strip()}\n\n{block[3]}"

    if text.count("\n<!-- generated: ") > len(BLOCK.findall(text)):
        raise SystemExit("A generated block lacks its line <!-- end generated -->.")
    return BLOCK.sub(fill, text)


def stubs() -> dict[Path, str]:
    """The files that show type checkers and editors what the lazy packages export."""
    texts = {}
    for folder in ("algorithms", "baselines", "benchmarks"):
        package = import_module(f"viewshift.{folder}")
        homes = sorted((getattr(package, name).__module__, name) for name in package.__all__)
        lines = (f"from {module} import {name} as {name}\n" for module, name in homes)
        texts[DOCS.parent / folder / "__init__.pyi"] = "".join([STUB_HEADER, *lines])
    return texts


def published_bytes() -> int:
    """The size of the cells and of their report."""
    paths = [*PUBLISHED_FOLDER.iterdir(), *PUBLISHED.rglob("*")]
    return sum(path.stat().st_size for path in paths if path.is_file())


def publish_cells(source: Path) -> None:
    """The cells are kept once, where an installed package has them too."""
    load_results(source).results.write_compact(PUBLISHED_FOLDER)
    compact = PUBLISHED_FOLDER / COMPACT_FILE
    text = gzip.decompress(compact.read_bytes())
    (PUBLISHED_FOLDER / PUBLISHED_FILE).write_bytes(
        lzma.compress(text, preset=lzma.PRESET_EXTREME | 6)
    )
    compact.unlink()


def refresh(source: Path | None = None) -> None:
    """Without a `source` the cells are only read: a new column or zlib would change their bytes."""
    for path, text in stubs().items():
        path.write_text(text, "utf-8", newline="\n")
    if source is not None:
        publish_cells(source)
    document = published()
    files = report_files(document, MANUAL)
    write_files(PUBLISHED, {name: files[name] for name in COMMITTED})
    by_name = blocks(document)
    for page in pages():
        if (text := filled(old := page.read_text("utf-8"), by_name)) != old:
            page.write_text(text, "utf-8", newline="\n")
            print(f"Refreshed {page}")
    print(f"The published results take {published_bytes():,} bytes, of {MOST_BYTES:,} allowed.")


if __name__ == "__main__":
    refresh(*map(Path, sys.argv[1:]))
