"""The headline by kind of data, and the advice."""

import re

import numpy as np
import pytest

from tests.reports.generated import CATALOGUE, by_name, cell, document, footnotes, seeds
from viewshift.catalogue import CONTROLS, NUMERIC_CONTROLS

IMAGES = "Image features, development"


def run(suite, levels, n_tasks=1, first=0, **columns):
    return [
        cell(suite, task, method, level, once=1, **columns)
        for task in CATALOGUE.suites[suite].tasks[first : first + n_tasks]
        for method, level in levels.items()
    ]


def rows(cells, name):
    found = document(cells).overview_tables[name]
    return {row[0].text: [text.text for text in row[1:]] for row in found.rows}


def advice(*gains, **columns):
    """With TCA this far above the control on each of some image data sets."""
    suites = "usps-mnist", "corel", "office31"
    cells = [
        row
        for suite, gain in zip(suites, gains, strict=False)
        for row in run(suite, {"source-nn": 0.5, "tca": 0.5 + gain}, **columns)
    ]
    return rows(cells, "advice")["Image features"]


def test_every_built_in_data_set_has_a_kind_and_every_rival_a_family():
    facts = {(suite.dataset, suite.kind, suite.shift) for suite in CATALOGUE.suites.values()}
    assert all(map(all, facts))
    assert len(facts) == len({dataset for dataset, _, _ in facts})
    rivals = [
        n for n, m in CATALOGUE.methods.items() if not m.is_supplied and not m.target_label_share
    ]
    in_families = [name for name, method in CATALOGUE.methods.items() if method.family]
    assert sorted(in_families) == sorted(set(rivals) - {*CONTROLS, *NUMERIC_CONTROLS})


def test_each_data_set_counts_once():
    cells = run("usps-mnist", {"source-nn": 0.3, "auto": 0.9})
    cells += run("office-caltech", {"source-nn": 0.4, "auto": 0.4}, n_tasks=5)
    cells += run("office-caltech-full", {"source-nn": 0.6, "auto": 0.6})
    assert rows(cells, "headline") == {IMAGES: ["2", "40.0", "70.0"]}


def test_the_control_is_each_suite_s_best_and_the_rival_is_the_row_s():
    same = {"dlrc": 0.1, "mvt-dae": 0.2, "auto": 0.3, "dlrc-plus": 0.9, "floral": 0.95}
    cells = run("usps-mnist", same | {"source-nn": 0.6, "majority": 0.1, "tca": 0.8, "jda": 0.7})
    cells += run("corel", same | {"source-nn": 0.1, "majority": 0.4, "tca": 0.5, "jda": 0.7})
    assert rows(cells, "headline")[IMAGES] == ["2", "50.0", "10.0", "20.0", "30.0", "70.0", "JDA"]
    assert "hindsight" in document(cells).overview_tables["headline"].title
    assert "FLORAL" not in str(document(cells).overview_tables)


def test_persistence_is_a_control_and_no_rival():
    cells = run("urban-nearby", {"source-nn": 0.4, "persistence": 0.7, "tca": 0.5})
    cells += run("corel", {"source-nn": 0.4, "tca": 0.5})
    found = rows(cells, "headline")["Air-quality forecasts"]
    assert found == ["1", "70.0", "50.0", "TCA"]


def test_tasks_that_only_the_paper_s_methods_ran_are_left_out_and_the_rest_named():
    panel = {"source-nn": 0.5, "dlrc": 0.4, "tca": 0.6, "auto": 0.7}
    cells = run("usps-mnist", panel, n_tasks=2) + run("office-caltech", panel, n_tasks=2)
    more = run("office-caltech", {"source-nn": 0.9, "dlrc": 0.9, "tca": 0.9}, n_tasks=7, first=2)
    assert rows(cells + more, "headline") == rows(cells, "headline")
    assert rows(cells + more, "compared-tasks")["office-caltech"][-2:] == ["2 of 9", "C->A, C->W"]
    for name in ("headline", "advice"):
        assert document(cells + more).overview_tables[name].title.endswith("on 4 of 11 tasks")


