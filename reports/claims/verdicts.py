"""Each claim with its computed verdict, and the evidence as tables."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from viewshift.catalogue import SuiteInfo
from viewshift.reports.arms import Grid
from viewshift.reports.bootstrap import SCOPE, Bootstrap
from viewshift.reports.claims.rules import RULES, Evidence, Judgement, Verdict
from viewshift.reports.tables.formats import escape_markdown, markdown_body
from viewshift.reports.tables.model import Notes, Table, Text, texts
from viewshift.reports.tables.remarks import defaults_were_tuned_on

_SUBSTITUTES = {
    "corel": "On substitutes: other photographs and other networks than the paper's.",
    "urban-nearby": "On substitutes: cities near the paper's, and features of our own.",
}


@dataclass(frozen=True)
class Claim:
    paper: str
    statement: str
    judgement: Judgement
    caveats: Sequence[str]

    def evidence(self) -> Table:
        rows = [texts(f.subject, f.measured, f.verdict) for f in self.judgement.findings]
        return Table(self.statement, texts("Comparison", "Measured", "Reading"), rows, prose=True)


def judge_claims(grids: Sequence[Grid], bootstrap: Bootstrap) -> list[Claim]:
    by_place = {(grid.suite.name, grid.study): grid for grid in grids if grid.built_in}
    text = files("viewshift.reports.claims").joinpath("claims.toml").read_text("utf-8")
    claims = []
    for entry in tomllib.loads(text)["claim"]:
        suite, study = entry["suite"], entry.get("study", "")
        grid = by_place.get((suite, study)) or _empty_grid(suite, study)
        judgement = RULES[entry["rule"]](Evidence(grid, bootstrap), **entry["options"])
        if judgement.verdict is not Verdict.NOT_TESTABLE:
            caveats = _caveats(grid)
        else:
            place = f"the {study} study on {suite}" if study else suite
            lacking = f"These results lack the cells that it needs, from {place}."
            caveats = [] if entry["rule"] == "untestable" else [lacking]
            judgement = Judgement(judgement.verdict, judgement.rule)
        claims.append(Claim(entry["paper"], entry["statement"], judgement, caveats))
    return claims


def verdict_table(claims: Sequence[Claim]) -> Table:
    notes = Notes()
    rows = [
        [*texts(c.paper, c.statement), Text(c.judgement.verdict, marks=notes.mark(*c.caveats))]
        for c in claims
    ]
    notes.remark(
        "Each rule was fixed in advance. A verdict is about our implementations: where a paper "
        "leaves a step open, or a baseline is a reconstruction, the authors' code may differ.",
        f"{SCOPE} Each claim is corrected for the number of its comparisons (Bonferroni).",
    )
    return Table("Verdicts", texts("Paper", "Claim", "Verdict"), rows, notes, prose=True)


def claims_markdown(claims: Sequence[Claim]) -> str:
    parts = ["# The papers' claims\n", markdown_body(verdict_table(claims))]
    for claim in claims:
        words = escape_markdown(" ".join([claim.judgement.rule, *claim.caveats]))
        parts.append(f"## {claim.paper}: {escape_markdown(claim.statement)}\n")
        parts.append(f"**{claim.judgement.verdict.capitalize()}.** {words}\n")
        if claim.judgement.findings:
            parts.append(markdown_body(claim.evidence()))
    return "\n".join(parts)


def _empty_grid(suite: str, study: str) -> Grid:
    return Grid(SuiteInfo(suite, "", (), suite, seed_draws=None), study, (), built_in=True)


def _caveats(grid: Grid) -> list[str]:
    caveats = []
    if defaults_were_tuned_on(grid.suite.name):
        caveats.append("Our defaults for MVT-DAE and DLRC were chosen while looking at this suite.")
    if grid.suite.name in _SUBSTITUTES:
        caveats.append(_SUBSTITUTES[grid.suite.name])
    if not grid.study and len(grid.tasks) < len(grid.suite.tasks):
        caveats.append(f"From {len(grid.tasks)} of the {len(grid.suite.tasks)} tasks.")
    cells = [cell for arm in grid.arms for cell in arm.cells(grid.tasks) if not cell.once]
    if len({cell.seed for cell in cells}) == 1:
        caveats.append("From one seed, so the intervals leave out the spread between seeds.")
    return caveats
