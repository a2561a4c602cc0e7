import io
import logging
import sys

import pandas as pd
import pytest

from tests.user_files import VIEW_FLAGS, city, save, write
from viewshift.benchmarks.cli import main

FIT = ["fit", "source.csv", "target.csv", "--label", "air", *VIEW_FLAGS, "--model", "model"]
FIT += ["--method", "source-linear"]
COMPARE = ["compare", "source.csv", "target.csv", "--label", "air", *VIEW_FLAGS]
COMPARE += ["--methods", "source-nn,source-linear", "--seeds", "2", "--jobs", "1"]
TARGET = city(30, seed=1, warmer=20)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with the two files; returns its status, output and errors."""
    save(city(), tmp_path / "source.csv")
    save(TARGET, tmp_path / "target.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for setting in ("handlers", "propagate", "level"):
        logger = logging.getLogger("viewshift")
        monkeypatch.setattr(logger, setting, getattr(logger, setting))

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return (stop.value.code, *capsys.readouterr())

    return run


def test_predict_prints_each_line_as_written_with_its_prediction(command, tmp_path):
    assert command(*FIT)[0] == 0
    status, output, _ = command("predict", "model", "target.csv")
    assert status == 0
    lines = (tmp_path / "target.csv").read_text().splitlines()
    assert [line.rsplit(",", 2)[0] for line in output.splitlines()] == lines
    assert (pd.read_csv(io.StringIO(output))["prediction"] == TARGET["air"]).mean() > 0.9


def test_a_reading_option_given_twice_is_for_each_file_in_turn(command, tmp_path):
    write(tmp_path / "source.csv", "Title\n" + city().to_csv(index=False))
    assert "--skip-rows 1 (if two files differ, give it twice" in command(*FIT)[2]
    assert "target.csv" in command(*FIT, "--skip-rows", "1")[2]
    status, _, summary = command(*FIT, "--skip-rows", "1", "--skip-rows", "0")
    assert status == 0
    assert "30 rows" in summary


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*COMPARE, "--label", "aire"], "source.csv has no column 'aire'. Did you mean 'air'?"),
        ([*COMPARE, "--view", "temp"], "--view takes the form"),
        ([*COMPARE, "--encoding", "utf-9"], "no encoding 'utf-9'"),
        ([*FIT, "--model", "./source.csv"], "also an input"),
        ([*FIT, "--set", "tca.n_components=2"], "the method is source-linear"),
        (["predict", "source.csv", "target.csv"], "not a viewshift model"),
        (["predict", "model", "target.csv", "--output", "target.csv"], "also an input"),
        (["predict", "model", "target.csv", "--output", "out.pdf"], "end the output's name in"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(command, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, output, errors = command(*arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_compare_scores_a_labelled_target_and_only_ranks_an_unlabelled_one(command, tmp_path):
    status, output, _ = command(*COMPARE)
    assert status == 0
    assert "Left out: time" in output
    assert "weather: 0.9" in output or "weather: 1.00" in output
    cells = pd.read_csv(tmp_path / "results" / "results.csv")
    assert set(zip(cells.task, cells.status, strict=True)) == {("source->target", "ok")}
    assert cells.accuracy[cells.method == "source-linear"].min() > 0.8

    save(TARGET.drop(columns="air"), tmp_path / "target.csv")
    status, output, _ = command(*COMPARE, "--out", "unlabelled")
    assert status == 0
    assert "label-free" in output.lower()
    assert pd.read_csv(tmp_path / "unlabelled" / "results.csv").accuracy.isna().all()
