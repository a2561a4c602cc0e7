"""How many of a paper's claims held."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from viewshift.reports.claims.caveats import A_CONTROL
from viewshift.reports.claims.judgement import Verdict
from viewshift.reports.claims.verdicts import Claim
from viewshift.wording import listed

_OTHERWISE = {
    Verdict.NOT_SUPPORTED: "did not",
    Verdict.INCONCLUSIVE: "inconclusive",
    Verdict.NOT_TESTABLE: "not testable here",
}


@dataclass(frozen=True)
class Tally:
    paper: str
    claims: Sequence[Claim]

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(claim.judgement.verdict for claim in self.claims)

    @property
    def held(self) -> str:
        return f"{self.counts[Verdict.SUPPORTED]} of {len(self.claims)} claims held"

    @property
    def rest(self) -> str:
        """The other verdicts, and what would mislead if it were left unsaid."""
        counts = self.counts
        others = ", ".join(f"{counts[v]} {words}" for v, words in _OTHERWISE.items() if counts[v])
        tested = [claim for claim in self.claims if claim.judgement.findings]
        always = [q for c in tested for q in c.qualifiers if all(q in o.qualifiers for o in tested)]
        always = [qualifier for qualifier in always if not qualifier.endswith(A_CONTROL)]
        hollow = sum(
            any(qualifier.endswith(A_CONTROL) for qualifier in claim.qualifiers)
            for claim in self.claims
            if claim.judgement.verdict is Verdict.SUPPORTED
        )
        sentences = [
            others,
            always and f"With {listed(always)}",
            hollow and f"In {hollow} that held, a control scores higher still",
        ]
        return " ".join(f"{sentence}." for sentence in sentences if sentence)


def tallies(claims: Sequence[Claim]) -> list[Tally]:
    papers = dict.fromkeys(claim.paper for claim in claims)
    return [Tally(paper, [claim for claim in claims if claim.paper == paper]) for paper in papers]
