"""How the two air quality suites draw and scale a task."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator

from viewshift.benchmarks.suites.draws import check_counts
from viewshift.benchmarks.suites.scaling import Scaling, scaled_task
from viewshift.datasets.urban.samples import UrbanAir
from viewshift.tasks import Domain, Task

# The pollutants' level is the label, so both cities must share one scale for it.
_SCALING = {
    "pollutants": Scaling("source"),
    "weather": Scaling("per-domain"),
    "forecast": Scaling("per-domain"),
}

load_urban_air = cache(UrbanAir)


def urban(task: str, rng: Generator, source_rows: int, target_rows: int) -> Task:
    return _draw(task, rng, source_rows, target_rows, prefer_extract=False)


def urban_nearby(task: str, rng: Generator, source_rows: int, target_rows: int) -> Task:
    return _draw(task, rng, source_rows, target_rows, prefer_extract=True)


def _draw(
    task: str, rng: Generator, source_rows: int, target_rows: int, prefer_extract: bool
) -> Task:
    check_counts(source_rows=source_rows, target_rows=target_rows)
    air = load_urban_air(prefer_extract)
    cities, _, hours = task.partition("@")
    horizon = int(hours.removesuffix("h"))

    def draw_city(city: str, rows: int) -> Domain:
        samples = air.samples(city, horizon)
        drawn = rng.choice(samples, min(rows, len(samples)), replace=False)
        return air.domain(city, horizon, np.asarray(drawn))

    source, target = map(draw_city, cities.split("->"), (source_rows, target_rows))
    note = f"from {'an extract of' if air.is_extract else 'the whole of'} Microsoft's files"
    return replace(scaled_task(source, target, _SCALING, note), data_version=air.version)
