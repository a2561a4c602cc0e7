"""The manual agrees with the committed results, with the code and with itself."""

import re

import pytest

from docs import refresh
from docs.reference.public import FOLDERS
from docs.refresh import PUBLISHED
from tests.manual import DOCS, PAGES, tables, text_of
from tests.processes import ROOT
from viewshift.reports.render import report_texts
from viewshift.reports.web.page import page as report_page

TESTS = ROOT / "tests"
STALE = "Run `python -m docs.refresh`."


@pytest.fixture(scope="module")
def published():
    return refresh.published()


def test_what_is_published_comes_from_the_committed_cells(published):
    texts = report_texts(published)
    for name in ("tables.md", "claims.md"):
        assert text_of(PUBLISHED / name).splitlines() == texts[name].splitlines(), STALE
    blocks = refresh.blocks(published)
    for page in refresh.pages():
        assert text_of(page) == refresh.filled(text_of(page), blocks), f"{page.name}: {STALE}"
    assert "papers" in [name for _, name, _ in refresh.BLOCK.findall(text_of(ROOT / "README.md"))]


@pytest.mark.slow
def test_so_does_the_page(published):
    def words(page):
        # The pictures' bytes depend on matplotlib's version, and the packed exports' on zlib's.
        return re.sub(r'<img .*?>|<script id="exports".*', "", page).splitlines()

    assert words(text_of(PUBLISHED / "report.html")) == words(
        report_page(published, refresh.MANUAL)
    ), STALE


def test_the_published_results_are_small_and_nothing_stale_lies_among_them():
    files = [path for path in PUBLISHED.rglob("[!.]*") if path.is_file()]
    assert set(files) == {PUBLISHED / name for name in ("index.md", *refresh.COMMITTED)}
    assert refresh.published_bytes() < refresh.MOST_BYTES


def test_a_block_is_filled_in_place_and_a_broken_one_is_refused():
    text = "Before\n<!-- generated: run -->\nold\n<!-- end generated -->\nAfter\n"
    assert refresh.filled(text, {"run": r"new \1"}) == text.replace("old", "\nnew \\1\n")
    for broken in (text.replace("run", "walk"), text.replace("end generated", "end")):
        with pytest.raises(SystemExit):
            refresh.filled(broken, {"run": "new"})


def test_the_methods_page_holds_the_registry_s_table():
    assert next(tables(refresh.method_table())) in tables(text_of(DOCS / "methods/index.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_source_files_that_a_page_names_exist(page):
    folders = "|".join([*FOLDERS.values(), "tests"])
    named = re.findall(rf"`((?:{folders})/[\w/.]*)`", text_of(page))
    assert not [path for path in named if not any((at / path).exists() for at in (ROOT, TESTS))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
