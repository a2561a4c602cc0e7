"""A sample of a suite's tasks: how it is spread, and what its errors cover."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from tests.reports.generated import CATALOGUE, cell, document
from viewshift.benchmarks import load_results, run
from viewshift.benchmarks.experiments.task_sample import spread_sample
from viewshift.reports.groups import sides_and_horizon
from viewshift.reports.sampling import COVERS_TASKS
from viewshift.reports.scores import score

TASKS = CATALOGUE.suites["office-caltech-full"].tasks


@pytest.mark.parametrize(
    ("suite", "size"),
    [("office-caltech-full", 4), ("office31", 3), ("urban-cities", 8), ("heart", 8)],
)
def test_a_sample_is_spread_over_the_domains_and_horizons(suite, size):
    tasks = CATALOGUE.suites[suite].tasks
    sample = spread_sample(tasks, size)
    assert len(sample) == size
    assert sample == spread_sample(tasks[::-1], size)[::-1]
    assert set(spread_sample(tasks, size - 1)) < set(sample)
    for part in range(3):
        every, taken = (Counter(sides_and_horizon(t)[part] for t in ts) for ts in (tasks, sample))
        counts = [taken[name] for name in every]
        assert min(counts) >= 1
        assert max(counts) - min(counts) <= 2


def test_errors_and_intervals_cover_the_whole_suite_s_figures():
    levels = dict(zip(TASKS, np.random.default_rng(0).normal(0.55, 0.1, 12).round(2), strict=True))
    gain, variances, means, covered = 100 * np.mean([*levels.values()]) - 30, [], [], []
    for sample in list(combinations(TASKS, 5))[::8]:
        cells = [
            cell("office-caltech-full", task, method, level, once=1, sampled_from=12)
            for task in sample
            for method, level in (("meda", levels[task]), ("source-nn", 0.3))
        ]
        made = document(cells)
        control, meda = made.groups[0].variants
        means.append((found := score(meda, sample)).mean)
        variances.append(found.stderr**2)
        low, high = made.paired.difference(meda, control, sample).interval(1)
        covered.append(low < gain < high)
    assert np.mean(variances) == pytest.approx(np.var(means), rel=0.2)
    assert np.mean(covered) > 0.9


def test_the_published_sample_has_an_error_and_the_whole_suite_none(published):
    groups = {g.id.suite: g for g in published.groups if not g.id.study}
    whole, sampled = groups["office-caltech-full"], groups["office31"]
    # No seed changes MEDA on either suite, so any error is that of the choice of tasks.
    assert score(*whole.variants_of("meda"), whole.tasks).stderr is None
    assert score(*sampled.variants_of("meda"), sampled.tasks).stderr > 1
    assert COVERS_TASKS in published.overview_tables["headline"].notes.general


def test_only_a_drawn_sample_counts_as_one(inline, tmp_path):
    def notes(line):
        (tmp_path / "e.toml").write_text(
            f'suites = "cars-offline"\nmethods = "source-mean"\n{line}'
        )
        outcome = run(config=tmp_path / "e.toml")
        assert outcome.cells.equals(load_results().cells)
        return sorted(set(outcome.cells["task"])), outcome.table().to_markdown()

    tasks, drawn = notes("sample = 3")
    assert COVERS_TASKS in drawn
    assert COVERS_TASKS not in notes(f"tasks = {tasks}")[1]
