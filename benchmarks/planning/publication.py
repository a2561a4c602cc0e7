"""Which cells the published results hold. No accuracy plays a part in the choice.

The two papers' suites get all that `reproduce` runs, on every task. A panel of methods then runs on
a sample of every suite's tasks, so that they can be compared on many kinds of data.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from viewshift.benchmarks.planning.batches import Workload, matching_tasks
from viewshift.benchmarks.planning.request import Request
from viewshift.benchmarks.planning.variants import chosen_variants
from viewshift.benchmarks.suites import PAPER_SUITES, SUITES
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue import CONTROLS, SuiteInfo
from viewshift.catalogue.methods import CORE
from viewshift.catalogue.registry import table_methods
from viewshift.hashing import short_hash

LEAN_PANEL = (
    "dlrc", "mvt-dae", "auto", "tca", "dasa", "coral", "ot", "arrls", "meda", "spl", "dann",
    "importance", "kmm", "em-prior", "bbse", "self-training",
)  # fmt: skip
PANEL = (
    *LEAN_PANEL, "dlrc-plus", "mvt-dae-plus", "jda", "linear-ot", "cmms",
    "cdan", "deep-coral", "dsan", "mcc", "shot", "tradaboost", "target-only",
)  # fmt: skip
SAMPLE_SIZE, LARGE_SAMPLE_SIZE = 5, 2
"""How many of a suite's tasks the panel runs on, and how many of a large suite's."""
LARGE_SUITES = ("office31", "amazon-text", "newsgroups")
"""The panel takes over five minutes on one task of these."""
WIDE_SUITES = ("reuters", "amazon-text", "newsgroups")
"""These have over 4,000 columns, and get the lean panel."""
PUBLISHED_SUITES = tuple(name for name in SUITES if name not in ("urban", "urban-nearby"))
"""`urban-cities` stands for those two, whose data is hard to get."""
SAMPLED_STUDIES = ("selection",)
"""These mirror no figure of a paper, so they run on a single task of each suite."""
# Views go missing in these by themselves, which is what the multi-view methods are for.
MISSING_VIEW_SUITES = ("extrasensory",)
MULTI_VIEW_PANEL = ("fine-tune", "consensus-svm", "dismute", "imt", "car", "floral")
# Methods that correct for the class shares have nothing to do until those are moved.
SHARES_SHIFT = {"label_shift": 0.1}
SHARES_SUITES = ("digits-offline", "mushroom", "phishing", "adult", "wine", "gas-drift")
SHARES_PANEL = ("auto", "meda", "coral", "importance", "em-prior", "bbse", "self-training")


def sampled_tasks(suite: SuiteInfo) -> list[str]:
    """The tasks that the panel runs on: those whose names have the lowest hashes."""
    return _first_by_hash(suite, LARGE_SAMPLE_SIZE if suite.name in LARGE_SUITES else SAMPLE_SIZE)


def published_studies(workloads: Iterable[Workload]) -> Iterator[Workload]:
    """What the published run keeps of the studies' workloads."""
    for workload in workloads:
        if workload.study not in SAMPLED_STUDIES:
            yield workload
        elif tasks := matching_tasks(workload.tasks, _first_by_hash(workload.suite.info, 1)):
            yield replace(workload, tasks=tasks)


def published_workloads(suites: Iterable[Suite], request: Request) -> list[Workload]:
    """The published run's cells on these suites, cut down to the request's tasks and seeds."""
    return [
        Workload(suite, chosen, chosen_variants(methods, suite.info), request.seeds, request.device)
        for usual in suites
        for suite, tasks, methods in _parts(usual)
        if (chosen := matching_tasks(tasks, request.tasks))
    ]


def only_methods(workloads: Iterable[Workload], names: Sequence[str]) -> list[Workload]:
    """What is left of the workloads for these methods and groups."""
    narrowed = []
    for workload in workloads:
        wanted = {variant.name for variant in chosen_variants(names, workload.suite.info)}
        if variants := [variant for variant in workload.variants if variant.name in wanted]:
            narrowed.append(replace(workload, variants=variants))
    return narrowed


def _first_by_hash(suite: SuiteInfo, n_tasks: int) -> list[str]:
    chosen = sorted(suite.tasks, key=short_hash)[:n_tasks]
    return [task for task in suite.tasks if task in chosen]


def _parts(suite: Suite) -> Iterator[tuple[Suite, Sequence[str], Sequence[str]]]:
    info, sample = suite.info, sampled_tasks(suite.info)
    core = CORE if info.name in PAPER_SUITES else ()
    everywhere = (*CONTROLS, *info.controls, *core, *table_methods(info))
    if info.paper_methods:
        yield suite, [task for task in info.tasks if task not in sample], everywhere
    yield suite, sample, (*everywhere, *(LEAN_PANEL if info.name in WIDE_SUITES else PANEL))
    if info.name in MISSING_VIEW_SUITES:
        yield suite, sample, MULTI_VIEW_PANEL
    if info.name in SHARES_SUITES:
        yield suite.with_options(SHARES_SHIFT), sample, (*CONTROLS, *SHARES_PANEL)
