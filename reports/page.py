"""The report as one HTML page, which needs no other file and no network."""

import base64
from importlib.resources import files

from viewshift.reports.document import Document
from viewshift.reports.sentences import what_was_run
from viewshift.reports.tables.air_quality import ORIGINAL
from viewshift.reports.tables.formats import is_formula
from viewshift.reports.tables.model import Table
from viewshift.reports.web.contents import chapters
from viewshift.reports.web.exhibits import papers
from viewshift.reports.web.exports import packed_exports
from viewshift.templating import page_environment


def page(document: Document) -> str:
    """Give the text of the page for a report."""
    shown: list[Table] = []

    def number(table: Table) -> int:
        shown.append(table)
        return len(shown) - 1

    environment = page_environment()
    # As images, the figures cannot clash over their element ids.
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    environment.tests["formula"] = is_formula
    arms = [arm for grid in document.grids for arm in grid.arms]
    found, tables = papers(document), document.overview_tables
    return environment.from_string(_part("page.jinja")).render(
        what_was_run=what_was_run(document.grids),
        answers=[tables[name] for name in ("advice", "headline") if name in tables],
        papers=found,
        chapters=chapters(document, found),
        methods={name for arm in arms for name in (arm.label, arm.method.title)} | {ORIGINAL},
        number=number,
        exports=lambda: packed_exports(shown),
        style=_part("page.css"),
        script=_part("page.js"),
    )


def _part(name: str) -> str:
    return files("viewshift.reports.web").joinpath(name).read_text("utf-8")
