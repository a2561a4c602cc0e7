"""Whether a method was designed or tuned in sight of a data set's target accuracy."""

from viewshift.catalogue import Family, Fidelity, MethodInfo
from viewshift.reports.groups import Group

# The catalogue describes today's methods. These are the facts for the first release's cells.
FIRST_RELEASE = "0.1.0"
HELD_OUT = ("msrc-voc", "reuters")
# And these methods have since met more data than had shaped them in the second release.
SECOND_RELEASE = "0.2.0"
_PAPERS_DATA = ("corel", "office-caltech")
_IMAGE_DATA = ("digits-offline", "msrc-voc", "office-caltech", "usps-mnist")
_SECOND_RELEASES_DATA = {
    **dict.fromkeys(("dlrc", "mvt-dae", "mvt-dae-literal"), _PAPERS_DATA),
    "dlrc-plus": (*_PAPERS_DATA, "digits-offline", "urban-air", "usps-mnist"),
    **dict.fromkeys(("floral", "car"), _IMAGE_DATA),
    **dict.fromkeys(("fine-tune", "imt"), ()),
}


def was_tuned(group: Group, method: MethodInfo) -> bool:
    """Whether this data set's target accuracy shaped the method, as of the group's release."""
    dataset = group.suite.dataset
    if group.release == SECOND_RELEASE:
        return dataset in _SECOND_RELEASES_DATA.get(method.name, method.tuned_on)
    if group.release != FIRST_RELEASE:
        return dataset in method.tuned_on
    if method.fidelity is Fidelity.OURS:
        return dataset not in HELD_OUT
    if method.family is Family.PAPERS:
        return dataset in _PAPERS_DATA
    return (method.name, dataset) == ("tsc", "usps-mnist")
