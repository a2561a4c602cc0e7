"""Suites of numbers, through the harness that suites of classes use."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.dummy import DummyRegressor
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.naive_bayes import GaussianNB

from tests.manual import DOCS, code_blocks
from viewshift import InputError, make_shifted_blobs
from viewshift.baselines import SourceLinearRegressor
from viewshift.benchmarks import load_results, own_suite, run
from viewshift.benchmarks.floors.checking import check_floor
from viewshift.benchmarks.floors.floors import floors_from, read_floors, write_floors
from viewshift.benchmarks.running.scoring import Scorer
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.suites import SUITES
from viewshift.catalogue.registry import expand_methods
from viewshift.cli import main
from viewshift.reports.changes import Reading, changes
from viewshift.reports.jackknife import influences

pytestmark = pytest.mark.usefixtures("inline")

CARS = {"suites": "cars-offline", "tasks": "USA->Japan", "seeds": 3}
CHEAP = ["source-mean", "source-linear"]


class Centred(SourceLinearRegressor):
    """Undoes the target's offset, and gives an interval of a fixed width."""

    def _fit(self, problem):
        super()._fit(problem)
        self.offset_ = problem.target.array.mean(axis=0) - problem.source.array.mean(axis=0)

    def _predict(self, views, domain):
        moved = self.offset_ @ self.model_["weights"] * (domain == "target")
        return super()._predict(views, domain) - moved

    def predict_interval(self, X, coverage=0.8):
        return self.predict(X)[:, None] + 5 * coverage * np.array([-1, 1])


def lines(name="lines", unit=1.0, labelled=True):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(2, 120, 3))
    a, b = (unit * (50 + 10 * X[:, 0] + rng.normal(size=120)) for X in (A, B))
    return own_suite({"a": (A, a), "b": (B + 0.6, b if labelled else None)}, name, ["a->b"])


def status_of(*arguments):
    try:
        main(list(map(str, arguments)))
    except SystemExit as ending:
        return ending.code
    return 0


def test_the_metrics_are_scikit_learns_and_their_spread_is_the_rows():
    rng = np.random.default_rng(0)
    truth = 1e7 + rng.normal(size=4000)
    found = truth + rng.normal(size=4000)
    fields = Scorer(truth, np.ones(4000, bool), kind="numbers").fields(found)
    theirs = {"mae": mean_absolute_error, "rmse": root_mean_squared_error, "r2": r2_score}
    assert fields["metrics"] == pytest.approx({n: f(truth, found) for n, f in theirs.items()})
    stderr = np.sqrt((influences(fields["jackknife"], "mae") ** 2).sum())
    assert stderr == pytest.approx(abs(found - truth).std() / np.sqrt(4000), rel=0.3)
    constant = Scorer(np.full(9, 0.1), np.ones(9, bool), kind="numbers").fields(np.arange(9.0))
    assert set(constant["metrics"]) == {"mae", "rmse"}


def test_a_users_regressor_reaches_a_latex_table_in_ten_lines(capsys):
    (_, code), (_, shown) = code_blocks(DOCS / "guide/numbers.md")[-2:]
    assert sum(map(bool, code.splitlines())) <= 10
    exec(code, names := {"__name__": "__main__"})
    latex = names["latex"]
    assert shown.split() == capsys.readouterr().out.split()
    assert re.search(r"5-NN +& +\d\.\d{3} &", latex)
    assert "MAE (lower is better) on cars-offline" in latex


def test_a_method_of_the_other_kind_is_skipped_with_the_reason():
    methods = ["jda", GaussianNB(), DummyRegressor(), "source-mean", "source-linear"]
    suites, tasks = ["cars-offline", "digits-offline"], "USA->Japan,OptDigits->*"
    few = {"digits-offline.source_rows": 40, "digits-offline.target_rows": 40, "jda.max_iter": 1}
    cells = run(suites, methods, tasks=tasks, seeds=1, set=few).cells
    skipped = cells.query("status != 'ok'")
    assert {reason.partition(".")[0] for reason in skipped["reason"]} == {
        *("jda does not predict numbers", "GaussianNB does not predict numbers"),
        *("source-mean does not predict classes", "DummyRegressor does not predict classes"),
    }
    assert skipped["status"].tolist() == ["skipped"] * 4
    both = cells.query("method == 'source-linear'").set_index("suite")[["mae", "accuracy"]]
    assert both.loc[suites].notna().to_numpy().tolist() == [[True, False], [False, True]]
    results = load_results(metric="rmse")
    assert [results.table(suite=suite).metric for suite in suites] == ["rmse", "accuracy"]


