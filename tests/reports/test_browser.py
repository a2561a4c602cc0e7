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

pytestmark = pytest.mark.slow

DESKTOP, PHONE = (1280, 800), (400, 850)
ENTER, TAB = "\ue007", "\ue004"
both_widths = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    studies = [row for row in whole_grid([], n_seeds=3, rows=40, n_tasks=2) if row["study"]]
    names = [*AWKWARD, "</script><script>document.title='run'</script>"]
    own = [cell("mine", "a->b", name, 0.5 + n / 100, once=1) for n, name in enumerate(names)]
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
    assert re.match(r"\d+ methods on 22 suites", reader.find("#run").text)
    assert [re.sub(r"\d+", "N", title.text) for title in reader.all(".paper h2")] == [
        *["DLRC: N of N claims held", "MVT-DAE: N of N claims held"]
    ]
    assert reader.box(headline if size == DESKTOP else advice)["bottom"] < size[1]
    assert reader.run("return document.documentElement.scrollHeight") < 6 * size[1]
    assert not reader.run("return performance.getEntriesByType('resource').length")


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
    reader.find("#filter").send_keys("mvt dae, car")
    shown = reader.shown(section)
    assert [row[0] for row in shown] == ["Method", "CAR", "MVT-DAE"]
    assert reader.shown(reader.all("#mvt-dae-table-3 > .table")[1])[0] == ["Task", "CAR", "MVT-DAE"]
    assert next(tables(reader.export(section, "Markdown", "md").replace("**", ""))) == shown
    header, *rows = csv.reader(reader.export(section, "CSV", "csv").splitlines())
    assert header[:3] == ["Method", "Mean", "Mean stderr"]
    assert rows == [[row[0], *" ± ".join(row[1:]).split(" ± ")] for row in shown[1:]]
    body = reader.export(section, "LaTeX", "tex").split("\\midrule\n")[1].split("\\bottomrule")[0]
    plain = re.sub(r"\\textbf\{(.*?)\}", r"\1", body).replace(r"$\pm$", "±")
    assert plain == "".join(" & ".join(row) + " \\\\\n" for row in shown[1:])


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
    section = reader.all(".table")[1]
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
