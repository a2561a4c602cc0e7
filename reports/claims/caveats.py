"""What a reader must know beside a verdict: what it rests on, and what it does not say."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from viewshift.catalogue import Fidelity
from viewshift.reports.claims.rules import ClaimEvidence, Judgement, measured_text
from viewshift.reports.groups import Group
from viewshift.reports.paired_tests import MORE_SEEDS, TOO_FEW_SEEDS
from viewshift.reports.scores import control_variants, score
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
    """A caveat for each of a claim's winners that scores under some control."""
    group = evidence.group
    controls = control_variants(group)
    for winner in group.defaults(winners):
        gaps = {c: evidence.paired.difference(winner, c, group.tasks) for c in controls}
        under = {variant: gap for variant, gap in gaps.items() if gap and gap.estimate < 0}
        if not under:
            continue
        family = len(controls)
        loses = any(g.interval(family)[1] < 0 and not g.has_too_few_seeds for g in under.values())
        relation = "loses to" if loses else "has a lower mean than"
        figures = "; ".join(f"{c.label} {measured_text(g, family)}" for c, g in under.items())
        yield Caveat(
            f"{winner.label} minus each control above it: {figures}. Corrected for "
            f"{counted(family, 'control')} (Bonferroni).",
            f"{winner.label} {relation} {A_CONTROL}",
        )
    if winners:
        yield from map(Caveat, controls_run(controls))


def our_forms(group: Group, methods: Sequence[str]) -> Iterator[Caveat]:
    """A caveat for each method that we repaired or reconstructed."""
    for method in {v.method.name: v.method for v in group.variants_of(*methods)}.values():
        if method.name in _AS_PRINTED:
            sentence = f"{method.title} is our repaired form of the printed method."
            printed = group.find(_AS_PRINTED[method.name], {})
            if printed and (found := score(printed, group.tasks_of([printed]))):
                sentence += f" As printed, it scores {found.mean:.1f}% here."
            yield Caveat(sentence, f"{method.title} as we repaired it")
        elif method.fidelity is Fidelity.RECONSTRUCTION:
            sentence = f"{method.title} is our reconstruction; its authors' code may do otherwise."
            yield Caveat(sentence, f"{method.title} as we reconstructed it")


def evidence_limits(group: Group, judgement: Judgement, methods: Sequence[str]) -> Iterator[Caveat]:
    """Caveats on the evidence: tuning, target labels, substitute data, few tasks or seeds."""
    variants = group.variants_of(*methods)
    if tuned := listed(v.method.title for v in variants if was_tuned(group, v.method)):
        yield Caveat(f"Our defaults for {tuned} were chosen while looking at this data set.")
    for variant in (variant for variant in variants if variant.is_default):
        if share := variant.label_share:
            yield Caveat(f"{variant.label} is given {share:.0%} of the target's labels.")
        if falls_back(variant):
            yield Caveat(FALL_BACK, "FLORAL with its fall-back on")
    if group.suite.name in _SUBSTITUTES:
        yield Caveat(_SUBSTITUTES[group.suite.name])
    differences = [finding.difference for finding in judgement.findings if finding.difference]
    n_tasks, total = min((d.n_tasks for d in differences), default=0), group.n_possible_tasks
    if not group.study and n_tasks < total:
        sentence = f"Some comparison rests on {n_tasks} of the {total} tasks."
        yield Caveat(sentence, f"{n_tasks} of {total} tasks")
    if any(difference.has_too_few_seeds for difference in differences):
        yield Caveat(MORE_SEEDS, TOO_FEW_SEEDS)
    yield from map(Caveat, left_out_notes(group))
    if group.id.is_earlier:
        yield Caveat(f"From the cells of viewshift {group.release}, not of the running version.")
