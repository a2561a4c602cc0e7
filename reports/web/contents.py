"""The page's chapters, in order."""

from collections.abc import Sequence

from viewshift.reports.arms import Grid
from viewshift.reports.document import Document
from viewshift.reports.sentences import suite_answer
from viewshift.reports.tables.headline import headline_table
from viewshift.reports.tables.published import published_tables
from viewshift.reports.tables.sizes import size_table
from viewshift.reports.web.entries import Chapter, Entry, slug
from viewshift.reports.web.exhibits import Paper
from viewshift.wording import counted

# A report with no more suites and studies than this shows them at once, as do the first
# tables of a user's own data.
MOST_OPEN = 2


def chapters(document: Document, papers: Sequence[Paper]) -> list[Chapter]:
    """A user's own data comes first."""
    is_open = len(document.grids) <= MOST_OPEN
    own = [grid for grid in document.grids if not grid.built_in]
    suites = {
        grid: _suite(document, grid, f"suite-{number}", is_open or grid in own[:MOST_OPEN])
        for number, grid in enumerate(document.grids, start=1)
        if not grid.study
    }
    shown = [grid for paper in papers for grid in paper.studies]
    studies = [
        _study(document, grid, f"study-{number}", is_open)
        for number, grid in enumerate(document.grids, start=1)
        if grid.study and grid not in shown
    ]
    built_in = Chapter("Suites", [entry for grid, entry in suites.items() if grid.built_in])
    later = [*(paper.chapter for paper in papers), built_in]
    more = "Each run's parameters, key and data hash are in the results table."
    run = Entry("versions", "Versions and devices", "", [more], tables=[document.provenance()])
    found = [
        Chapter("Your data", [entry for grid, entry in suites.items() if not grid.built_in]),
        Chapter("Across suites", [*_gains(document), *_ranks(document)]),
        *(later[-1:] + later[:-1] if is_open else later),
        Chapter("Other studies" if shown else "Studies", studies),
        Chapter("Provenance", [run]),
    ]
    return [chapter for chapter in found if chapter.entries]


def _suite(document: Document, grid: Grid, anchor: str, is_open: bool) -> Entry:
    answer = suite_answer(grid, document.bootstrap)
    tables = [*document.tables_of(grid), *published_tables(grid)]
    tables.insert(len(tables) if grid.built_in else 0, size_table(grid, document.bootstrap))
    extent = f"{counted(len(grid.arms), 'method')}, {counted(len(grid.tasks), 'task')}"
    aside = f"{grid.suite.description} ({extent})" if grid.suite.description else extent
    return Entry(anchor, grid.arena.name, aside, [answer] * bool(answer), (), (), tables, is_open)


def _study(document: Document, grid: Grid, anchor: str, is_open: bool) -> Entry:
    pictures, tables = document.pictures_of(grid), document.tables_of(grid)
    return Entry(anchor, grid.study, grid.arena.name, (), (), pictures, tables, is_open)


def _gains(document: Document) -> list[Entry]:
    titles = {
        "gains-by-method": ("Gains by method", "The mean and the worst case, on each kind of data"),
        "gains-by-family": ("Gains by suite", "Which family of methods suits which shift"),
        "compared-tasks": ("The tasks compared", "What stands behind the tables above"),
    }
    tables = document.overview_tables
    return [Entry(name, *titles[name], tables=[tables[name]]) for name in titles if name in tables]


def _ranks(document: Document) -> list[Entry]:
    return [
        Entry(
            slug(f"ranks{ending}"),
            f"Mean ranks{found.mark}",
            "Every method on every suite",
            pictures=document.rank_pictures[ending],
            tables=[headline_table(found)],
        )
        for ending, found in document.headlines.items()
    ]
