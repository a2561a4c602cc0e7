"""A sample of `tox -e full`, run through names that both release 0.1.0 and today's code have.

full_sample.csv lists its cells, all of seed 0, with their seconds in the run that 0.1.0 published.
They were chosen from those times alone, before any was timed again, so that each suite, study and
method has about the share of the sample that it had of that run. A method's variants in one study
of one task were taken together, or two or three of them where all would pass 12 s. So cells share
fewer stages here than in the whole run.
"""

import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from viewshift.benchmarks.planning import Batch, plan, requested_grids, study_grids
from viewshift.benchmarks.request import Options, Request
from viewshift.benchmarks.runner import run_sweep
from viewshift.benchmarks.suites import SUITES

with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
    SAMPLE = list(csv.DictReader(file))


def batches_of(rows):
    by_task = defaultdict(list)
    for row in rows:
        by_task[row["suite"], row["study"], row["task"]].append(row)
    for (suite, study, task), chosen in by_task.items():
        methods, variants = ([row[name] for row in chosen] for name in ("method", "variant"))
        request = Request(tuple(dict.fromkeys(methods)), (task,), seeds=1)
        grids = study_grids(study, request) if study else requested_grids([SUITES[suite]], request)
        for grid in grids:
            kept = [variant for variant in grid.variants if variant.method.name in methods]
            if kept and grid.suite.info.name == suite:
                for batch in plan(replace(grid, variants=kept)):
                    yield Batch(batch.suite, [c for c in batch.cells if c.variant in variants])


def load_data():
    """Fill the cache of features, which neither version is to be timed on."""
    for suite, task in {row["suite"]: row["task"] for row in SAMPLE}.items():
        SUITES[suite].draw(task, 0)


def run(out, rows=SAMPLE):
    """Plan, compute on one worker, store and log to MLflow."""
    run_sweep([batch for batch in batches_of(rows) if batch.cells], Options(Path(out), jobs=1))
