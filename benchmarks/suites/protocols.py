"""How each suite of images or text loads, scales and draws a task.

A public function takes the task's name, a random stream and the suite's options.
"""

from collections.abc import Callable
from functools import cache, lru_cache

from numpy.random import Generator

from viewshift.benchmarks.suites.draws import (
    check_counts,
    check_share,
    draw_per_class,
    draw_rows,
    shuffle,
)
from viewshift.benchmarks.suites.scaling import Scaling, scaled_task
from viewshift.datasets.backbones import DEFAULT_BACKBONES, Backbone, parse_backbones
from viewshift.datasets.corel import load_corel
from viewshift.datasets.digits import load_offline_digits
from viewshift.datasets.msrc_voc import load_msrc_voc
from viewshift.datasets.office_caltech import load_surf, load_two_views
from viewshift.datasets.reuters import load_reuters
from viewshift.datasets.usps_mnist import load_usps_mnist
from viewshift.tasks import Domain, Task

UNIT_ROWS = Scaling("none", unit_rows=True)
Z_SCORES = Scaling("per-domain")
UNIT_Z_SCORES = Scaling("per-domain", unit_rows=True)

# Enough for every task of one suite, at up to 60 MB each.
_TASKS_KEPT = 12


def digits_offline(task: str, rng: Generator, source_rows: int, target_rows: int) -> Task:
    check_counts(source_rows=source_rows, target_rows=target_rows)
    return draw_rows(_whole(task, load_offline_digits, UNIT_ROWS), rng, source_rows, target_rows)


def office_caltech(task: str, rng: Generator, rows_per_class: int) -> Task:
    check_counts(rows_per_class=rows_per_class)
    return draw_per_class(_whole(task, load_surf, Z_SCORES), rng, lambda _: rows_per_class)


def office_caltech_full(task: str, rng: Generator) -> Task:
    return shuffle(_whole(task, load_surf, Z_SCORES), rng)


def office_caltech_views(
    task: str, rng: Generator, rows_per_class: int, dslr_rows_per_class: int
) -> Task:
    check_counts(rows_per_class=rows_per_class, dslr_rows_per_class=dslr_rows_per_class)
    whole = _whole_office_views(task)
    quota = dslr_rows_per_class if whole.source.name == "D" else rows_per_class
    return draw_per_class(whole, rng, lambda _: quota)


def usps_mnist(task: str, rng: Generator) -> Task:
    return shuffle(_whole(task, load_usps_mnist, UNIT_ROWS), rng)


def msrc_voc(task: str, rng: Generator) -> Task:
    return shuffle(_whole(task, load_msrc_voc, UNIT_Z_SCORES), rng)


def reuters(task: str, rng: Generator) -> Task:
    return shuffle(_whole_reuters(task), rng)


def corel(task: str, rng: Generator, source_share: float, backbones: object) -> Task:
    check_share("source_share", source_share)
    whole = _whole_corel(task, parse_backbones(backbones))
    return draw_per_class(whole, rng, lambda rows: max(1, round(source_share * rows)))


@cache
def _loaded(load: Callable[[str], Domain], name: str) -> Domain:
    return load(name)


@lru_cache(_TASKS_KEPT)
def _whole(task: str, load: Callable[[str], Domain], scaling: Scaling) -> Task:
    source, target = (_loaded(load, name) for name in task.split("->"))
    return scaled_task(source, target, scaling)


@lru_cache(_TASKS_KEPT)
def _whole_office_views(task: str) -> Task:
    source, target = (_loaded(load_two_views, name) for name in task.split("->"))
    # Without unit rows, 800 z-scores would outweigh the other view some 28 times in length.
    return scaled_task(source, target, {"surf": UNIT_Z_SCORES, "inception-resnet": UNIT_ROWS})


@cache
def _whole_reuters(task: str) -> Task:
    return scaled_task(*load_reuters(*task.split("->")), UNIT_ROWS)


_loaded_corel = cache(load_corel)


@lru_cache(_TASKS_KEPT)
def _whole_corel(task: str, backbones: tuple[Backbone, ...]) -> Task:
    source, target = (_loaded_corel(backbones)[name] for name in task.split("->"))
    names = ", ".join(backbone.view for backbone in backbones)
    note = "" if backbones == DEFAULT_BACKBONES else f"features from the backbones {names}"
    return scaled_task(source, target, UNIT_Z_SCORES, note)