def test_held_out_data_stands_apart_and_a_method_tuned_on_it_is_marked():
    levels = {"source-linear": 0.5, "tca": 0.6}
    cells = run("msrc-voc", levels | {"auto": 0.2}) + run("corel", levels | {"auto": 0.8})
    # In that release, msrc-voc had shaped a control but none of the three principal methods.
    found = document([row | {"release": "0.2.0"} for row in cells]).overview_tables["headline"]
    texts, held_out = by_name(found), "Image features, held out"
    assert (texts[IMAGES, "Auto"].text, texts[held_out, "Auto"].text) == ("80.0", "20.0")
    assert "Not held out" in footnotes(found, texts[held_out, "Best control"])
    assert not texts[held_out, "Auto"].marks


def test_data_on_which_a_paper_s_method_was_skipped_gets_a_row_of_its_own():
    levels = {"source-nn": 0.5, "auto": 0.6}
    cells = run("reuters", levels | {"dlrc": 0.4}) + run("newsgroups", levels | {"auto": 0.9})
    cells += run("newsgroups", {"dlrc": None}, status="skipped")
    assert {name: (row[2], row[-1]) for name, row in rows(cells, "headline").items()} == {
        "Text, development": ("40.0", "60.0"),
        "Text (newsgroups), development": ("–", "90.0"),
    }


def test_a_method_with_fewer_seeds_or_other_code_is_not_pooled():
    task, levels = CATALOGUE.suites["corel"].tasks[0], {"source-nn": 0.5, "tca": 0.6}
    cells = [row for m, a in levels.items() for row in seeds("corel", task, m, [a, a + 0.1])]
    cells += seeds("corel", task, "jda", [0.9]) + seeds("corel", task, "gfk", [0.9] * 2, code="new")
    cells += run("usps-mnist", levels | {"jda": 0.9, "gfk": 0.9})
    assert rows(cells, "headline")["Image features"][2:] == ["62.5 ± 2.5", "TCA"]


@pytest.mark.parametrize(("n_seeds", "auto", "tca"), [(3, "50.0", "60.0"), (2, None, "66.0")])
def test_all_are_cut_to_a_headline_method_s_seeds_if_that_leaves_three(n_seeds, auto, tca):
    cells = seeds("wine", "white->red", "auto", [0.5] * n_seeds)
    for method, level in (("source-nn", 0.4), ("tca", 0.6)):
        cells += seeds("wine", "white->red", method, [level] * 4 + [0.9])
    found = document(cells + run("corel", {"source-nn": 0.5, "tca": 0.6})).overview_tables[
        "headline"
    ]
    means = {
        column: text.text.partition(" ")[0]
        for (row, column), text in by_name(found).items()
        if row.startswith("Ordinary tables")
    }
    assert (means.get("Auto"), means["Best rival"]) == (auto, tca)
    assert ("share: wine (3)." in " ".join(found.notes.general)) is (n_seeds == 3)


def test_a_kind_with_no_method_on_all_of_its_suites_gets_no_advice():
    cells = run("usps-mnist", {"source-nn": 0.5, "tca": 0.9})
    cells += run("corel", {"source-nn": 0.5, "jda": 0.9})
    assert rows(cells, "advice") == {"Image features": ["not judged", *["–"] * 6]}


@pytest.mark.parametrize(("second", "is_marked"), [(0.99, True), (0.98, False)])
def test_a_suite_is_saturated_if_two_methods_reach_99_percent(second, is_marked):
    cells = run("usps-mnist", {"source-nn": 0.5, "tca": 0.6})
    cells += run("corel", {"source-nn": 0.5, "tca": 1.0, "jda": second})
    found = document(cells).overview_tables["headline"]
    assert ("Saturated: on corel," in footnotes(found, found.rows[0][0])) is is_marked


