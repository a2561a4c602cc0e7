"""How the papers' suites of images and text, and the offline digits, load and draw a task.

A public function takes the task's name, a random stream, the suite's options and its pipeline.
"""

from collections.abc import Callable
from functools import cache, partial

from numpy.random import Generator

from viewshift.benchmarks.suites.draws import draw_per_class, draw_rows, shuffle
from viewshift.benchmarks.suites.options import check_counts, check_share
from viewshift.benchmarks.suites.pipeline import USUAL, Pipeline
from viewshift.datasets.backbones import DEFAULT_BACKBONES, parse_backbones
from viewshift.datasets.corel import load_corel
from viewshift.datasets.digits import load_offline_digits
from viewshift.datasets.msrc_voc import load_msrc_voc
from viewshift.datasets.office_caltech import load_surf, load_two_views
from viewshift.datasets.reuters import load_reuters
from viewshift.datasets.usps_mnist import load_usps_mnist
from viewshift.preprocessing import unscaled_task
from viewshift.tasks import Domain, Task

_loaded_corel = cache(load_corel)
_loaded_reuters = cache(load_reuters)


def digits_offline(
    task: str,
    rng: Generator,
    source_rows: int,
    target_rows: int,
    pipeline: Pipeline = USUAL["digits-offline"],
) -> Task:
    check_counts(source_rows=source_rows, target_rows=target_rows)
    draw = partial(draw_rows, source_rows=source_rows, target_rows=target_rows)
    return pipeline.run(_whole(task, load_offline_digits, pipeline), rng, draw)


def office_caltech(
    task: str, rng: Generator, rows_per_class: int, pipeline: Pipeline = USUAL["office-caltech"]
) -> Task:
    check_counts(rows_per_class=rows_per_class)
    draw = partial(draw_per_class, quota=lambda _: rows_per_class)
    return pipeline.run(_whole(task, load_surf, pipeline), rng, draw)


def office_caltech_full(
    task: str, rng: Generator, pipeline: Pipeline = USUAL["office-caltech-full"]
) -> Task:
    return pipeline.run(_whole(task, load_surf, pipeline), rng, shuffle)


def office_caltech_views(
    task: str,
    rng: Generator,
    rows_per_class: int,
    dslr_rows_per_class: int,
    pipeline: Pipeline = USUAL["office-caltech-views"],
) -> Task:
    check_counts(rows_per_class=rows_per_class, dslr_rows_per_class=dslr_rows_per_class)
    whole = _whole(task, load_two_views, pipeline)
    quota = dslr_rows_per_class if whole.source.name == "D" else rows_per_class
    return pipeline.run(whole, rng, partial(draw_per_class, quota=lambda _: quota))


def usps_mnist(task: str, rng: Generator, pipeline: Pipeline = USUAL["usps-mnist"]) -> Task:
    return pipeline.run(_whole(task, load_usps_mnist, pipeline), rng, shuffle)


def msrc_voc(task: str, rng: Generator, pipeline: Pipeline = USUAL["msrc-voc"]) -> Task:
    return pipeline.run(_whole(task, load_msrc_voc, pipeline), rng, shuffle)


def reuters(task: str, rng: Generator, pipeline: Pipeline = USUAL["reuters"]) -> Task:
    return pipeline.run(unscaled_task(*_loaded_reuters(*task.split("->"))), rng, shuffle)


def corel(
    task: str,
    rng: Generator,
    source_share: float,
    backbones: object,
    pipeline: Pipeline = USUAL["corel"],
) -> Task:
    check_share("source_share", source_share)
    chosen = parse_backbones(backbones)
    names = ", ".join(backbone.view for backbone in chosen)
    note = "" if chosen == DEFAULT_BACKBONES else f"features from the backbones {names}"
    whole = pipeline.whole(task, _loaded_corel(chosen).__getitem__, note)
    draw = partial(draw_per_class, quota=lambda rows: max(1, round(source_share * rows)))
    return pipeline.run(whole, rng, draw)


@cache
def _loaded(load: Callable[[str], Domain], name: str) -> Domain:
    return load(name)


def _whole(task: str, load: Callable[[str], Domain], pipeline: Pipeline) -> Task:
    return pipeline.whole(task, partial(_loaded, load))
