"""The report page in Chromium, as a reader uses it at a desk and on a phone."""

import base64
import csv
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.chromium import chromium
from tests.manual import tables
from tests.processes import wait_until
from tests.reports.generated import AWKWARD, CATALOGUE, cell, published_run, results, whole_grid
from viewshift.reports.render import render_page
from viewshift.reports.tables.latex import floating_table
from viewshift.reports.web.contents import papers
from viewshift.reports.web.page import page

pytestmark = pytest.mark.slow

DESKTOP, PHONE = (1280, 800), (400, 850)
ENTER, TAB = "\ue007", "\ue004"
both_widths = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def pages(tmp_path_factory, published):
    folder = tmp_path_factory.mktemp("pages")
    studies = [row for row in whole_grid([], n_seeds=3, rows=40, n_tasks=2) if row["study"]]
    names = [*AWKWARD, "</script><script>document.title='run'</script>"]
    own = [cell("mine", "a->b", name, 0.5 + n / 100, once=1) for n, name in enumerate(names)]
    (folder / "real.html").write_text(page(published, "real.html#dlrc-claims"), "utf-8")
    for name, cells in {"published": published_run(rows=40) + studies, "own": own}.items():
        (folder / f"{name}.html").write_text(render_page(results(cells), CATALOGUE), "utf-8")
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


