"""Reuters-21578: two top categories to tell apart, with other subcategories in each domain."""

from scipy import sparse

from viewshift.datasets.matlab import as_labels, read_variables
from viewshift.tasks import Domain

_FILES = {
    ("orgs", "people"): "reuters/org_vs_people_1.mat",
    ("orgs", "places"): "reuters/org_vs_place_1.mat",
    ("people", "places"): "reuters/people_vs_place_1.mat",
}


def load_reuters(source: str, target: str) -> tuple[Domain, Domain]:
    """Each pair has a vocabulary of its own. The reverse task swaps the halves of its file."""
    if (source, target) not in _FILES:
        return load_reuters(target, source)[::-1]
    Xs, Ys, Xt, Yt = read_variables(_FILES[source, target], "Xs", "Ys", "Xt", "Yt")
    return (
        Domain(source, {"words": sparse.csr_array(Xs.T)}, as_labels(Ys)),
        Domain(target, {"words": sparse.csr_array(Xt.T)}, as_labels(Yt)),
    )
