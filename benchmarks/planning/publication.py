"""Which cells the published results hold. No accuracy plays a part in the choice.

The methods of a paper's table run on all of its tasks. A panel of methods then runs on a sample of
every suite's tasks, so that they can be compared on many kinds of data in about two hours.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from viewshift.benchmarks.planning.batches import Workload, matching_tasks
from viewshift.benchmarks.planning.provenance import short_hash
from viewshift.benchmarks.planning.request import DEFAULT_METHOD, Request
from viewshift.benchmarks.planning.variants import chosen_variants
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue import CONTROLS, SuiteInfo

PANEL = (
    "dlrc", "mvt-dae", "dlrc-plus", "mvt-dae-plus", "auto",
    "tca", "jda", "dasa", "coral", "linear-ot", "ot", "arrls", "meda", "spl", "cmms",
    "dann", "cdan", "deep-coral", "dsan", "mcc", "shot",
    "importance", "kmm", "em-prior", "bbse", "self-training", "tradaboost", "target-only",
)  # fmt: skip
# The panel gets one task where a source has over five million values, four where it has at most
# 128 columns, and otherwise two.
LARGE_SUITES = ("reuters", "office31", "amazon-text", "newsgroups")
NARROW_SUITES = (
    "urban", "urban-nearby", "mushroom", "phishing", "adult", "wine", "heart", "gas-drift",
    "weight-lifting",
)  # fmt: skip
STANDARD_SUITE = "office-caltech-full"
"""Most papers report its mean over all tasks, so the default method runs on all of them too."""
# Methods that correct for the class shares have nothing to do until those are moved.
SHARES_SHIFT = {"label_shift": 0.1}
SHARES_SUITES = ("digits-offline", "mushroom", "phishing", "adult", "wine", "gas-drift")
SHARES_PANEL = ("auto", "meda", "coral", "importance", "em-prior", "bbse", "self-training")


def sampled_tasks(suite: SuiteInfo) -> list[str]:
    """The tasks that the panel runs on: those whose names have the lowest hashes."""
    count = 1 if suite.name in LARGE_SUITES else 4 if suite.name in NARROW_SUITES else 2
    chosen = sorted(suite.tasks, key=short_hash)[:count]
    return [task for task in suite.tasks if task in chosen]


def published_grids(suites: Iterable[Suite], request: Request) -> list[Workload]:
    """The published run's cells on these suites, cut down to the request's tasks and seeds."""
    return [
        Workload(suite, chosen, chosen_variants(methods, suite.info), request.seeds, request.device)
        for usual in suites
        for suite, tasks, methods in _parts(usual)
        if (chosen := matching_tasks(tasks, request.tasks))
    ]


def only_methods(grids: Iterable[Workload], names: Sequence[str]) -> list[Workload]:
    """What is left of the grids for these methods and groups."""
    narrowed = []
    for grid in grids:
        wanted = {variant.name for variant in chosen_variants(names, grid.suite.info)}
        if variants := [variant for variant in grid.variants if variant.name in wanted]:
            narrowed.append(replace(grid, variants=variants))
    return narrowed


def _parts(suite: Suite) -> Iterator[tuple[Suite, Sequence[str], Sequence[str]]]:
    info, sample = suite.info, sampled_tasks(suite.info)
    everywhere = (*CONTROLS, *info.controls, *info.paper_methods)
    if "floral" in everywhere:
        everywhere += ("target-only",)
    if info.name == STANDARD_SUITE:
        everywhere += (DEFAULT_METHOD,)
    if info.paper_methods:
        yield suite, [task for task in info.tasks if task not in sample], everywhere
    yield suite, sample, (*everywhere, *PANEL)
    if info.name in SHARES_SUITES:
        yield suite.with_options(SHARES_SHIFT), sample, (*CONTROLS, *SHARES_PANEL)
