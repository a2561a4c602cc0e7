"""Verdicts: how one is read from an interval, and how several make one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from viewshift.reports.arms import Arm, Grid
from viewshift.reports.bootstrap import Bootstrap, Difference
from viewshift.reports.tables.scoring import interval_words
from viewshift.wording import counted, signed

# A gain that is shown to be no larger than this many points is no gain.
NEGLIGIBLE = 0.5


class Verdict(StrEnum):
    SUPPORTED = "supported"
    NOT_SUPPORTED = "not supported"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable here"


@dataclass(frozen=True)
class Finding:
    subject: str
    measured: str
    verdict: Verdict
    difference: Difference | None = None


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    rule: str
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class ClaimEvidence:
    """The table that a claim is judged on, and the means to compare its rows."""

    grid: Grid
    bootstrap: Bootstrap

    def gain(
        self,
        subject: str,
        pair: tuple[Arm | None, Arm | None],
        comparisons: int,
        above: float = 0.0,
        margin: float = NEGLIGIBLE,
    ) -> Finding:
        """Supported if the interval lies over `above`; else not, if it ends by `above + margin`."""
        first, second = pair
        found = first and second and self.bootstrap.difference(first, second, self.grid.tasks)
        if not found:
            return Finding(subject, "no results", Verdict.NOT_TESTABLE)
        low, high = found.interval(comparisons)
        verdict = decide(low > above, high <= above + margin)
        if found.has_too_few_seeds:
            verdict = Verdict.INCONCLUSIVE
        return Finding(subject, measured_text(found, comparisons), verdict, found)


def measured_text(found: Difference, comparisons: int) -> str:
    interval = interval_words(found, comparisons)
    interval = f"({interval})" if found.has_too_few_seeds else interval
    return f"{signed(found.estimate)} {interval} on {counted(found.n_tasks, 'task')}"


def decide(shown: bool, refuted: bool) -> Verdict:
    if shown:
        return Verdict.SUPPORTED
    return Verdict.NOT_SUPPORTED if refuted else Verdict.INCONCLUSIVE


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """One refuted part refutes the whole; one missing part leaves it open."""
    found = set(verdicts)
    return Verdict.NOT_SUPPORTED if Verdict.NOT_SUPPORTED in found else unanimous(found)


def unanimous(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts) or {Verdict.NOT_TESTABLE}
    return found.pop() if len(found) == 1 else Verdict.INCONCLUSIVE
