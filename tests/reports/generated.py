"""Made-up results with known answers."""

import json
import zlib
from itertools import product

import numpy as np
import pandas as pd

from viewshift.benchmarks import api
from viewshift.benchmarks.planning.studies import STUDIES
from viewshift.benchmarks.suites.lookup import catalogue
from viewshift.reports.document import Document
from viewshift.reports.jackknife import from_outcomes
from viewshift.reports.ranks import rank_methods, rankable_groups
from viewshift.reports.results import COLUMNS, DRAW_COLUMNS, Results, pack

UNPUBLISHED = ("urban", "urban-nearby")
CATALOGUE = catalogue()
AWKWARD = [
    "=1+1", "<b>x</b>", "a_b & 50%", "a|b", "$x$", "_a_ *b* `c`", "[a](b)", r"\input{x} ~^#",
    "&amp; --", "北京 é", "@SUM(1)", "-2+3",
]  # fmt: skip


def cell(suite, task, method, accuracy, seed=0, *, rows=1000, setting=None, **columns):
    """The first rows are right, unless `outcomes` says which are."""
    outcomes = columns.pop("outcomes", None)
    if outcomes is None:
        outcomes = np.arange(rows) < round((accuracy or 0) * rows)
    units = columns.pop("units", np.arange(len(outcomes)))
    shown = [f"{name}={value}" for name, value in sorted((setting or {}).items())]
    shown += [f"select={columns['selection']}"] if columns.get("selection") else []
    blank = {name: {str: "", int: 0, float: np.nan}[kind] for name, kind in COLUMNS.items()}
    scored = {"accuracy": accuracy, "balanced_accuracy": accuracy and accuracy / 2}
    kept = {"outcomes": pack(outcomes), "jackknife": from_outcomes(outcomes, units)}
    return (
        blank
        | {"suite": suite, "task": task, "method": method, "seed": seed, "status": "ok"}
        | {"variant": f"{method} [{', '.join(shown)}]" if shown else method}
        | {"setting": json.dumps(setting or {}), "params": "{}", "format": 2, "device": "cpu"}
        | {"draw": str(zlib.crc32(units.tobytes())), "units": units}
        | ({} if accuracy is None else scored | kept)
        | columns
    )


def seeds(suite, task, method, accuracies, **columns):
    return [cell(suite, task, method, a, seed, **columns) for seed, a in enumerate(accuracies)]


def results(cells):
    units = {row["draw"]: row["units"] for row in cells}
    draws = pd.DataFrame([(d, pack(u)) for d, u in units.items()], columns=list(DRAW_COLUMNS))
    frame = pd.DataFrame(cells, columns=list(COLUMNS)).assign(key=range(len(cells)))
    return Results(frame.astype(COLUMNS), draws)


def document(cells):
    return Document(results(cells), CATALOGUE)


def ranking(cells):
    return rank_methods(rankable_groups(document(cells).groups)[0])


def table(cells, title):
    return next(found for found in document(cells).tables if title in found.title)


def by_name(found):
    """A table's cells by row and column."""
    return {
        (row[0].text, heading.text): text
        for row in found.rows
        for heading, text in zip(found.header, row, strict=True)
    }


def footnotes(found, text):
    return " ".join(note for note, n in found.notes.footnotes.items() if n in text.marks)


def whole_grid(methods, n_seeds, rows, n_tasks=None):
    """Every published suite, and every study as the harness lays it out."""
    rng = np.random.default_rng(0)
    cells = []

    def add(suite, tasks, method, **columns):
        level = 0.45 + zlib.crc32(f"{method}{suite.dataset}{columns}".encode()) % 30 / 100
        once = suite.seed_draws is None and method not in ("mvt-dae", "gtl", "tsc", "floral")
        for task in tasks[:n_tasks]:
            for seed in range(1 if once else n_seeds):
                right = rng.random(rows) < level + rng.normal(0, 0.02)
                extra = {"outcomes": right, "once": int(once), **columns}
                cells.append(cell(suite.name, task, method, right.mean(), seed, **extra))

    for suite in CATALOGUE.suites.values():
        for method in (*methods, *suite.controls) if suite.name not in UNPUBLISHED else ():
            every = method in ("mvt-dae", "floral", "consensus-svm", "persistence", "source-linear")
            tasks = [t for t in suite.tasks if every or "@" not in t or t.endswith(("@1h", "@24h"))]
            add(suite, tasks, method)
    for study, parts in STUDIES.items():
        for part in parts:
            suite = CATALOGUE.suites[part.suite]
            for variant in part.variants:
                columns = {"study": study, "selection": variant.selection}
                columns["setting"] = {**variant.changes, **part.lost_views}
                if study == "convergence":
                    columns["curve"] = _curve(variant.method)
                add(suite, part.tasks or suite.tasks, variant.method, **columns)
    return cells


def published_run(rows=200, n_seeds=3):
    """The published run's suites, methods and tasks, outside the studies, with made-up results."""
    return _made_up(api.reproduction(True, studies=False, seeds=n_seeds).workloads(), rows)


def reproduction(rows=200, n_seeds=3):
    """The same for `viewshift reproduce --no-studies`."""
    return _made_up(api.reproduction(studies=False, seeds=n_seeds).workloads(), rows)


def _made_up(groups, rows):
    rng, cells = np.random.default_rng(0), []
    for group in groups:
        columns = {"protocol": json.dumps(group.suite.protocol, separators=(",", ":"))}
        for method in (variant.method.name for variant in group.variants):
            level = 0.5 + zlib.crc32(f"{method}{group.suite.info.dataset}".encode()) % 30 / 100
            for task, seed in product(group.tasks, range(group.seeds)):
                right = rng.random(rows) < level
                place = group.suite.info.name, task, method
                cells.append(cell(*place, right.mean(), seed, outcomes=right, **columns))
    return cells


def _curve(method):
    steps = list(range(1, 61))
    if method == "dlrc":
        values = {
            "constraint_residual": [0.85**step for step in steps],
            "rank_residual": [0.92**step for step in steps],
        }
    else:
        values = {"target_accuracy": [None if s % 3 else 0.7 - 0.5 / s for s in steps]}
    return json.dumps({"step": steps, **values})
