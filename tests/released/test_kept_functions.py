"""Functions that the product no longer calls still do what they did in version 0.1.0."""

import pytest
import typer

from tests.benchmarks.inline import run_inline
from tests.benchmarks.toy import TOY, toy_suite
from tests.reports.generated import CATALOGUE, cell, results
from viewshift.benchmarks.cli.options import OutputFormat
from viewshift.benchmarks.cli.sweeping import show, sweep_and_print
from viewshift.benchmarks.planning.request import Options, Request
from viewshift.reports.arms import make_grids, shared_tasks

FIRST, SECOND, THIRD = CATALOGUE.suites["corel"].tasks[:3]


@pytest.fixture
def uneven():
    cells = [cell("corel", task, "source-nn", 0.625) for task in (FIRST, SECOND, THIRD)]
    return results([*cells, *(cell("corel", task, "meda", 0.75) for task in (FIRST, THIRD))])


def test_shared_tasks_are_those_that_every_arm_finished(uneven):
    (grid,) = make_grids(uneven, CATALOGUE)
    assert shared_tasks(grid.arms, [THIRD, SECOND, FIRST]) == [THIRD, FIRST]


def test_show_prints_the_tables(uneven, tmp_path, capsys):
    show(uneven, OutputFormat.MD, tmp_path)
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert any("MEDA" in row and "75.0" in row for row in rows)


def test_sweep_and_print_prints_what_it_ran_and_exits_if_a_cell_failed(
    tmp_path, monkeypatch, capsys
):
    def sweep(*methods, **request):
        asked = Request(methods, ("a->b",), seeds=1, **request)
        sweep_and_print([toy_suite()], asked, Options(tmp_path), OutputFormat.MD)

    run_inline(monkeypatch)
    sweep("source-nn")
    assert "toy: accuracy" in capsys.readouterr().out
    with pytest.raises(typer.Exit) as ending:
        sweep(TOY, overrides={TOY: {"fault": "raise"}})
    assert ending.value.exit_code == 1