def test_classes_and_numbers_are_ranked_apart_unless_they_are_named_together():
    X, y, X_target, y_target = make_shifted_blobs()
    blobs = own_suite({"a": (X, y), "b": (X_target, y_target)}, "blobs", ["a->b"])
    results = run(
        [lines(), blobs], ["source-linear", "source-trees"], seeds=1, set="source-trees.n_trees=5"
    )
    assert list(results.leaderboard().tasks) == ["blobs"]
    assert "Not shown: lines" in results.leaderboard().to_markdown()
    assert results.leaderboard(["blobs", "lines"]).to_frame()["rank"].notna().all()


def test_a_group_holds_only_the_methods_of_the_suites_kind():
    def names(group, suite):
        return [method.name for method in expand_methods([group], SUITES[suite].info)]

    assert names("controls", "corn") == [*CHEAP, "source-trees", "source-boosting"]
    assert {"jda", "majority"}.isdisjoint(names("all", "corn") + names("paper", "corn"))
    assert "source-mean" not in names("all", "wine")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"metric": "accuracy"}, "judges classes, but these labels are numbers. .* mae, rmse, r2"),
        ({"set": "cars-offline.label_shift=0.5"}, "label_shift has no meaning on cars-offline"),
        ({"set": "cars-offline.target_classes=0.5"}, "target_classes has no meaning"),
        ({"set": "cars-offline.target_labels=79"}, "Japan has no more than 78 rows"),
    ],
)
def test_what_has_no_meaning_for_numbers_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        run(**CARS, methods=CHEAP, **asked)


def test_given_labels_are_a_count_of_rows_and_only_held_out_rows_are_scored():
    suite = lines().with_options({"target_labels": 20, "held_out": 0.25})
    cells = run(suite, ["target-only", "source-linear"], seeds=1).cells.set_index("method")
    task = suite.draw("a->b", 0)
    assert (task.given.sum(), task.held_out.sum(), (task.given & task.held_out).sum()) == (
        20,
        30,
        0,
    )
    record = Store(Path("results")).get(cells.loc["target-only", "key"])
    errors = abs(record.predicted_labels() - task.target.labels)[task.held_out]
    assert cells.loc["target-only", "mae"] == pytest.approx(errors.mean())
    assert errors.mean() < 1.5 < 3 < cells.loc["source-linear", "mae"]


def test_intervals_are_scored_and_shown():
    suite = lines()
    results = run(suite, [Centred(), PLSRegression(1)], seeds=1)
    cells = results.cells.set_index("method")
    record = Store(Path("results")).get(cells.loc["Centred", "key"])
    errors = abs(record.predicted_labels() - suite.draw("a->b", 0).target.labels)
    assert cells.loc["Centred", "coverage"] == pytest.approx((errors <= 4).mean())
    assert cells.loc["Centred", "interval_width"] == pytest.approx(8)
    assert cells.loc["PLSRegression", ["mae", "coverage"]].isna().tolist() == [False, True]
    assert re.search(rf"Centred +\| +{100 * (errors <= 4).mean():.1f} .* 8.000", str(results))


class Backwards(Centred):
    def predict_interval(self, X, coverage=0.8):
        return super().predict_interval(X)[:, ::-1]


class Lost(Centred):
    def predict(self, X, domain=None):
        return super().predict(X, domain) * np.nan


def test_answers_that_are_no_numbers_or_intervals_fail_the_cell():
    cells = run(lines(), [Backwards(), Lost()], seeds=1).cells.set_index("method")
    assert set(cells["status"]) == {"failed"}
    assert "a finite low and high" in cells.loc["Backwards", "reason"]
    assert "predict gave nan" in cells.loc["Lost", "reason"]


def test_across_suites_an_error_is_over_the_best_controls_whatever_its_unit():
    suites = [lines("metres"), lines("microns", 1e6), lines("kilometres", 1e-3)]
    results = run(suites, [*CHEAP, Centred()], seeds=3)
    errors = results.cells.query("suite == 'metres'").groupby("method")["mae"].mean()
    ratio = errors["Centred"] / errors["source-linear"]
    board = results.leaderboard()
    row, alone = board.to_frame().loc["Centred"], results.leaderboard("metres").to_frame()
    assert (row["rank"], row["mean"], row["gain"]) == pytest.approx((1, ratio, 1 - ratio))
    assert 0 < row["low"] < row["gain"] < row["high"] < 1.2
    assert alone.loc["Centred", "mean"] == pytest.approx(errors["Centred"])
    assert "Relative MAE (lower is better)" in board.to_markdown()
    assert re.search(rf"Centred .* {ratio:.4f} ± 0", str(results))
    for suite, digits in (("microns", r"\d{6,7} ± \d+\*"), ("kilometres", r"0\.00\d{4,5} ± 0")):
        assert re.search(rf"Centred +\| +\*\*{digits}", results.table(suite=suite).to_markdown())


