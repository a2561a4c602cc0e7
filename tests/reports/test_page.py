"""What the page holds. test_browser.py tries it as a reader would."""

import html
import re
from itertools import chain

import numpy as np
import pandas as pd
import pytest

from tests.benchmarks.inline import run_inline
from tests.reports.generated import CATALOGUE, by_name, cell, document, results, table
from viewshift.benchmarks import run
from viewshift.benchmarks.api import load_results
from viewshift.benchmarks.suites.from_arrays import own_suite
from viewshift.reports import render
from viewshift.reports.claims.verdicts import tallies
from viewshift.reports.sentences import suite_answer
from viewshift.reports.tables.formats import flat_header, is_formula, plain_columns
from viewshift.reports.tables.latex import floating_table
from viewshift.reports.tables.model import Table, Text, texts
from viewshift.reports.web.contents import papers
from viewshift.reports.web.page import page


def words(page):
    page = re.sub(r'<span class="arrow">(.*?)</span>(<wbr>)?', r"\1", page)
    text = re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", page, flags=re.S)
    return " ".join(html.unescape(text).split())


def corel(levels):
    tasks = CATALOGUE.suites["corel"].tasks
    return [cell("corel", t, m, a, rows=200, once=1) for t in tasks for m, a in levels.items()]


def entries(cells):
    return {e.title: e for paper in papers(document(cells)) for e in paper.chapter.entries}


def test_a_user_s_report_is_about_their_data_alone(tmp_path, monkeypatch):
    run_inline(monkeypatch)
    frame = pd.DataFrame({"x": [0.1, 0.7, 0.4, 0.2] * 10, "z": [0.5, 1.5, 1.0, 2.0, 0.3] * 8})
    domain = {"left": frame[["x"]], "both": frame}, ["a", "b"] * 20
    suite = own_suite({"old": domain, "new": domain}, "mine", ["old->new"])
    run(suite, ["majority", "source-nn"], seeds=1, out=tmp_path)
    loaded = load_results(tmp_path)
    render.write_report(loaded.results, loaded.catalogue, tmp_path)
    said = words((tmp_path / "report.html").read_text("utf-8"))
    assert "old->new 32 40 left (1 column), both (2 columns) These are the rows" in said
    assert "Scaling: z-scores" in said
    assert not re.search("DLRC|claim|Suites", said)
    assert "not testable" not in (tmp_path / "claims.md").read_text("utf-8")


def test_a_suite_opens_with_its_answer():
    def answer(level):
        levels = {"source-nn": 0.5, "majority": 0.2, "tca": level}
        cells = [cell("mine", "a->b", m, a, once=1) for m, a in levels.items()]
        return words(render.render_page(results(cells), CATALOGUE))

    assert "TCA clearly beats the best control, Source 1-NN (50.0%). It scores 60.0%" in answer(0.6)
    assert "No method clearly beats the best control, Source 1-NN (50.0%)." in answer(0.502)


def test_every_table_and_figure_of_both_papers_is_listed_and_says_what_it_lacks():
    found = entries([*corel({"mvt-dae": 0.9, "meda": 0.8}), cell("reuters", "a->b", "dlrc", 0.5)])
    assert [title for title in found if not title.endswith("claims")] == [
        "DLRC Table 1",
        *(f"DLRC Figure {n}" for n in ("1", "2", "3", "4a", "4b", "4c")),
        *(f"MVT-DAE Table {n}" for n in range(1, 5)),
        *(f"MVT-DAE Figure {n}" for n in range(1, 7)),
    ]
    assert "no result" in found["DLRC Figure 1"].aside
    assert "not run" in found["MVT-DAE Figure 3"].aside
    ours, beside = found["MVT-DAE Table 3"].tables
    assert [row[0].text for row in ours.rows] == ["MVT-DAE"]
    assert beside.rows[0][1].text == "90.0 / 78.5"
    assert found["MVT-DAE Table 2"].tables[-1].rows[0][1].text == "76.4"
    placed = [c for title, e in found.items() if not title.endswith("claims") for c in e.claims]
    assert len(placed) == sum("(Section" not in c.statement for c in document([]).claims)


