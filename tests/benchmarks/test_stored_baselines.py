import logging
import shutil
from pathlib import Path

import pytest

from tests.benchmarks.toy import toy_suite
from tests.manual import DOCS
from viewshift import InputError
from viewshift.benchmarks import load_results, run
from viewshift.benchmarks.api import refresh_results
from viewshift.benchmarks.export import export_results
from viewshift.cli import app
from viewshift.reports.comparable import running_release

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def theirs():
    methods = ["majority", "source-nn", "source-cosine"]
    return run(toy_suite(), methods, tasks="a->b", seeds=3, out="theirs")


def places(results):
    return sorted(set(zip(results.cells["task"], results.cells["seed"], strict=True)))


def files_of(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_tasks_and_seeds_are_the_baselines_unless_they_are_given(theirs):
    assert places(run(toy_suite(), "tca", baselines="theirs")) == places(theirs)
    assert len(places(run(toy_suite(), "tca", baselines="theirs", seeds=5))) == 5
    assert len(places(run(toy_suite(), "tca", baselines="theirs", tasks="*"))) == 2 * 3


def test_baselines_are_neither_computed_nor_copied_nor_changed(theirs):
    before = files_of("theirs")
    ours = run(toy_suite(), "tca", baselines="theirs")
    assert ours.n_computed == len(list(Path("results/cells").iterdir())) == 3
    assert set(load_results().cells["method"]) == {"tca"}
    assert files_of("theirs") == before


def test_with_no_methods_nothing_is_run_or_written(theirs):
    alone = run(toy_suite(), baselines="theirs", seeds=2)
    assert (alone.n_computed, len(alone.cells)) == (0, 3 * 2)
    assert not Path("results").exists()


def test_the_folder_remembers_its_baselines_and_does_without_them_once_they_go(theirs, caplog):
    run(toy_suite(), "tca", baselines="theirs")
    assert len(load_results().table().to_frame()) == 4
    shutil.rmtree("theirs")
    with caplog.at_level(logging.WARNING):
        assert load_results().table().to_frame().index.tolist() == ["TCA"]
    assert "theirs holds no results" in caplog.text


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"baselines": "nowhere"}, "nowhere holds no results"),
        ({"baselines": ["theirs"]}, "one folder"),
        ({"baselines": "published"}, "hold nothing on these tasks of toy. Their suites are: adult"),
        ({"baselines": "theirs", "tasks": "b->a"}, "hold nothing on these tasks"),
        ({"baselines": "theirs", "set": {"toy.rows": 20}}, r"of toy \[rows=20\]"),
        ({"metric": "auc"}, "no metric 'auc'"),
    ],
)
def test_a_bad_request_stops_before_any_work(theirs, options, complaint):
    with pytest.raises(InputError, match=complaint):
        run(toy_suite(), "tca", **options)
    assert not Path("results").exists()


@pytest.mark.slow
def test_an_export_keeps_the_published_baselines_and_can_be_baselines_itself():
    run("digits-offline", "tca", tasks="MNIST->*", seeds=1, baselines="published")
    export_results(refresh_results(Path("results")), Path("paper"))
    assert "MEDA" in load_results("paper").leaderboard().to_frame().index
    ours = run("digits-offline", "majority", baselines="paper", out="ours")
    origins = ours.leaderboard().to_frame()["results"].to_dict()
    assert origins == {"Majority": "own", "TCA": f"stored {running_release()}"}


def test_the_metric_decides_the_tables_and_no_cell(theirs):
    again = run(toy_suite(), "majority", tasks="a->b", seeds=3, out="theirs", metric="macro_f1")
    assert again.n_computed == 0
    assert again.table().to_frame()["a->b"].item() == pytest.approx(
        100 * again.cells["macro_f1"].mean()
    )
    assert "Macro F1" in repr(again)


def test_the_published_cells_are_kept_once_and_open_by_either_name():
    assert not list((DOCS / "results").glob("*.csv*"))
    keys = load_results("published").cells["key"]
    assert len(keys) > 10_000
    assert load_results(DOCS / "results").cells["key"].equals(keys)


def test_report_takes_baselines_and_several_suites(theirs, capsys):
    run(toy_suite(), "tca", seeds=3)
    app(["report", "--baselines", "theirs"], standalone_mode=False)
    assert "Leaderboard on toy" in capsys.readouterr().out
    words = "report --baselines theirs --suites toy --methods tca --against majority --format csv"
    app(words.split(), standalone_mode=False)
    header, *rows = capsys.readouterr().out.splitlines()
    assert "toy p_holm" in header
    assert [row.partition(",")[0] for row in rows] == ["TCA", "Majority"]
