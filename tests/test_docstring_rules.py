"""The rules for docstrings notice each kind of fault, when it is put into a good docstring."""

import pytest

from docs.reference.public import public_names
from tests.docstring_rules import attribute_faults, faults, reference_faults, run_examples
from viewshift import make_shifted_blobs
from viewshift.baselines import TCA
from viewshift.benchmarks.suites.from_arrays import own_suite
from viewshift.preprocessing import ViewScaler

COMPONENTS = "n_components : int, default=20"


def spoil(monkeypatch, thing, old, new):
    assert old in thing.__doc__
    monkeypatch.setattr(thing, "__doc__", thing.__doc__.replace(old, new))


@pytest.mark.parametrize(
    ("thing", "old", "new", "complaint"),
    [
        (TCA, "Transfer component analysis:", "k;", "does not begin with a sentence"),
        (TCA, COMPONENTS, "n_directions : int, default=20", "but the signature has"),
        (TCA, COMPONENTS, "n_components : int, default=30", "default=20"),
        (TCA, COMPONENTS, "n_components : int", "default=20"),
        (TCA, COMPONENTS, "n_components", "n_components has no type"),
        (TCA, "default=False", "default=0", "default=False"),
        (TCA, '{"linear", "primal"}', '{"primal", "linear"}', "default first"),
        (TCA, "The number of directions to keep.", "L.", "n_components needs its meaning"),
        (TCA, "The penalty on", "Lambda, a penalty on", "regularisation needs its meaning"),
        (TCA, "The source's labels, sorted.", "", "classes_ needs its meaning"),
        (TCA, ">>> ", "", "no example"),
        (TCA.fit, "callback : ", "hook : ", "fit(): Parameters lists"),
        (TCA.score, "(n_rows,)\n", "(n_rows,), default=None\n", "y is required"),
        (make_shifted_blobs, "Returns", "Notes", "no Returns section"),
    ],
)
def test_a_faulty_description_is_noticed(monkeypatch, thing, old, new, complaint):
    checked = thing if thing is make_shifted_blobs else TCA
    assert not faults(checked)
    spoil(monkeypatch, thing, old, new)
    assert complaint in "\n".join(faults(checked))


def test_a_missing_reference_is_noticed(monkeypatch):
    spoil(monkeypatch, TCA, "References", "Notes")
    assert reference_faults(TCA)


def test_a_wrong_output_and_a_wrong_attribute_are_noticed(monkeypatch):
    spoil(monkeypatch, TCA, "(50, 2)", "(50, 3)")
    spoil(monkeypatch, TCA, "projection_ :", "weights_ :")
    complaints, made = run_examples(TCA)
    assert "Expected:\n    (50, 3)" in complaints
    assert attribute_faults(TCA, made["model"], public_names().values()) == [
        "weights_ is listed, but not fitted",
        "projection_ is fitted, but not listed",
    ]


def test_a_skipped_example_runs_on_request(monkeypatch):
    spoil(monkeypatch, make_shifted_blobs, "in X]", "in nothing]  # doctest: +SKIP")
    assert not run_examples(make_shifted_blobs)[0]
    assert "NameError" in run_examples(make_shifted_blobs, skipped_too=True)[0]


def test_names_come_from_the_exports_and_from_the_manual_once_each():
    names = public_names()
    assert names["viewshift.baselines.TCA"] is TCA
    assert names["viewshift.preprocessing.ViewScaler"] is ViewScaler
    assert names["viewshift.benchmarks.own_suite"] is own_suite
    assert len(set(names.values())) == len(names)
