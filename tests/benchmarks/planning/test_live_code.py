import pytest

from viewshift.benchmarks.planning.cell import as_json
from viewshift.benchmarks.planning.live_code import LiveCode

SCRIPT = """
import numpy as np
from viewshift.baselines import TCA

SCALE = np.arange(2000)
UNUSED = 1

def helper(x, power=2):
    return [value**power for value in x if value in {1, 2}] * SCALE

class Base(TCA):
    depth: int = 3

class Mine(Base):
    def __init__(self, strength=0.5):
        self.strength = strength

    @property
    def twice(self):
        return 2 * self.strength

    def _fit(self, problem):
        if problem:
            return helper(super()._fit(problem))

class Other(TCA):
    width = 1
"""


def made_of(script):
    names = {"__name__": "__main__"}
    exec(script, names)
    return LiveCode(names["Mine"])


@pytest.mark.parametrize(
    ("before", "after", "counts"),
    [
        ("value**power", "value*power", True),
        ("power=2", "power=3", True),
        ("{1, 2}", "{1, 3}", True),
        ("np.arange(2000)", "np.arange(2000) % 1999", True),
        ("int = 3", "int = 4", True),
        ("class Base(TCA):", "# Why.\nclass Base(TCA):", False),
        ("2 * self", "3 * self", True),
        ("if problem", "if not problem", True),
        ("UNUSED = 1", "UNUSED = 2", False),
        ("width = 1", "width = 2", False),
        (
            "        if problem:",
            '        """Fit."""\n\n        # Why.\n        if (problem):',
            False,
        ),
        ("class Mine(Base):", '\n\nclass Mine(Base):\n    """Mine."""', False),
    ],
)
def test_a_hash_follows_what_the_class_uses_and_nothing_else(before, after, counts):
    assert before in SCRIPT
    assert (made_of(SCRIPT).digest != made_of(SCRIPT.replace(before, after)).digest) == counts


def test_this_projects_modules_are_named_and_libraries_are_not():
    assert made_of(SCRIPT).modules == {"viewshift.baselines.tca"}


def test_a_module_that_a_method_imports_as_it_runs_is_named():
    script = SCRIPT.replace(
        "        if problem:", "        import helper, json\n        if problem:"
    )
    assert made_of(script).modules == {"viewshift.baselines.tca", "helper"}


def test_a_lambda_among_the_parameters_is_known_by_its_code():
    first, same, other = (lambda x: x + 1), (lambda x: x + 1), (lambda x: x + 2)
    assert as_json({"kernel": first}) == as_json({"kernel": same}) != as_json({"kernel": other})