def test_a_clear_gain_is_advised_with_its_worst_case():
    use, best, gain, _, worst, ahead, _ = advice(0.2, 0.13, -0.03)
    assert [use, best, gain, worst, ahead] == ["TCA", "TCA", "+10.0", "-3.0 on office31", "2 of 3"]


@pytest.mark.parametrize(
    ("gains", "rows"),
    [
        ((0.4, -0.01, -0.01), 1000),
        ((0.008, 0.008), 20_000),
        ((0.05, 0.05), 20),
        ((-0.1, -0.1), 1000),
    ],
    ids=["on one data set alone", "under a point", "within the interval", "a loss"],
)
def test_an_unclear_gain_is_not(gains, rows):
    use = advice(*gains, rows=rows)[0]
    assert use.endswith("Source 1-NN: no method clearly beats the control")
    assert use.startswith("TCA or ") is (sum(gains) > 0)


@pytest.mark.parametrize(("once", "n_notes"), [(0.95, 1), (0.7, 0)])
def test_a_higher_mean_that_is_not_advised_is_named(once, n_notes):
    cells = run("usps-mnist", {"source-nn": 0.5, "tca": 0.6, "jda": once})
    for suite in ("corel", "office31"):
        cells += run(suite, {"source-nn": 0.5, "tca": 0.6, "jda": 0.47})
    found = document(cells).overview_tables["advice"]
    best = found.rows[0][2]
    assert (best.text, len(best.marks)) == ("TCA", n_notes)
    note = r"JDA gains more, \+13\.0, but not clearly: \[.*\], ahead on 1 of 3\."
    assert len(re.findall(note, footnotes(found, best))) == n_notes


def test_two_seeds_give_no_advice():
    cells = run("usps-mnist", {"source-nn": 0.5, "tca": 0.9}) + run("corel", {"source-nn": 0.5})
    cells += seeds("corel", "D1->D2", "tca", [0.9, 0.9])
    assert rows(cells, "advice")["Image features"][0] == "not judged"


def test_independent_data_sets_narrow_the_interval_and_suites_of_one_do_not():
    def width(*suites):
        right = np.random.default_rng(0).random((2, 1000)) < [[0.5], [0.7]]
        cells = [
            row
            for suite in (*suites, "wine")
            for method, outcomes in zip(("source-nn", "tca"), right, strict=True)
            for row in run(suite, {method: outcomes.mean()}, outcomes=outcomes)
        ]
        low, high = map(float, rows(cells, "advice")["Image features"][3].strip("[]").split(","))
        return high - low

    alone = width("office-caltech")
    assert width("office-caltech", "office-caltech-full") == pytest.approx(alone, rel=0.08)
    assert width("office-caltech", "corel") == pytest.approx(alone / 2**0.5, rel=0.08)


def test_another_protocol_gets_its_own_advice_and_stays_out_of_the_headline():
    usual = [r for s in ("wine", "corel") for r in run(s, {"source-nn": 0.5, "bbse": 0.4})]
    levels, protocol = {"source-nn": 0.5, "bbse": 0.8}, '{"label_shift":0.1}'
    cells = usual + [r for s in ("wine", "corel") for r in run(s, levels, protocol=protocol)]
    assert rows(cells, "headline") == rows(usual, "headline")
    assert rows(cells, "advice")["Class shares moved [label_shift=0.1]"][0] == "BBSE"
    assert rows(cells, "gains-by-method")["BBSE"] == [*["-10.0 (-10.0)"] * 2, "+30.0 (+30.0)"]


def test_a_family_is_shown_by_its_best_member():
    levels = {"source-nn": 0.5, "tca": 0.6, "gfk": 0.7, "kmm": 0.4}
    cells = run("wine", levels) + run("corel", levels)
    assert rows(cells, "gains-by-family")["wine"][1:] == ["+20.0 GFK", "-10.0 KMM"]
