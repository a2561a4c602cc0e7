"""Progress is checked with gates and a fake clock, so that no test depends on how long it takes."""

import io
import os
import re
import sys
from threading import Event
from threading import enumerate as threads

import pytest

from tests.user_files import city, save
from viewshift import progress
from viewshift.predictor.fitting import fit_predictor
from viewshift.progress import step
from viewshift.shift.tables import measure_shift

PATIENCE = 60


class Work:
    """Stands for the clock, and for the event that work of so many seconds sets when it ends."""

    def __init__(self, seconds):
        self.now, self.seconds = 0, seconds

    def wait(self, seconds):
        self.now = min(self.now + seconds, self.seconds)
        return self.is_set()

    def is_set(self):
        return self.now == self.seconds


class Gate(io.StringIO):
    """A stream that lets work go on once something is written to it."""

    def __init__(self):
        super().__init__()
        self.written = Event()

    def write(self, text):
        length = super().write(text)
        self.written.set()
        return length


@pytest.fixture
def watch(monkeypatch, capsys):
    """What a watcher writes during work of so many seconds."""

    def run(seconds, *steps):
        work = Work(seconds)
        monkeypatch.setattr(progress, "QUIET_SECONDS", 2)
        monkeypatch.setattr(progress, "monotonic", lambda: work.now)
        monkeypatch.setattr(progress, "_under_way", [progress.Step(*one) for one in steps])
        progress._watch(work)
        out, err = capsys.readouterr()
        assert out == ""
        return err

    return run


def test_work_of_two_seconds_shows_nothing(watch):
    assert watch(2, ["Fitting"]) == ""
    assert watch(2.1, ["Fitting"]) == "Fitting (2 s)\n"


def test_a_log_gets_few_plain_lines(watch, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    lines = watch(600, ["Fitting"], ["Features", 4, 1], ["Reading \x1b[2J.csv", 10, 9]).splitlines()
    assert lines == [
        f"Features 25%, Reading ?[2J.csv 90% ({seconds} s)" for seconds in (2, 8, 26, 80, 242, 542)
    ]


def test_a_terminal_gets_one_line_that_is_erased(watch, monkeypatch):
    pty = pytest.importorskip("pty")
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(theirs, "w") as terminal:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", terminal)
            watch(3, ["Reading [b].csv", 4, 1])
        terminal.write("end")
        terminal.flush()
        shown = ""
        while not shown.endswith("end"):
            shown += os.read(screen.fileno(), 65536).decode()
    assert "Reading [b].csv 25% (2 s)" in shown
    assert "Reading [b].csv 25% (3 s)" in shown
    assert shown.count("\n") == 1
    # The cursor is shown again, and goes up to erase that line.
    assert re.search(r"\x1b\[\?25h\r\x1b\[1A\x1b\[2Kend$", shown)


def test_nested_steps_share_a_watcher_that_ends_with_them_even_on_a_fault(monkeypatch):
    monkeypatch.setattr(sys, "stderr", gate := Gate())
    before = set(threads())

    def fail():
        with step("Fitting"), step("Reading"):
            assert len(set(threads()) - before) == 1
            raise LookupError

    with pytest.raises(LookupError):
        fail()
    assert set(threads()) <= before
    assert gate.getvalue() == ""

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.001)
    with step("Fetching", 1):
        assert gate.written.wait(PATIENCE)
    assert gate.getvalue().startswith("Fetching 0% (")


def test_each_stage_of_a_user_s_work_is_a_step(steps, tmp_path):
    path = save(city(), tmp_path / "a.csv")
    model = fit_predictor(path, path, "air", method="source-nn")
    model.suggest(path, 3)
    measure_shift(path, city(seed=1))
    assert set(map(str, steps)) >= {
        "Reading a.csv",
        "Examining the columns",
        "Fitting source-nn on 60 rows",
        "Calibrating the confidence",
        "Labelling 60 rows 100%",
        "Picking rows",
        "Measuring the shift",
    }
