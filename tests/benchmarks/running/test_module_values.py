"""What a script sets outside a method's parameters is used, or refused."""

import importlib
import logging
import pickle
import sys

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from tests.benchmarks.toy import Toy, toy_batches, toy_suite
from viewshift import InputError
from viewshift.baselines import TCA
from viewshift.benchmarks import run
from viewshift.benchmarks.planning.provenance import reread_sources
from viewshift.benchmarks.planning.request import Options
from viewshift.benchmarks.running.module_values import module_values
from viewshift.benchmarks.running.runner import compute

HELPER = """
import os, threading

SETTING, CONFIG, HOME, LOCK = 0, {"depth": 0}, os.getcwd(), threading.Lock()
RATE = 0

def activation():
    return 0
"""
METHOD = """
import their_helper as helper
from tests.benchmarks.toy import Toy

print("loading")

class Mine(Toy):
    width = 0

    def _fit(self, problem):
        found = helper.SETTING, helper.CONFIG["depth"], helper.activation(), self.width
        raise ValueError((*found, getattr(helper.activation, "power", 0)))
"""


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "their_helper.py").write_text(HELPER)
    (tmp_path / "their_method.py").write_text(METHOD)
    reread_sources()
    yield tmp_path
    for name in ("their_helper", "their_method"):
        sys.modules.pop(name, None)


def test_values_set_in_a_module_reach_the_worker(folder):
    method = importlib.import_module("their_method")
    script = {"__name__": "__main__"}
    exec("def activation(): return 3", script)
    method.helper.SETTING, method.helper.CONFIG["depth"], method.Mine.width = 1, 2, 4
    method.helper.activation = script["activation"]
    method.helper.activation.power = 5
    batches = toy_batches(methods=(method.Mine(),), tasks=("a->b",), seeds=1)
    (record,) = compute(batches, Options(jobs=1))
    assert record.reason == "ValueError: (1, 2, 3, 4, 5)"


def test_another_machine_works_out_its_own_paths(folder):
    importlib.import_module("their_helper").RATE = 1
    assert ("their_helper", "HOME") in pickle.loads(module_values(["their_helper"]))
    sent = pickle.loads(module_values(["their_helper"], other_machine=True))
    assert sent["their_helper", "RATE"] == 1
    assert ("their_helper", "HOME") not in sent


def test_a_module_that_is_edited_and_not_reloaded_sends_no_old_value(folder, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("viewshift"), "propagate", True)
    helper = importlib.import_module("their_helper")
    assert module_values(["their_helper"])
    (folder / "their_helper.py").write_text(HELPER.replace("RATE = 0", "RATE = 10"))
    assert not module_values(["their_helper"])
    assert "their_helper was edited after it was imported" in caplog.text
    importlib.reload(helper)
    assert pickle.loads(module_values(["their_helper"]))["their_helper", "RATE"] == 10


def test_what_a_module_prints_as_it_loads_stays_out_of_the_tables(folder, capsys):
    toy_batches(methods=("their_method:Mine",))
    assert capsys.readouterr() == ("", "loading\n")


class WithState(Toy):
    def __init__(self):
        super().__init__()
        self.temperature, self._rng = 1.0, np.random.default_rng()


def with_attribute(estimator, name):
    setattr(estimator, name, 2.0)
    return estimator


@pytest.mark.parametrize(
    ("method", "name"),
    [
        (with_attribute(Toy(), "depth"), "Toy.depth"),
        (with_attribute(WithState(), "temperature"), "WithState.temperature"),
        (with_attribute(TCA(), "search_space"), "TCA.search_space"),
        (make_pipeline(with_attribute(GaussianNB(), "_floor")), "GaussianNB._floor"),
    ],
)
def test_an_attribute_that_is_no_parameter_is_refused(inline, method, name):
    with pytest.raises(InputError, match=f"{name} is set on the instance but is no parameter"):
        run(toy_suite(), method)


def test_what_the_constructor_or_a_fit_has_set_is_not_refused(inline):
    X, y = np.arange(8.0)[:, None], [0, 1] * 4
    methods = [WithState(), Toy().fit(X, y, X_target=X), make_pipeline(GaussianNB()).fit(X, y)]
    assert set(run(toy_suite(), methods, seeds=1).cells["status"]) == {"ok"}
