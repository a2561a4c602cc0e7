"""Tables in which the paper's methods ran every task, and the others a sample."""

import pytest

from tests.reports.generated import CATALOGUE, by_name, cell, document, footnotes, results, table
from viewshift.reports.tables.paper import paper_table

TASKS = CATALOGUE.suites["corel"].tasks
SAMPLE = TASKS[:2]


def sampled(suite, tasks, sample, of_paper="car"):
    """The sample is easy, so the worse method would lead if each had its own tasks."""
    levels = {"source-nn": 0.3, of_paper: 0.5, "meda": 0.4}
    return [
        cell(suite, task, method, level + 0.4 * (task in sample), rows=100, once=1)
        for method, level in levels.items()
        for task in (sample if method == "meda" else tasks)
    ]


@pytest.fixture(scope="module")
def cells():
    return sampled("corel", TASKS, SAMPLE)


def test_each_mean_is_over_one_set_of_tasks_and_names_it(cells):
    found = table(cells, "corel: accuracy")
    texts = by_name(found)
    shown = {m: [texts[m, c].text for c in ("Mean of 2", "Mean")] for m in ("CAR", "MEDA")}
    assert shown == {"CAR": ["90.0", "63.3"], "MEDA": ["80.0", "–"]}
    assert texts["CAR", "Mean of 2"].bold
    assert "Mean of 2 is over D1->D2 and D1->D3." in found.notes.general
    assert paper_table(results(cells), CATALOGUE).to_frame()["Mean of 2"]["MEDA"] == 80


def test_a_sample_of_forecasts_has_a_mean_though_no_horizon_is_whole():
    tasks = [f"Huizhou->{city}@{h}h" for city in ("Beijing", "Foshan") for h in (1, 4)]
    texts = by_name(table(sampled("urban-nearby", tasks, tasks[::3], "mvt-dae"), "by horizon"))
    assert [texts[m, "Mean of 2"].text[:4] for m in ("MVT-DAE", "MEDA")] == ["90.0", "80.0"]


def test_gains_over_other_tasks_stand_in_another_table(cells):
    whole, part = (found for found in document(cells).tables if "points gained" in found.title)
    assert [(row[0].text, row[3].text) for row in whole.rows] == [("CAR", "6")]
    assert [(row[0].text, row[3].text) for row in part.rows] == [("CAR", "2"), ("MEDA", "2")]
    assert part.title.endswith("on 2 of 6 tasks")


def test_a_gain_that_lacks_a_skipped_task_says_so(cells):
    more = [cell("corel", SAMPLE[0], "spl", 0.9, rows=100, once=1)]
    more += [cell("corel", SAMPLE[1], "spl", None, status="skipped", once=1)]
    found = table(cells + more, "on 2 of 6 tasks")
    assert "D1->D2 only, so not comparable" in footnotes(found, by_name(found)["SPL", "Method"])


def test_a_suite_that_was_only_sampled_says_so(cells):
    found = table([row for row in cells if row["task"] in SAMPLE], "corel: accuracy")
    assert "Over 2 of the suite's 6 tasks." in found.notes.general


def test_a_verdict_still_uses_every_task(cells):
    more = [cell("corel", task, "mvt-dae", 0.95, rows=100, once=1) for task in TASKS]
    (claim,) = (c for c in document(cells + more).claims if "baseline on Corel" in c.statement)
    assert [f.difference.n_tasks for f in claim.judgement.findings if f.difference] == [6]