def test_the_count_of_claims_keeps_what_qualifies_them():
    losers = dict.fromkeys(["fine-tune", "dismute", "imt", "car"], 0.5)
    _, found = tallies(document(corel(losers | {"mvt-dae": 0.7, "source-nn": 0.9})).claims)
    assert found.held == "1 of 11 claims held"
    assert found.rest.startswith("1 did not, 9 not testable here. With MVT-DAE as we repaired it")
    assert found.rest.endswith("In 1 that held, a control scores higher still.")


def test_a_claim_s_evidence_exports_as_latex_that_needs_no_special_font():
    claims = document(corel({"mvt-dae": 0.9, "car": 0.5})).claims
    (claim,) = (claim for claim in claims if "baseline on Corel" in claim.statement)
    assert "MVT-DAE $-$ CAR" in floating_table(claim.evidence())


def test_each_exported_field_holds_one_number():
    header = texts("Method", "Mean", "Interval")
    rows = [
        [Text("1 of 2"), Text("47.7 ± 0.7 (45.0)", True, (1,)), Text("[-1.0, +2.5]")],
        texts("b", "skipped", "–"),
    ]
    columns = plain_columns(Table("", header, rows), header)
    assert [
        ",".join(f for fields in line for f in fields) for line in zip(*columns, strict=True)
    ] == [
        "Method,Mean,Mean stderr,Mean balanced,Interval low,Interval high",
        "1 of 2,47.7,0.7,45.0,-1.0,+2.5",
        "b,skipped,,,,",
    ]


def test_a_claim_s_evidence_and_every_other_table_export_as_numbers(published):
    evidence = [claim.evidence() for claim in published.claims if claim.judgement.findings]
    headings = set()
    for found in (*evidence, *published.tables):
        columns = plain_columns(found, flat_header(found))
        assert not [f for column in columns for line in column[1:] for f in line if is_formula(f)]
        headings |= {tuple(name.split()[-1] for name in column[0][1:]) for column in columns}
    assert ("stderr", "balanced") in headings
    assert ("balanced", "stderr") not in headings
    for found in evidence:
        _, *figures, _ = plain_columns(found, found.header)
        assert all(float(f or 0) < 100 for column in figures for line in column[1:] for f in line)
    first = zip(*plain_columns(evidence[0], evidence[0].header), strict=True)
    assert [",".join(chain(*line)) for line in first][:2] == [
        "Comparison,Difference,Interval low,Interval high,Tasks,Reading",
        "DLRC − SGF,+6.5,+4.4,+8.6,9,supported",
    ]


def test_the_fields_have_one_order_whatever_the_first_row_holds():
    header = texts("Method", "Mean")
    rows = [texts("once", "50.0 (40.0)"), texts("seeded", "47.7 ± 0.7 (45.0)")]
    assert plain_columns(Table("", header, rows), header)[1] == [
        ["Mean", "Mean stderr", "Mean balanced"],
        ["50.0", "", "40.0"],
        ["47.7", "0.7", "45.0"],
    ]


@pytest.mark.parametrize(
    ("printed", "opening"), [(0.3, "is at chance: 30.0%"), (0.6, "scores 60.0%")]
)
def test_how_mvt_dae_does_as_printed_is_said_before_any_verdict(printed, opening):
    study = [
        row | {"study": "ablation"} for row in corel({"mvt-dae": 0.98, "mvt-dae-literal": printed})
    ]
    made = document(corel({"mvt-dae": 0.98, "majority": 0.33, "car": 0.5}) + study)
    sentence = f"As printed, MVT-DAE {opening} on corel, where our repair scores 98.0%"
    said, claims = words(page(made)), render.report_texts(made)["claims.md"]
    assert said.index(sentence) < said.index("claims held")
    assert claims.index(sentence) < claims.index("| Verdict")


def test_the_interval_that_is_corrected_for_more_is_never_the_narrower():
    rng = np.random.default_rng(0)
    levels = {
        "tca": (0.7, 5),
        "source-nn": (0.6, 5),
        "majority": (0.3, 3),
        "source-trees": (0.4, 3),
    }
    cells = [
        cell("mine", "a->b", method, right.mean(), seed, outcomes=right)
        for method, (level, n_seeds) in levels.items()
        for seed, right in enumerate(rng.random((n_seeds, 200)) < level)
    ]
    made = document(cells)
    answer = suite_answer(made.groups[0], made.paired)
    gain, interval = (by_name(table(cells, "gained"))["TCA", c].text for c in ("Gain", "Interval"))
    assert f"{gain} points" in answer
    assert f"best of 1 method and 3 controls, is {interval}" in answer
