"""A generated suite, and methods that misbehave on request."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from tests.synthetic import shifted_blobs
from viewshift.base import TransferClassifier
from viewshift.benchmarks.planning.batches import plan, requested_workloads
from viewshift.benchmarks.planning.request import Request
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue import SuiteInfo
from viewshift.errors import NotApplicableError
from viewshift.numerics.neighbours import nearest_labels
from viewshift.tasks import Domain, Task

TOY = "tests.benchmarks.toy:Toy"
CLASS_NAMES = np.array(["=1+1", "it's", "plain"])


def toy_suite(seed_draws="rows", version="v1", noise=2.0, labelled=True):
    def make_task(name, rng, options):
        data = shifted_blobs(options["rows"], 40, (4, 3, 2), noise=noise, seed=rng.integers(1000))
        source = Domain("a", dict(zip("xyz", data.Xs, strict=True)), CLASS_NAMES[data.ys])
        truth = CLASS_NAMES[data.yt] if labelled else None
        return Task(source, Domain("b", dict(zip("xyz", data.Xt, strict=True)), truth), version)

    info = SuiteInfo("toy", "generated", ("a->b", "b->a"), "toy", seed_draws)
    return Suite(info, make_task, {"rows": 30})


def toy_batches(suite=None, methods=("source-nn",), **request):
    grids = requested_workloads([suite or toy_suite()], Request(methods, **{"seeds": 2, **request}))
    return [batch for grid in grids for batch in plan(grid)]


def cells_of(batches):
    return [cell for batch in batches for cell in batch.cells]


class Toy(TransferClassifier):
    """1-NN on noisy rows. A `fault` strikes always, or only until the file `once` exists."""

    search_space = {"jitter": (0.1, 50.0)}

    def __init__(self, jitter=0.1, seconds=0.0, fault="", once="", random_state=None):
        self.jitter = jitter
        self.seconds = seconds
        self.fault = fault
        self.once = once
        self.random_state = random_state

    def _fit(self, problem):
        if self.fault and not (self.once and Path(self.once).exists()):
            if self.once:
                Path(self.once).touch()
            self._strike()
        time.sleep(self.seconds)
        noise = np.random.default_rng(self.random_state).normal(size=problem.source.array.shape)
        self.rows_, self.labels_ = problem.source.array + self.jitter * noise, problem.labels
        threads = max(pool["num_threads"] for pool in threadpool_info())
        self.history_ = [{"step": step, "loss": 1 / step, "threads": threads} for step in (1, 2)]
        problem.report(2, lambda: self._predict(problem.target, "target"))

    def _predict(self, views, domain):
        return nearest_labels(views.array, self.rows_, self.labels_)

    def _strike(self):
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault in ("cancel", "interrupt"):
            raise asyncio.CancelledError if self.fault == "cancel" else KeyboardInterrupt
        if self.fault == "spawn":
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
            Path(self.once).write_text(str(child.pid))
            child.wait()
        if self.fault == "garble":
            raise OSError("caf\udce9.csv is absent")
        if self.fault == "refuse":
            raise NotApplicableError("Toy cannot run here.")
        raise ZeroDivisionError("a planted fault")
