import pytest

from tests.reports.generated import by_name, cell, document, footnotes, seeds, table


def corel(method, accuracies, task="D1->D2", **columns):
    return seeds("corel", task, method, accuracies, **columns)


def test_the_best_is_bold_but_never_one_that_saw_target_labels():
    cells = corel("tca", [0.5, 0.7]) + corel("gfk", [0.4, 0.4]) + corel("floral", [0.9, 0.9])
    found = table(cells + corel("tca", [0.8, 0.8], selection="oracle"), "corel: accuracy")
    assert [(row[0].text, row[1].text) for row in found.rows if row[1].bold] == [
        ("TCA", "60.0 ± 10.0")
    ]
    texts = by_name(found)
    assert "10% of the target's labels" in footnotes(found, texts["FLORAL", "Method"])
    assert "Oracle" in footnotes(found, texts["TCA [select=oracle]", "Method"])


def test_irregular_cells_say_why():
    cells = [
        *corel("tca", [0.5, 0.5], reason="One class takes all."),
        *corel("tca", [0.5, 0.5], "D1->D3"),
        *corel("gfk", [0.9]),
        cell("corel", "D1->D2", "gfk", None, 1, status="failed", reason="Out of memory."),
        *corel("gfk", [0.9, 0.9], "D1->D3"),
        *corel("jda", [0.4, 0.4]),
        *corel("car", [None, None], status="skipped", reason="Needs two views."),
    ]
    found = table(cells, "corel: accuracy")
    texts = by_name(found)
    partial = texts["GFK", "Mean"]
    assert (partial.text, partial.bold) == ("90.0", False)
    assert "Failed: Out of memory." in footnotes(found, partial)
    assert "Over 1 seed only (0), of 2." in footnotes(found, partial)
    assert texts["JDA", "Mean"].text == "–"
    assert texts["CAR", "D1->D2"].text == "skipped"
    assert "Needs two views." in footnotes(found, texts["CAR", "D1->D2"])
    assert "One class takes all." in footnotes(found, texts["TCA", "D1->D2"])


@pytest.mark.parametrize(("once", "note"), [(0, "One seed"), (1, "computed once")])
def test_a_single_value_has_no_standard_error(once, note):
    found = table(corel("tca", [0.5], once=once), "corel: accuracy")
    assert found.rows[0][1].text == "50.0"
    assert note in " ".join(found.notes.lines())


def test_dlrcs_table_has_tasks_down_and_names_its_sources():
    params = '{"n_components": 10}'
    cells = [
        cell("office-caltech", task, method, 0.4, data_note="an extract", params=params)
        for task in ("W->D", "C->A")
        for method in ("dlrc", "gfk", "sgf", "meda")
    ]
    found = table(cells, "DLRC Table 1")
    assert [text.text for text in found.header] == ["Task", "SGF", "GFK", "DLRC"]
    assert [row[0].text for row in found.rows] == ["C->A", "W->D", "Mean"]
    notes = " ".join(found.notes.lines())
    assert "Reconstruction: SGF (Gopalan" in notes
    assert "(the paper): GFK n_components=10" in notes
    assert "Data: an extract." in notes
    assert ("MEDA", "Mean") in by_name(table(cells, "every method"))


def test_corels_domains_are_counted():
    texts = by_name(table(corel("tca", [0.5]), "the domains"))
    assert [texts["Observations", name].text for name in ("D1", "D2", "D3")] == [
        "600",
        "400",
        "400",
    ]


@pytest.fixture(scope="module")
def forecasts():
    levels = {"mvt-dae": 0.5, "floral": 0.9, "persistence": 0.6, "tca": 0.4}
    return [
        cell("urban-nearby", f"Huizhou->{city}@{hours}h", method, level - hours / 100 + bonus)
        for method, level in levels.items()
        for city, bonus in (("Beijing", 0), ("Foshan", 0.1))
        for hours in ((1, 24) if method == "tca" else (24, 4, 1))
    ]


def test_table_2_has_horizons_down_and_method_and_city_across(forecasts):
    found = table(forecasts, "from Huizhou")
    assert [(text.text, span) for text, span in found.spans()][1:] == [
        *[("MVT-DAE", 2), ("FLORAL", 2), ("Persistence", 2)]
    ]
    assert [row[0].text for row in found.rows] == ["1 h", "4 h", "24 h", "Mean"]
    assert [text.text for text in found.rows[1][1:3]] == ["46.0 (23.0)", "56.0 (28.0)"]
    assert [text.bold for text in found.rows[1][1:]] == [False] * 4 + [True] * 2


def test_methods_with_fewer_horizons_are_compared_on_those(forecasts):
    texts = by_name(table(forecasts, "by horizon"))
    assert texts["TCA", "Mean"].text == "–"
    assert texts["TCA", "Mean of 1 h, 24 h"].text.startswith("32.5")
    assert texts["MVT-DAE", "Mean of 1 h, 24 h"].text.startswith("42.5")


def test_a_nearby_city_never_meets_the_papers_figures(forecasts):
    assert not [found for found in document(forecasts).tables if "that of" in found.title]


def test_gaps_from_published_figures_are_flagged():
    cells = [cell("office-caltech-full", "C->A", m, a) for m, a in (("tca", 0.43), ("tjm", 0.43))]
    found = table(cells, "CVPR 2014")
    near, far = found.rows[0][1:]
    assert (near.text, near.marks, far.text) == ("43.0 / 45.8", (), "43.0 / 46.8")
    assert "3 points below" in footnotes(found, far)
    assert "data differs" in table(corel("car", [0.9]), "Table 3").notes.general[0]


@pytest.mark.parametrize(("accuracy", "warned"), [(0.702, True), (0.8, False)])
def test_users_are_told_when_nothing_beats_the_better_control(accuracy, warned):
    levels = {"source-nn": 0.5, "source-linear": 0.7, "my.module:Mine": accuracy}
    cells = [cell("mine", "a->b", method, level, once=1) for method, level in levels.items()]
    scores, gains = document(cells).tables
    assert scores.rows[0][0].text == "my.module:Mine"
    assert scores.rows[1][1].text == "70.0 (35.0)"
    assert "over Source linear" in gains.title
    assert ("No method is shown to beat" in " ".join(gains.notes.lines())) is warned


@pytest.mark.parametrize(
    ("scores", "warned"),
    [([0.8, 0.81, 0.8], False), ([0.705] * 3, True), ([0.95, 0.55, 0.7], True)],
)
def test_without_target_labels_methods_are_ranked_by_the_label_free_score(scores, warned):
    cells = [
        cell("mine", "a->b", method, None, seed, label_free_score=value)
        for method, values in (("source-linear", [0.7] * 3), ("tca", scores))
        for seed, value in enumerate(values)
    ]
    (found,) = document(cells).tables
    assert "label-free score" in found.title
    assert [row[0].text for row in found.rows] == ["TCA", "Source linear"]
    assert ("No label-free score is clearly" in " ".join(found.notes.lines())) is warned