class Reader:
    def __init__(self, browser, pages, downloads):
        self.browser, self.pages, self.downloads = browser, pages, downloads
        self.run, self.command = browser.execute_script, browser.execute_cdp_cmd

    def open(self, place="published.html", size=DESKTOP, scripts=True, media="screen"):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        self.command("Emulation.setDeviceMetricsOverride", metrics | {"mobile": size == PHONE})
        self.command("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.command("Emulation.setEmulatedMedia", {"media": media})
        saving = {"behavior": "allow", "downloadPath": str(self.downloads)}
        self.command("Browser.setDownloadBehavior", saving)
        self.browser.get("about:blank")
        self.browser.get(f"{self.pages.as_uri()}/{place}")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def box(self, element):
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", element)

    def is_shown(self, element):
        return self.run("return arguments[0].checkVisibility()", element)

    def press(self, section, words):
        section.find_element("xpath", f".//button[.='{words}']").send_keys(ENTER)

    def type(self, keys):
        """Into the filter, key by key. Gives how far the page had scrolled after each."""
        if not self.is_shown(field := self.find("#filter [type=search]")):
            self.find("#filter summary").click()
        field.click()
        places = []
        for key in keys:
            self.browser.switch_to.active_element.send_keys(key)
            places.append(self.run("return scrollY"))
        return places

    def names(self, section):
        return [row[0] for row in self.shown(section)[1:]]

    def shown(self, section):
        return self.run(
            "return [...arguments[0].querySelectorAll('tr')].filter(r => r.checkVisibility())"
            ".map(r => [...r.cells].filter(c => c.checkVisibility()).map(c => c.textContent))",
            section,
        )

    def export(self, section, words, suffix):
        self.press(section, words)
        wait_until(lambda: any(p.stat().st_size for p in self.downloads.glob(f"*.{suffix}")))
        (path,) = self.downloads.glob(f"*.{suffix}")
        return path.read_text("utf-8-sig")

    def copy(self, section):
        return self.run(
            "getSelection().selectAllChildren(arguments[0].querySelector('table'));"
            "return getSelection().toString()",
            section,
        )


@pytest.fixture
def reader(browser, pages, tmp_path):
    yield Reader(browser, pages, tmp_path)
    browser.save_screenshot(tmp_path / "last.png")
    assert not browser.get_log("browser")


@both_widths
def test_the_first_screen_answers_and_the_page_is_short(reader, size):
    reader.open(size=size)
    advice, headline = reader.all(".first table")
    assert re.match(r"\d+ methods on \d+ suites", reader.find("#run").text)
    assert [re.sub(r"\d+", "N", title.text) for title in reader.all(".paper h2")] == [
        *["DLRC: N of N claims held", "MVT-DAE: N of N claims held"]
    ]
    assert reader.box(headline if size == DESKTOP else advice)["bottom"] < size[1]
    assert reader.run("return document.documentElement.scrollHeight") < 6 * size[1]
    assert not reader.run("return performance.getEntriesByType('resource').length")


@both_widths
def test_the_first_screen_says_what_qualifies_its_answers(reader, size):
    reader.open("real.html", size)
    warning, notes = reader.find(".paper .warning"), reader.find(".first .notes")
    assert warning.text.startswith("As printed, MVT-DAE is at chance")
    assert "Auto, viewshift's own blend" in notes.text
    assert reader.box(warning)["bottom"] < reader.box(reader.find(".first table"))["top"] < size[1]
    assert reader.is_shown(reader.browser.find_element("link text", "Manual"))


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
@both_widths
def test_each_table_and_figure_of_the_papers_is_one_click_away(reader, size, scripts):
    reader.open(size=size, scripts=scripts)
    links = [(p, link) for p in ("DLRC", "MVT-DAE") for link in reader.all(f"[aria-label*={p}] a")]
    assert len(links) == 17
    for paper, link in links:
        reader.run("scrollTo(0, 0)")
        link.click()
        content = reader.find(":target")
        summary = content.find_element("xpath", "../summary")
        assert summary.text.startswith(f"{paper} {link.text} ")
        assert reader.is_shown(content)
        assert reader.box(reader.find(".bar"))["bottom"] <= reader.box(content)["top"] < size[1] / 2
        has_result = bool(content.find_elements("css selector", "table, img"))
        assert has_result is ("no result" not in summary.text)


def test_on_a_phone_text_is_legible_and_the_methods_stay_in_view(reader):
    reader.open(size=PHONE)
    reader.run("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert reader.run("return document.documentElement.scrollWidth") == PHONE[0]
    pictures = reader.run("return [...document.images].map(i => [i.src, i.clientWidth])")
    assert len(pictures) > 20
    for source, width in pictures:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        scale = width / float(ElementTree.fromstring(svg).get("viewBox").split()[2])
        assert scale * min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) > 8.5
    scroller = reader.find("#mvt-dae-table-3 > .table .scroll")
    assert reader.run("arguments[0].scrollLeft = 999; return arguments[0].scrollLeft", scroller)
    name = reader.box(scroller.find_element("css selector", "tbody th"))
    assert 0 <= name["left"] < name["right"] < PHONE[0] / 2


def test_sorting_and_filtering_by_keyboard_carry_over_to_every_export(reader):
    reader.open("published.html#mvt-dae-table-3")
    section = reader.find("#mvt-dae-table-3 > .table")
    unsorted = reader.shown(section)
    for falling in (True, False):
        reader.press(section, "Mean")
        means = [float(row[1].split()[0]) for row in reader.shown(section)[1:]]
        assert means == sorted(means, reverse=falling) != sorted(means, reverse=not falling)
    reader.press(section, "Mean")
    assert reader.shown(section) == unsorted

    reader.press(section, "Method")
    reader.type("mvt dae, car" + ENTER)
    shown = reader.shown(section)
    assert [row[0] for row in shown] == ["Method", "CAR", "MVT-DAE"]
    assert reader.shown(reader.all("#mvt-dae-table-3 > .table")[1])[0] == ["Task", "MVT-DAE", "CAR"]
    assert next(tables(reader.export(section, "Markdown", "md").replace("**", ""))) == shown
    header, *rows = csv.reader(reader.export(section, "CSV", "csv").splitlines())
    assert header[:3] == ["Method", "Mean", "Mean stderr"]
    assert rows == [[row[0], *" ± ".join(row[1:]).split(" ± ")] for row in shown[1:]]
    text = re.sub(r"\\textbf\{(.*?)\}", r"\1", reader.export(section, "LaTeX", "tex"))
    lines = [line.split(" & ") for line in re.findall(r"(.*±.*) \\\\", text.replace(r"$\pm$", "±"))]
    assert [line[0] for line in lines] == ["CAR", "MVT-DAE"] * 2
    for name, *figures in shown[1:]:
        assert [figure for line in lines if line[0] == name for figure in line[1:]] == figures


@both_widths
def test_typing_moves_nothing_and_exact_names_choose_methods(reader, size):
    reader.open("real.html#ranks", size)
    section = reader.find("#ranks .table")
    reader.run("arguments[0].scrollIntoView()", section)
    assert set(reader.type("DLRC")) == {reader.run("return scrollY")} != {0}
    assert [label.text for label in reader.all("#filter label") if label.text] == ["DLRC", "DLRC+"]
    reader.type(ENTER)
    assert reader.names(section) == ["DLRC"]
    reader.type("TCA source-nn nonesuch" + ENTER)
    assert sorted(reader.names(section)) == ["DLRC", "Source 1-NN", "TCA"]
    assert "No method is called exactly nonesuch" in reader.find("#filter p").text
    assert reader.run("return document.documentElement.scrollWidth") <= size[0]
    reader.press(reader.find("#filter"), "Show all")
    assert len(reader.names(section)) > 30


def test_a_choice_of_methods_outlasts_back_and_a_reload_and_an_empty_table_says_so(reader):
    reader.open("real.html#mvt-dae-table-3")
    reader.find("#filter summary").click()
    reader.find("#filter [value=tca]").click()
    reader.find(".bar nav a").click()
    for leave in (
        lambda: (reader.browser.get("about:blank"), reader.browser.back()),
        reader.browser.refresh,
    ):
        leave()
        reader.run("document.querySelectorAll('.entry').forEach(part => part.open = true)")
        assert re.fullmatch(r"1 of \d+ methods", reader.find("#filter summary").text)
        assert reader.names(reader.find("#ranks .table")) == ["TCA"]
        assert "None of the ticked" in reader.find("#mvt-dae-table-3 > .table").text
        assert "None of the ticked" not in reader.find("#ranks .table").text


@both_widths
def test_a_wide_table_leads_with_what_matters_and_says_that_there_is_more(reader, size):
    reader.open("real.html#dlrc-table-1", size)
    section = reader.find("#dlrc-table-1 > .table")
    assert reader.shown(section)[0][:2] == ["Task", "DLRC"]
    cue = section.find_element("css selector", ".more")
    wait_until(lambda: re.fullmatch(r"\d+ more columns? →", cue.text))
    reader.run("arguments[0].querySelector('.scroll').scrollLeft = 9999", section)
    wait_until(lambda: not reader.is_shown(cue))
    reader.open("real.html#mvt-dae-table-2", size)
    assert reader.shown(reader.find("#mvt-dae-table-2 > .table"))[0][1:3] == [
        *["MVT-DAE", "Persistence"]
    ]


@both_widths
def test_task_names_stay_whole_and_headings_stay_in_view(reader, size):
    reader.open("real.html#ranks", size)
    heading = reader.find("#ranks thead")
    reader.run("arguments[0].scrollIntoView(); scrollBy(0, 400)", heading)
    bar = reader.box(reader.find(".bar"))["bottom"]
    wait_until(lambda: abs(reader.box(heading)["top"] - bar) < 3)
    reader.run("document.querySelectorAll('details').forEach(part => part.open = true)")
    n_lines = reader.run(
        "return [...document.querySelectorAll('th')].filter(c => /^\\w->\\w$/.test(c.textContent))"
        ".map(c => { const r = new Range(); r.selectNodeContents(c.querySelector('button') ?? c);"
        "return new Set([...r.getClientRects()].map(box => box.top)).size })"
    )
    assert len(n_lines) > 50
    assert set(n_lines) == {1}


@pytest.mark.parametrize(("column", "best"), [("Mean rank", min), ("office31: accuracy (%)", max)])
def test_the_first_sort_puts_the_best_on_top(reader, column, best):
    reader.open("real.html#ranks")
    section = reader.find("#ranks .table")
    reader.press(section, column)
    header, *rows = reader.shown(section)
    figures = [float(f.split()[0]) for row in rows if (f := row[header.index(column)]) != "–"]
    assert figures[0] == best(figures)


def test_the_page_exports_the_same_latex_as_python(reader, published):
    reader.open("real.html#mvt-dae-table-2")
    (entry,) = (e for e in papers(published)[1].chapter.entries if e.title == "MVT-DAE Table 2")
    expected = floating_table(entry.tables[0].leaders_first(["MVT-DAE"]))
    assert reader.export(reader.find("#mvt-dae-table-2 > .table"), "LaTeX", "tex") == expected


def test_the_keyboard_alone_reaches_a_paper_s_table(reader):
    reader.open()
    for _ in range(20):
        if (focused := reader.browser.switch_to.active_element).text == "Table 1":
            break
        focused.send_keys(TAB)
    focused.send_keys(ENTER)
    wait_until(lambda: reader.browser.switch_to.active_element.text.startswith("DLRC Table 1"))


def test_copied_numbers_carry_no_footnote_marks(reader):
    reader.open("published.html#dlrc-table-1")
    section = reader.find("#dlrc-table-1 > .table:last-child")
    assert section.find_elements("css selector", "td sup")
    _, *rows = reader.copy(section).strip().splitlines()
    figures = [figure for row in rows for figure in row.split("\t")[1:]]
    assert figures
    assert all(re.fullmatch(r"\d+\.\d / \d+\.\d|–", figure) for figure in figures)


def test_users_text_stays_text_when_copied_and_exported(reader):
    reader.open("own.html")
    assert reader.browser.title == "viewshift report"
    section = reader.find(".table")
    copied = [line.split("\t")[0] for line in reader.copy(section).splitlines()]
    exported = [row[0] for row in csv.reader(reader.export(section, "CSV", "csv").splitlines())]
    for names in (copied, exported):
        assert not [name for name in names if name.startswith(("=", "@", "-", "+"))]
        assert {name.removeprefix("'") for name in names} >= set(AWKWARD)
    rendered = MarkdownIt().enable("table").render(reader.export(section, "Markdown", "md"))
    cells = ElementTree.fromstring(f"<div>{rendered}</div>").iter("td")
    assert {found.text for found in cells} >= set(AWKWARD)
    assert r"\textbackslash{}input\{x\}" in reader.export(section, "LaTeX", "tex")


def test_print_shows_every_table_whole_even_without_scripts(reader):
    # An A4 sheet on its side, less the margins.
    reader.open(size=(1030, 700), scripts=False, media="print")
    assert not reader.is_shown(reader.find("#filter"))
    shown = "t => [t.checkVisibility(), t.getBoundingClientRect().right]"
    found = reader.run(f"return [...document.querySelectorAll('table')].map({shown})")
    assert len(found) > 100
    assert all(is_shown for is_shown, _ in found)
    assert max(right for _, right in found) <= 1030
