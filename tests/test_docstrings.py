"""Public docstrings agree with the code, and every example prints what it shows.

`pytest tests/test_docstrings.py -k TCA` checks one name. baselines/tca.py is a model to follow.
"""

import doctest
import inspect
from importlib import import_module
from pkgutil import resolve_name

import pytest
from sklearn.base import BaseEstimator

from docs.reference.public import FOLDERS, ROOT, public_names
from tests.docstring_rules import attribute_faults, faults, reference_faults, run_examples
from viewshift.catalogue.methods import BUILT_IN

PUBLIC = public_names()
# The controls have no paper to cite.
CITING = {
    resolve_name(method.location)
    for method in BUILT_IN.values()
    if method.location and not method.citation.startswith("control")
}


def with_examples():
    """Every module, class and function of the package whose docstring has an example."""
    for package, folder in FOLDERS.items():
        for path in sorted((ROOT / folder).rglob("*.py")):
            if ">>> " in path.read_text(encoding="utf-8"):
                parts = path.relative_to(ROOT / folder).with_suffix("").parts
                module = import_module(".".join([package, *parts]).removesuffix(".__init__"))
                for test in doctest.DocTestFinder().find(module):
                    if test.examples:
                        yield test.name, resolve_name(test.name)


EXAMPLES = dict(with_examples())


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", PUBLIC)
def test_it_is_described(name):
    thing = PUBLIC[name]
    found = faults(thing) + (reference_faults(thing) if thing in CITING else [])
    assert not found, "\n".join(found)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(name):
    check_example(EXAMPLES[name], skipped_too=False)


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n, thing in EXAMPLES.items() if "+SKIP" in thing.__doc__])
def test_an_example_that_doctest_skips_runs_too(name):
    check_example(EXAMPLES[name], skipped_too=True)


def check_example(thing, skipped_too):
    """It prints what it shows, and the estimator that it fits has the listed attributes."""
    complaints, made = run_examples(thing, skipped_too)
    assert not complaints, complaints
    is_estimator = inspect.isclass(thing) and issubclass(thing, BaseEstimator)
    if is_estimator and thing in PUBLIC.values() and (skipped_too or "+SKIP" not in thing.__doc__):
        fitted = [value for value in made.values() if isinstance(value, thing)]
        assert fitted, "the example must keep a fitted `model`"
        found = [f for model in fitted for f in attribute_faults(thing, model, PUBLIC.values())]
        assert not found, "\n".join(found)
