"""The page's chapters and entries, with each paper's tables and figures under its own numbers."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any

from viewshift.catalogue import NUMBERS
from viewshift.reports.claims.verdicts import Claim, Tally, verdict_table
from viewshift.reports.document import Document
from viewshift.reports.figures.pictures import Picture
from viewshift.reports.groups import Group
from viewshift.reports.sentences import suite_answer
from viewshift.reports.tables.mean_ranks import headline_table
from viewshift.reports.tables.model import Table
from viewshift.reports.tables.published import printed_table_2, published_tables
from viewshift.reports.tables.suites import account_tables, domain_table, paper_layout, size_table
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
    warnings: Sequence[str] = ()
    """What must be read before any figure."""
    account: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By heading, lines as the terminal had them."""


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


_TABLES: dict[str, Callable[[Document, Group], Sequence[Table]]] = {
    "layout": lambda _, group: paper_layout(group),
    "published": lambda _, group: published_tables(group),
    "tables": Document.tables_of,
    "domains": lambda document, group: [
        domain_table(group, document.catalogue.domain_tables[group.suite.name])
    ],
}


@dataclass(frozen=True)
class Paper:
    tally: Tally
    chapter: Chapter
    """Its first entry has the claims."""
    links: Mapping[str, str]
    """By the number of each table and figure, its anchor."""
    studies: Sequence[Group]
    """Those that its entries show."""


def papers(document: Document) -> list[Paper]:
    """A chapter for each paper whose own method was run on its data."""
    listed = tomllib.loads(files(__package__).joinpath("papers.toml").read_text("utf-8"))
    return [_paper(document, tally, listed[tally.paper]) for tally in document.tallies]


def _paper(document: Document, tally: Tally, paper: Mapping[str, Any]) -> Paper:
    name, claims, items = tally.paper, tally.claims, paper["item"]
    general_notes = verdict_table(claims).notes.general
    of_claims = Entry(slug(f"{name} claims"), f"{name}'s claims", tally.held, general_notes, claims)
    entries = {item["number"]: _entry(document, name, item, claims) for item in items}
    first = [tally.as_printed] * bool(tally.as_printed)
    of_claims = replace(of_claims, warnings=first)
    entries = {n: replace(e, warnings=first) if e.claims else e for n, e in entries.items()}
    return Paper(
        tally,
        Chapter(f"The {name} paper", [of_claims, *entries.values()], f"{paper['source']}."),
        {number: entry.anchor for number, entry in entries.items()},
        [group for item in items for group in _groups(document, item) if group.study],
    )


def _groups(document: Document, item: Mapping[str, Any]) -> list[Group]:
    return [
        group
        for group in document.in_accuracy.values()
        if group.built_in and not group.id.options and group.study == item.get("study", "")
        if group.suite.name in (*item.get("suites", ()), *item.get("substitutes", ()))
    ]


def _entry(
    document: Document, paper: str, item: Mapping[str, Any], claims: Sequence[Claim]
) -> Entry:
    title, shows, groups = (
        f"{paper} {item['number']}",
        item.get("shows", ()),
        _groups(document, item),
    )
    tables = [
        t for part in shows if part in _TABLES for g in groups for t in _TABLES[part](document, g)
    ]
    pictures: list[Picture] = []
    if "plot" in shows:
        pictures = [picture for group in groups for picture in document.pictures_of(group)]
    elif "bars" in shows:
        pictures = [picture for picture in document.bar_charts if picture.name == slug(title)]
    aside, paragraphs = item["subject"], [item["beside"]]
    if not shows:
        aside += " (no result)"
    elif not tables and not pictures:
        aside += " (not run)"
        study = f"the {item['study']} study" if "study" in item else "its methods"
        paragraphs = [f"Not run: it needs {study} on {' or '.join(item['suites'])}."]
    if "printed" in shows:
        tables.append(printed_table_2())
    about = [c for c in claims if re.search(rf"\({item['number']}[a-z]?\)$", c.statement)]
    return Entry(slug(title), title, aside, paragraphs, about, pictures, tables)


