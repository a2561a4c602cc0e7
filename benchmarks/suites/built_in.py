"""A built-in suite's description and tasks under any options. Its code is imported on use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from viewshift.benchmarks.suites.options import check_choice, check_counts, check_share
from viewshift.benchmarks.suites.protocols import USUAL_PROTOCOL, Protocol, domain_names, rest_tasks
from viewshift.benchmarks.suites.scaling_rules import RULES
from viewshift.benchmarks.suites.suite import Suite, TaskMaker
from viewshift.catalogue import (
    AUTO,
    REST,
    SCALES,
    Rule,
    Scaling,
    SuiteInfo,
    in_words,
    without_scaling,
)
from viewshift.errors import InputError
from viewshift.hashing import short_hash

if TYPE_CHECKING:
    from viewshift.tasks import Task

ALL_ROWS = "all"
_ROW_COUNTS = ("source_rows", "target_rows")
# The options that decide the tasks or the pipeline. The others go to the suite's own function.
_COMMON_OPTIONS = (*USUAL_PROTOCOL, "scale", "splits")


@dataclass(frozen=True)
class BuiltIn(TaskMaker):
    info: SuiteInfo
    """With one source a task. Its `seed_draws` may name options in braces."""
    options: Mapping[str, Any]
    maker: str = ""
    """ "module:function" in this package, for a suite that loads and draws in its own way."""
    loader: str = ""
    """Otherwise "module:function" in `datasets`, which gives a domain by its name."""
    note: str = ""
    """For a suite with a loader: what a reader must know about its data."""
    every_split: tuple[str, ...] = ()
    """The tasks under the option `splits=all`."""
    no_rest: str = ""
    """Why its domains cannot be pooled as sources, if they cannot."""

    def suite(self) -> Suite:
        defaults = USUAL_PROTOCOL | dict(self.options)
        return Suite(self.describe(defaults), self, defaults)

    def describe(self, options: Mapping[str, Any]) -> SuiteInfo:
        protocol = Protocol.among(options)
        self._check(options)
        tasks = self.every_split if options.get("splits") == "all" else self.info.tasks
        if protocol.sources == REST:
            if self.no_rest:
                raise InputError(
                    f"sources=rest has no meaning on {self.info.name}: {self.no_rest}."
                )
            tasks = rest_tasks(tasks)
        draws, scaling = self._draws(options), in_words(self._rule(options))
        return protocol.describe(replace(self.info, tasks=tasks, seed_draws=draws, scaling=scaling))

    def __call__(
        self, task: str, rng: np.random.Generator, options: Mapping[str, Any], scaled: bool = True
    ) -> "Task":
        from viewshift.benchmarks.suites.draws import draw_rows
        from viewshift.benchmarks.suites.pipeline import Pipeline

        options = {**USUAL_PROTOCOL, **self.options, **options}
        self.check_task(task, options)
        rule = self._rule(options) if scaled else without_scaling(self._rule(options))
        pipeline = Pipeline(rule, Protocol.among(options), domain_names(self.info.tasks))
        own = {name: value for name, value in options.items() if name not in _COMMON_OPTIONS}
        function: Callable[..., Any] = resolve_name(self._location)
        if self.maker:
            drawn: Task = function(task, rng, **own, pipeline=pipeline)
            return drawn
        limits = [None if count == ALL_ROWS else count for count in map(own.pop, _ROW_COUNTS)]
        whole = pipeline.whole(task, partial(function, **own), self.note)
        return pipeline.run(whole, rng, lambda rows, stream: draw_rows(rows, stream, *limits))

    @cached_property
    def edition(self) -> str:
        from viewshift.benchmarks.planning.provenance import source_digest
        from viewshift.datasets.fetch import checksums_digest

        code = source_digest([__name__, self._location.partition(":")[0]])
        facts = f"{code}{checksums_digest()}{self._location}{sorted(self.options.items())}"
        return short_hash(facts)

    @property
    def _location(self) -> str:
        return f"{__package__}.{self.maker}" if self.maker else f"viewshift.datasets.{self.loader}"

    def _check(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            if "rows" in name and not (self.loader and value == ALL_ROWS):
                check_counts(**{name: value})
        check_share("source_share", options.get("source_share", 1))
        check_choice("splits", options.get("splits", "first"), ("first", "all"))
        check_choice("scale", options.get("scale", AUTO), SCALES)

    def _rule(self, options: Mapping[str, Any]) -> Rule:
        rule = RULES[self.info.name]
        if "scale" in options and isinstance(rule, Scaling):
            return rule._replace(mode=options["scale"])
        return rule

    def _draws(self, options: Mapping[str, Any]) -> str | None:
        if self.maker:
            return self.info.seed_draws and self.info.seed_draws.format(**options)
        counts = [
            f"{options[name]:,} {name.removesuffix('_rows')}"
            for name in _ROW_COUNTS
            if options[name] != ALL_ROWS
        ]
        return f"at most {' and '.join(counts)} rows" if counts else None
