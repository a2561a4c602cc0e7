"""A results table in; tables, figures and the report out. The same results give the same text."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from viewshift.atomic import write_text
from viewshift.catalogue import Catalogue
from viewshift.errors import InputError
from viewshift.reports.claims.verdicts import claims_markdown
from viewshift.reports.document import Document
from viewshift.reports.figures.pictures import Picture
from viewshift.reports.results import Results, Shape
from viewshift.reports.scores import best_control, control_variants
from viewshift.reports.tables import formats
from viewshift.reports.tables.latex import latex
from viewshift.reports.web.page import page

_WRITERS = {"md": formats.markdown, "latex": latex, "csv": formats.comma_separated}
_NO_CLAIMS = "These results are of your own data, so they test none of the papers' claims.\n"


def render_tables(results: Results, catalogue: Catalogue, format: str, brief: bool = False) -> str:
    """Give every table of the suites and studies in `results` as text.

    Parameters
    ----------
    results : Results
        The cells, as `load_results(folder).results` gives them.
    catalogue : Catalogue
        What is known about their methods and suites: `load_results(folder).catalogue`.
    format : str
        "md", "latex" or "csv": Markdown, a document for pdfLaTeX, or a block of CSV a table.
    brief : bool, default=False
        Whether Markdown is for a terminal: the results, and only what changes how to read them.

    Returns
    -------
    str
        The tables with their notes. It is the same text whenever the cells are the same.
    """
    if format not in _WRITERS:
        raise InputError(f"There is no table format {format!r}; use {', '.join(_WRITERS)}.")
    document = Document(results, catalogue)
    if brief and format == "md" and document.groups:
        more = "`viewshift report` adds the methods' sources and settings."
        return f"{formats.markdown(document.brief_tables)}\n{more}\n"
    return _WRITERS[format](document.tables)


def render_page(results: Results, catalogue: Catalogue) -> str:
    """Give the whole report as one HTML page, which needs no other file and no network."""
    return page(Document(results, catalogue))


def write_report(results: Results, catalogue: Catalogue, folder: Path) -> list[Path]:
    """Write tables.md, tables.tex, claims.md, report.html and figures/*.svg.

    Parameters
    ----------
    results : Results
        The cells, as `load_results(folder).results` gives them.
    catalogue : Catalogue
        What is known about their methods and suites: `load_results(folder).catalogue`.
    folder : pathlib.Path
        Where to write. It is made if it is absent.

    Returns
    -------
    list of pathlib.Path
        The files that were written.

    Examples
    --------
    >>> from pathlib import Path
    >>> from viewshift.reports.render import write_report
    >>> from viewshift.benchmarks import run
    >>> found = run("digits-offline", "source-nn", tasks="MNIST->*", seeds=3)  # doctest: +SKIP
    >>> paths = write_report(found.results, found.catalogue, Path("report"))  # doctest: +SKIP
    >>> [path.name for path in paths]  # doctest: +SKIP
    ['tables.md', 'tables.tex', 'claims.md', 'report.html']
    """
    return _write_document(Document(results, catalogue), folder)


def write_compact_report(results: Results, catalogue: Catalogue, folder: Path) -> list[Path]:
    """Write what `write_report` does, and beside it the least that gives that report again.

    The cells are compressed, and the report's intervals are stored in place of each target row's
    outcome. So the folder is small enough to commit, but tests against the best control only.

    Parameters
    ----------
    results : Results
        The cells, as `load_results(folder).results` gives them.
    catalogue : Catalogue
        What is known about their methods and suites: `load_results(folder).catalogue`.
    folder : pathlib.Path
        Where to write. The results table of an earlier export there is replaced.

    Returns
    -------
    list of pathlib.Path
        The report's files, without those of the results table.

    Examples
    --------
    >>> from pathlib import Path
    >>> from viewshift.reports.render import write_compact_report
    >>> from viewshift.benchmarks import run
    >>> found = run("digits-offline", "source-nn", tasks="MNIST->*", seeds=3)  # doctest: +SKIP
    >>> _ = write_compact_report(found.results, found.catalogue, Path("small"))  # doctest: +SKIP
    >>> sorted(path.name for path in Path("small").glob("*.csv*"))  # doctest: +SKIP
    ['intervals.csv.gz', 'left_out.csv', 'results.csv.gz']
    """
    document = Document(results, catalogue)
    written = _write_document(document, folder)
    _compare_with_controls(document)
    cells = results.cells.assign(shape=_shapes(document))
    replace(results, cells=cells, intervals=document.bootstrap.intervals()).write_compact(folder)
    return written


def render_study_figures(
    results: Results, catalogue: Catalogue, study: str, folder: Path
) -> list[Path]:
    """Write one study's figure into `folder`, and give its path; none if it has no results."""
    return _write_pictures(folder, Document(results, catalogue).study_pictures(study))


def report_texts(document: Document) -> dict[str, str]:
    """By file name, the parts of a report that hold no figure."""
    is_own = document.groups and not any(group.built_in for group in document.groups)
    return {
        "tables.md": formats.markdown(document.tables),
        "tables.tex": latex(document.tables),
        "claims.md": _NO_CLAIMS if is_own else claims_markdown(document.claims),
    }


def _write_document(document: Document, folder: Path) -> list[Path]:
    texts = report_texts(document) | {"report.html": page(document)}
    return _write(folder, texts) + _write_pictures(folder / "figures", document.pictures)


def _compare_with_controls(document: Document) -> None:
    """Test each variant against the best control, so that the export stores that interval."""
    for group in (group for group in document.groups if not group.study):
        if control := best_control(control_variants(group), group.tasks):
            for variant in group.variants:
                document.bootstrap.difference(variant, control, group.tasks)


def _shapes(document: Document) -> list[str]:
    """Each cell's data shape. Early records hold the target's size only in their outcomes."""
    unsized = {c.draw: c for group in document.groups for c in group.cells if not c.shape}
    rows = {draw: document.bootstrap.target_rows(cell) for draw, cell in unsized.items()}
    found = document.results.cells[["shape", "draw"]].itertuples(index=False, name=None)
    return [shape or Shape(target_rows=rows[draw]).text for shape, draw in found]


def _write_pictures(folder: Path, pictures: Iterable[Picture]) -> list[Path]:
    return _write(folder, {f"{picture.name}.svg": picture.svg for picture in pictures})


def _write(folder: Path, texts: Mapping[str, str]) -> list[Path]:
    for name, text in texts.items():
        folder.mkdir(parents=True, exist_ok=True)
        write_text(folder / name, text)
    return [folder / name for name in texts]