# A report with no more suites and studies than this shows them at once, as do the first
# tables of a user's own data.
MOST_OPEN = 2


def chapters(document: Document, papers: Sequence[Paper]) -> list[Chapter]:
    """The page's chapters in order. A user's own data comes first."""
    is_open = len(document.groups) <= MOST_OPEN
    own = [group for group in document.groups if not group.built_in]
    suites = {
        group: _suite(document, group, f"suite-{number}", is_open or group in own[:MOST_OPEN])
        for number, group in enumerate(document.groups, start=1)
        if not group.study
    }
    shown = [group for paper in papers for group in paper.studies]
    studies = [
        _study(document, group, f"study-{number}", is_open)
        for number, group in enumerate(document.groups, start=1)
        if group.study and group not in shown
    ]
    built_in = Chapter("Suites", [entry for group, entry in suites.items() if group.built_in])
    later = [*(paper.chapter for paper in papers), built_in]
    more = "Each run's parameters, key and data hash are in the results table."
    run = Entry("versions", "Versions and devices", "", [more], tables=[document.provenance()])
    found = [
        Chapter("Your data", [entry for group, entry in suites.items() if not group.built_in]),
        Chapter("Across suites", [*_gains(document), *_ranks(document)]),
        *(later[-1:] + later[:-1] if is_open else later),
        Chapter("Other studies" if shown else "Studies", studies),
        Chapter("Provenance", [run]),
    ]
    return [chapter for chapter in found if chapter.entries]


def _suite(document: Document, group: Group, anchor: str, is_open: bool) -> Entry:
    answer, account = suite_answer(group, document.paired), group.account
    # The page sets the account out as text, before the tables.
    apart = account_tables(group)
    tables = [table for table in document.tables_of(group) if table not in apart]
    tables += [*published_tables(document.in_accuracy[group]), size_table(group, document.paired)]
    extent = f"{counted(len(group.variants), 'method')}, {counted(len(group.tasks), 'task')}"
    extent += f", {counted(len(account.warnings), 'warning')}" * bool(account.warnings)
    aside = f"{group.suite.description} ({extent})" if group.suite.description else extent
    parts = {"The data": [*account.data, *account.shift], "What to use": account.advice}
    return Entry(
        anchor,
        group.id.name,
        aside,
        [answer] * bool(answer),
        tables=tables,
        is_open=is_open,
        warnings=account.warnings,
        account={heading: lines for heading, lines in parts.items() if lines},
    )


def _study(document: Document, group: Group, anchor: str, is_open: bool) -> Entry:
    pictures, tables = document.pictures_of(group), document.tables_of(group)
    return Entry(anchor, group.study, group.id.name, (), (), pictures, tables, is_open)


def _gains(document: Document) -> list[Entry]:
    titles = {
        "gains-by-method": ("Gains by method", "The mean and the worst case, on each kind of data"),
        "gains-by-family": ("Gains by suite", "Which family of methods suits which shift"),
        "compared-tasks": ("The tasks compared", "What stands behind the tables above"),
    }
    entries = [
        Entry(name, *titles[name], tables=[document.overview_tables[p + name] for p in prefixes])
        for name in titles
        if (prefixes := document.overviews)
    ]
    if pictures := document.overview_pictures:
        aside = "The gains over the best control, drawn"
        entries.insert(0, Entry("overview", "Does adapting help?", aside, pictures=pictures))
    return entries


def _ranks(document: Document) -> list[Entry]:
    return [
        Entry(
            slug(f"ranks{ending}"),
            f"Mean ranks{' on numbers' * (found.measures[0].kind == NUMBERS)}{found.mark}",
            "Every method on every suite",
            pictures=document.rank_pictures[ending],
            tables=[headline_table(found)],
            # A user's own suites have no overview, and the page would open with no result.
            is_open=not document.overview_tables and len(document.groups) > MOST_OPEN,
        )
        for ending, found in document.headlines.items()
    ]
