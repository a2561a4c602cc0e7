"""The page's chapters, in order."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from viewshift.reports.arms import Grid
from viewshift.reports.claims.verdicts import Claim, Tally, verdict_table
from viewshift.reports.document import Document
from viewshift.reports.figures.pictures import Picture
from viewshift.reports.sentences import suite_answer
from viewshift.reports.tables.across_suites import headline_table
from viewshift.reports.tables.model import Table
from viewshift.reports.tables.published import printed_table_2, published_tables
from viewshift.reports.tables.suites import domain_table, paper_layout, size_table
from viewshift.wording import counted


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


_TABLES: dict[str, Callable[[Document, Grid], Sequence[Table]]] = {
    "layout": lambda _, grid: paper_layout(grid),
    "published": lambda _, grid: published_tables(grid),
    "tables": Document.tables_of,
    "domains": lambda document, grid: [
        domain_table(grid, document.catalogue.domain_tables[grid.suite.name])
    ],
}


@dataclass(frozen=True)
class Paper:
    tally: Tally
    chapter: Chapter
    """Its first entry has the claims."""
    links: Mapping[str, str]
    """By the number of each table and figure, its anchor."""
    studies: Sequence[Grid]
    """Those that its entries show."""


def papers(document: Document) -> list[Paper]:
    """None at all if the results have nothing to do with either paper."""
    text = files(__package__).joinpath("exhibits.toml").read_text("utf-8")
    listed = tomllib.loads(text)
    exhibits = [exhibit for paper in listed.values() for exhibit in paper["exhibit"]]
    if not any(_grids(document, exhibit) for exhibit in exhibits):
        return []
    return [_paper(document, name, paper) for name, paper in listed.items()]


def _paper(document: Document, name: str, paper: Mapping[str, Any]) -> Paper:
    claims = [claim for claim in document.claims if claim.paper == name]
    tally, exhibits = Tally(name, claims), paper["exhibit"]
    remarks = verdict_table(claims).notes.remarks
    of_claims = Entry(slug(f"{name} claims"), f"{name}'s claims", tally.held, remarks, claims)
    entries = {exhibit["number"]: _entry(document, name, exhibit, claims) for exhibit in exhibits}
    return Paper(
        tally,
        Chapter(f"The {name} paper", [of_claims, *entries.values()], f"{paper['source']}."),
        {number: entry.anchor for number, entry in entries.items()},
        [grid for exhibit in exhibits for grid in _grids(document, exhibit) if grid.study],
    )


def _grids(document: Document, exhibit: Mapping[str, Any]) -> list[Grid]:
    return [
        grid
        for grid in document.grids
        if grid.built_in and not grid.arena.options and grid.study == exhibit.get("study", "")
        if grid.suite.name in (*exhibit.get("suites", ()), *exhibit.get("substitutes", ()))
    ]


def _entry(
    document: Document, paper: str, exhibit: Mapping[str, Any], claims: Sequence[Claim]
) -> Entry:
    title, shows, grids = (
        f"{paper} {exhibit['number']}",
        exhibit.get("shows", ()),
        _grids(document, exhibit),
    )
    tables = [
        t for part in shows if part in _TABLES for g in grids for t in _TABLES[part](document, g)
    ]
    pictures: list[Picture] = []
    if "plot" in shows:
        pictures = [picture for grid in grids for picture in document.pictures_of(grid)]
    elif "bars" in shows:
        pictures = [picture for picture in document.bar_charts if picture.name == slug(title)]
    aside, paragraphs = exhibit["subject"], [exhibit["beside"]]
    if not shows:
        aside += " (no result)"
    elif not tables and not pictures:
        aside += " (not run)"
        study = f"the {exhibit['study']} study" if "study" in exhibit else "its methods"
        paragraphs = [f"Not run: it needs {study} on {' or '.join(exhibit['suites'])}."]
    if "printed" in shows:
        tables.append(printed_table_2())
    about = [c for c in claims if re.search(rf"\({exhibit['number']}[a-z]?\)$", c.statement)]
    return Entry(slug(title), title, aside, paragraphs, about, pictures, tables)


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
