"""Six object classes in MSRC and VOC2007 photographs."""

from viewshift.datasets.matlab import as_labels, read_variables
from viewshift.tasks import Domain

_VARIABLES = {"MSRC": ("X_src", "Y_src"), "VOC": ("X_tar", "Y_tar")}


def load_msrc_voc(domain: str) -> Domain:
    """Histograms of 240 visual words, each divided by its sum."""
    counts, labels = read_variables("msrc_voc/MSRC_vs_VOC.mat", *_VARIABLES[domain])
    shares = counts.toarray() / counts.sum(axis=1)[:, None]
    return Domain(domain, {"sift": shares}, as_labels(labels))