def test_a_page_of_numbers_opens_with_its_ranks_and_claims_no_classifiers_figures():
    run([lines(name) for name in "abc"], [*CHEAP, "tca"], seeds=1, out="out")
    assert not status_of("report", "--out", "out", "--format", "html")
    page = Path("out/report.html").read_text()
    assert re.search(r'<details class="entry" open>\s*<summary><b>Mean ranks on numbers', page)
    assert "TCA (Pan" in page
    assert "Matches published figures" not in page


def test_errors_in_different_units_have_no_mean_without_a_control():
    results = run([lines("metres"), lines("microns", 1e6)], [Centred(), PLSRegression(1)], seeds=1)
    numbers = results.leaderboard().to_frame()
    assert numbers["rank"].tolist() == [1, 2]
    assert numbers["mean"].isna().all()


def test_an_unlabelled_target_gets_a_score_without_units():
    suites = [lines("metres", 1, False), lines("microns", 1e6, False)]
    scores = run(suites, CHEAP, seeds=1).cells.groupby("method")["label_free_score"]
    assert scores.min().tolist() == pytest.approx(scores.max().tolist())
    assert scores.min()["source-mean"] < 0.1 < 0.8 < scores.min()["source-linear"]


def test_a_rule_chooses_by_error():
    space = {"source-linear.search_space": {"cost": [1e-5, 10.0]}}
    cells = run(**CARS | {"seeds": 1}, methods="source-linear", select="oracle", set=space).cells
    assert cells["mae"].item() < 5


@pytest.mark.parametrize(
    ("values", "keywords", "kind"),
    [
        (np.arange(300) * 7, {}, "numbers"),
        (np.arange(300) % 5, {}, "classes"),
        (np.arange(300) % 5, {"task": "numbers"}, "numbers"),
        (np.arange(300) % 5, {"metric": "r2"}, "numbers"),
        (np.arange(300) % 4 / 2, {}, "classes"),
    ],
)
def test_own_suite_tells_numbers_from_classes(values, keywords, kind):
    X = np.arange(300.0)[:, None]
    assert own_suite({"a": (X, values), "b": (X, None)}, **keywords).info.label_kind == kind


@pytest.mark.parametrize(
    ("y", "keywords", "message"),
    [
        (list("abab"), {"task": "numbers"}, "The y of a must hold a number"),
        ([1, 2, 1, 2], {"task": "classes", "metric": "mae"}, "mae judges numbers"),
        ([1, 2, 1, 2], {"task": "number"}, "Did you mean 'numbers'"),
    ],
)
def test_own_suite_refuses_a_kind_that_does_not_fit(y, keywords, message):
    with pytest.raises(InputError, match=message):
        own_suite({"a": (np.eye(4), y), "b": (np.eye(4), None)}, **keywords)


def test_a_floor_is_a_ceiling_one_percent_over_the_error(tmp_path):
    error = run(**CARS, methods="source-linear").cells["mae"].item()
    write_floors(tmp_path / "floors.csv", floors_from(Path("results"), tmp_path))
    (floor,) = read_floors(tmp_path / "floors.csv")
    assert floor.bound == pytest.approx(1.01 * error, rel=1e-3)
    assert check_floor(floor, tmp_path).status == "passed"
    stricter = check_floor(floor.at(0.98 * error, 1), tmp_path)
    assert (stricter.status, "in MAE against a ceiling" in stricter.reason) == ("failed", True)
    assert (
        "Its labels are numbers" in check_floor(replace(floor, metric="accuracy"), tmp_path).reason
    )


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_diff_allows_one_percent_of_an_error_in_any_unit(unit):
    old = run(lines(unit=unit), "source-linear", seeds=1)

    def reading(factor):
        cells = old.results.cells.assign(mae=old.results.cells["mae"] * factor)
        (change,) = changes(old.results, replace(old.results, cells=cells), old.catalogue, 1.0)
        return change.reading

    assert list(map(reading, (1.005, 1.02, 0.98))) == [Reading.SAME, Reading.WORSE, Reading.BETTER]


@pytest.mark.slow
def test_verify_checks_a_folder_and_its_export_and_finds_a_changed_error(capsys):
    key = run(**CARS, methods=CHEAP).cells["key"].iloc[0]
    assert not status_of("report", "--export", "paper")
    assert not status_of("verify", "--out", "paper", "--all")
    assert "Recomputed: 2 of 2" in capsys.readouterr().out
    (file,) = Path("results/cells").rglob(f"{key}*")
    record = Store(Path("results")).get(key)
    file.write_text(replace(record, metrics=record.metrics | {"mae": 1.0}).to_json())
    assert status_of("verify", "--all") == 1
    assert "mae is 1.00000, but" in capsys.readouterr().out
