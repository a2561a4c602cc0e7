"""What a whole sweep costs, what parallel work gains, and what the harness adds."""

import itertools
import time

import pytest

from tests.speed.processes import child_seconds
from viewshift.reports.results import Results

pytestmark = pytest.mark.speed

# Some tasks of every suite. Starting up weighs more here than in a whole reproduction.
SOME_TASKS = "C->*,MNIST->*,MSRC->*,orgs->*,D1->*,Shenzhen->Beijing@*"
# Twice the measured share.
MOST_HARNESS_SHARE = 0.126
ONE_DRAW = ["run", "--tasks", "MNIST->*", "--seeds", 1, "--jobs", 1]


def test_a_run_with_nothing_to_compute_against_starting_python(compare, current, tmp_path):
    def run():
        return current.viewshift("run", "--out", tmp_path).stdout

    def start():
        return current.script("import pandas, sklearn")

    table = run()
    # The floor is twice as long as the imports.
    again, _ = compare(run, start, 0.8, slack=0.375, reference_rounds=3, clock=child_seconds)
    assert again == table


def test_two_workers_against_one(compare, current, tmp_path):
    folders = (tmp_path / str(number) for number in itertools.count())

    def sweep(jobs):
        return current.viewshift(
            "run", "--seeds", 10, "--jobs", jobs, "--out", next(folders)
        ).stdout

    # A machine's first sweep fills its caches, and would be the one on two workers.
    current.viewshift(*ONE_DRAW, "--methods", "source-nn", "--out", next(folders))
    two, one = compare(
        lambda: sweep(2), lambda: sweep(1), 1.7, slack=0.15, rounds=1, clock=time.perf_counter
    )
    assert two == one


def test_the_harness_s_share_of_a_reproduction(benchmark, current, request, tmp_path):
    """Processor time. On one worker, the rest of the harness has a core to itself."""
    command = ["reproduce", "--no-studies", "--seeds", 1, "--jobs", 1, "--tasks", SOME_TASKS]
    finished = benchmark.pedantic(lambda: current.viewshift(*command, "--out", tmp_path), rounds=1)
    total, cells = finished.seconds, Results.read(tmp_path).cells
    inside = (cells["fit_seconds"] + cells["predict_seconds"]).sum()
    figure = f"{total - inside:.0f} s beside {inside:.0f} s in methods: {total / inside - 1:.1%}"
    request.node.user_properties.append(("figure", figure))
    assert total / inside - 1 < MOST_HARNESS_SHARE
