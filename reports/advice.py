"""Which method to use on a kind of data, by a rule that no result has a part in."""

from dataclasses import dataclass

from viewshift.reports.arms import Arm
from viewshift.reports.bootstrap import CONFIDENCE, Bootstrap, Difference
from viewshift.reports.contests import Pool

LEAST_GAIN = 1.0

RULE = (
    f"A method clearly beats the control if its mean gain is at least {LEAST_GAIN:g} point, it is "
    f"ahead on more than half of the data sets, and the gain's {CONFIDENCE:.0%} interval lies "
    "above zero after correcting for the choice among all the methods and controls (Bonferroni). "
    "Of those that do, the one with the highest mean is advised."
)
FALLBACK = (
    "If none does, the advice is the one control with the highest mean, and beside it the best "
    "method if its mean is higher still."
)


@dataclass(frozen=True)
class Candidate:
    """One method against the best control of each suite in a pool."""

    name: str
    arm: Arm
    gain: float
    difference: Difference | None
    comparisons: int
    n_ahead: int
    n_datasets: int

    @property
    def is_judged(self) -> bool:
        return self.difference is not None and not self.difference.has_too_few_seeds

    @property
    def is_clear(self) -> bool:
        return (
            self.difference is not None
            and self.is_judged
            and self.difference.interval(self.comparisons)[0] > 0
            and self.gain >= LEAST_GAIN
            and 2 * self.n_ahead > self.n_datasets
        )


def best_candidate(pool: Pool, bootstrap: Bootstrap) -> Candidate | None:
    """The method to advise or, if none `is_clear`, the one with the highest mean."""
    comparisons = len(pool.methods) * max(len(contest.controls) for contest in pool.contests)
    candidates = [
        Candidate(
            name,
            arm,
            pool.gain(name),
            pool.difference(name, bootstrap),
            comparisons,
            sum(round(part.gain(name), 6) > 0 for part in pool.datasets.values()),
            len(pool.datasets),
        )
        for name, arm in pool.methods.items()
    ]
    return max(candidates, key=lambda found: (found.is_clear, found.gain), default=None)


def fallback(pool: Pool, best: Candidate) -> list[Arm]:
    """What to use if no candidate is clear. A user cannot know each suite's best control."""
    means = {name: pool.score(name).mean for name in pool.controls}
    controls = [pool.controls[max(means, key=means.__getitem__)]] if means else []
    is_higher = all(pool.score(best.name).mean > mean for mean in means.values())
    return [best.arm, *controls] if is_higher else controls
