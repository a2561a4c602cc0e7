"""What a reader must know beside a verdict: what it rests on, and what it does not say."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from viewshift.catalogue import Fidelity
from viewshift.reports.arms import Grid
from viewshift.reports.bootstrap import MORE_SEEDS, TOO_FEW_SEEDS
from viewshift.reports.claims.rules import ClaimEvidence, Judgement, measured_text
from viewshift.reports.scores import control_arms, score
from viewshift.reports.tables.notes import FALL_BACK, controls_run, falls_back, left_out_notes
from viewshift.reports.tuning import was_tuned
from viewshift.wording import counted, listed

A_CONTROL = "a control"

_SUBSTITUTES = {
    "corel": "On substitutes: other photographs and other networks than the paper's.",
    "urban-cities": "On one station of each of the paper's cities, and features of our own.",
    "urban-nearby": "On substitutes: cities near the paper's, and features of our own.",
}
# By each method that we repaired: the name of its form as printed.
_AS_PRINTED = {"mvt-dae": "mvt-dae-literal"}


class Caveat(NamedTuple):
    sentence: str
    qualifier: str = ""
    """A few words for the verdict itself, if it would mislead without them."""


def against_controls(evidence: ClaimEvidence, winners: Sequence[str]) -> Iterator[Caveat]:
    """Each control, the suite's own included, that a claim's winner is under."""
    grid = evidence.grid
    controls = control_arms(grid)
    for winner in grid.defaults(winners):
        gaps = {arm: evidence.bootstrap.difference(winner, arm, grid.tasks) for arm in controls}
        under = {arm: gap for arm, gap in gaps.items() if gap and gap.estimate < 0}
        if not under:
            continue
        family = len(controls)
        loses = any(g.interval(family)[1] < 0 and not g.has_too_few_seeds for g in under.values())
        relation = "loses to" if loses else "has a lower mean than"
        figures = "; ".join(f"{a.label} {measured_text(g, family)}" for a, g in under.items())
        yield Caveat(
            f"{winner.label} minus each control above it: {figures}. Corrected for "
            f"{counted(family, 'control')} (Bonferroni).",
            f"{winner.label} {relation} {A_CONTROL}",
        )
    if winners:
        yield from map(Caveat, controls_run(controls))


def our_forms(grid: Grid, methods: Sequence[str]) -> Iterator[Caveat]:
    """Where the method that was run is not the one that its paper prints."""
    for method in {a.method.name: a.method for a in grid.arms if a.method.name in methods}.values():
        if method.name in _AS_PRINTED:
            sentence = f"{method.title} is our repaired form of the printed method."
            printed = grid.find(_AS_PRINTED[method.name], {})
            if printed and (found := score(printed, grid.tasks_of([printed]))):
                sentence += f" As printed, it scores {found.mean:.1f}% here."
            yield Caveat(sentence, f"{method.title} as we repaired it")
        elif method.fidelity is Fidelity.RECONSTRUCTION:
            sentence = f"{method.title} is our reconstruction; its authors' code may do otherwise."
            yield Caveat(sentence, f"{method.title} as we reconstructed it")


def basis(grid: Grid, judgement: Judgement, methods: Sequence[str]) -> Iterator[Caveat]:
    """The cells behind a verdict on these methods, where they are not all that one would wish."""
    arms = [arm for arm in grid.arms if arm.method.name in methods]
    if tuned := listed(arm.method.title for arm in arms if was_tuned(grid, arm)):
        yield Caveat(f"Our defaults for {tuned} were chosen while looking at this data set.")
    for arm in (arm for arm in arms if arm.is_default):
        if share := arm.label_share:
            yield Caveat(f"{arm.label} is given {share:.0%} of the target's labels.")
        if falls_back(arm):
            yield Caveat(FALL_BACK, "FLORAL with its fall-back on")
    if grid.suite.name in _SUBSTITUTES:
        yield Caveat(_SUBSTITUTES[grid.suite.name])
    differences = [finding.difference for finding in judgement.findings if finding.difference]
    n_tasks, total = min((d.n_tasks for d in differences), default=0), grid.n_possible_tasks
    if not grid.study and n_tasks < total:
        sentence = f"Some comparison rests on {n_tasks} of the {total} tasks."
        yield Caveat(sentence, f"{n_tasks} of {total} tasks")
    if any(difference.has_too_few_seeds for difference in differences):
        yield Caveat(MORE_SEEDS, TOO_FEW_SEEDS)
    yield from map(Caveat, left_out_notes(grid))
    if grid.arena.is_earlier:
        yield Caveat(f"From the cells of viewshift {grid.release}, not of the running version.")
