"""Which floors the project has.

`tox -e floors -- [METHOD ...]` measures those that the file lacks, and these methods' again.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from tests.contract.methods import ONLY_LABELS
from tests.paper_suites import PAPER_SUITES
from viewshift.arguments import split_names
from viewshift.benchmarks.floors import floors as file
from viewshift.benchmarks.floors.checking import floor_batches, records_of
from viewshift.benchmarks.suites import SUITES
from viewshift.catalogue import CONTROLS
from viewshift.catalogue.methods import BUILT_IN, CORE
from viewshift.catalogue.registry import expand_methods
from viewshift.metrics import ACCURACY

FILE = Path(__file__).with_name("floors.csv")
REUSE = Path(os.environ["VIEWSHIFT_REUSE"]) if os.environ.get("VIEWSHIFT_REUSE") else None
# No full copy of this suite's data was measured.
UNMEASURED = {"urban"}
# These are measured on their own rows and on all tasks, or those named here.
WHOLE_SUITES = (*PAPER_SUITES, "digits-offline", "office-caltech-full", "office-caltech-views")
ALL_TASKS = {"urban-cities": "*@1h,*@24h"}
QUICK_TASK = {"digits-offline": "*", "office-caltech-full": "W->D"}
# These are measured on one task of each suite, as is every method on the other suites.
ON_ONE_TASK = {
    *("dann", "cdan", "deep-coral", "dsan", "mcc", "shot", "importance", "kmm", "ot"),
    *("em-prior", "bbse", "self-training", "tradaboost"),
}
SAMPLE = {"source_rows": 400, "target_rows": 400}


def identity(floor):
    return floor.check, floor.suite, floor.tasks, floor.method


def needed():
    """Every floor that there must be, unmeasured. "quick" ones run by default."""
    for name, suite in SUITES.items():
        if name not in UNMEASURED:
            for check, tasks, method in _of_suite(name, suite.info):
                options = {} if name in WHOLE_SUITES else SAMPLE
                metric = ACCURACY if method in ONLY_LABELS else suite.info.metric
                place = {"suite": name, "tasks": tasks, "method": method, "options": options}
                yield file.Floor(check=check, **place, metric=metric, measured=0, margin=0)


def _of_suite(name, info):
    is_whole, one, every = name in WHOLE_SUITES, info.tasks[0], ALL_TASKS.get(name, "*")
    for method in CORE if is_whole else ["source-linear"]:
        yield "quick", QUICK_TASK.get(name, one), method
    for method in (each.name for each in expand_methods(["all"], info) if each.name in BUILT_IN):
        on_one = method in ON_ONE_TASK or not is_whole
        yield "all", one if on_one else every, method
        # Every floor has the controls beside it, on the same tasks.
        if method in CONTROLS and not on_one:
            yield "all", one, method


def measured(floor):
    """The floor at today's score, or None if a cell has none."""
    records = records_of(floor_batches(floor, FILE.parent), REUSE)
    if faults := [record for record in records if record.status != "ok"]:
        print(floor.name, faults[0].status, faults[0].traceback or faults[0].reason, flush=True)
        return None
    mean = floor.measure.scale * fmean(record.metrics[floor.metric] for record in records)
    margin = file.usual_margin("random_state" in records[0].cell.params, floor.seeds)
    return replace(floor.at(mean, margin), data=records[0].cell.data_note)


def update(methods):
    """The file is written after each floor, so that this can be stopped and started again."""
    known = {identity(floor): floor for floor in file.read_floors(FILE)}
    wanted = list(needed())
    for floor in wanted:
        is_due = floor.method in methods or identity(floor) not in known
        if is_due and (found := measured(floor)):
            known[identity(floor)] = found
            file.write_floors(FILE, filter(None, (known.get(identity(f)) for f in wanted)))


if __name__ == "__main__":
    update(split_names(",".join(sys.argv[1:])))
