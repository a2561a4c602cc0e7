"""The classic feature sets of domain adaptation, which are published as MATLAB files."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from scipy import sparse
from scipy.io import loadmat

from viewshift.datasets.fetch import fetch_listed
from viewshift.numerics.matrices import dense, stack_rows
from viewshift.tasks import Domain
from viewshift.types import Integers, Matrix

_SURF_FILES = {"A": "amazon", "C": "Caltech10", "W": "webcam", "D": "dslr"}
_DEEP_FILES = _SURF_FILES | {"C": "caltech"}
_FIRST_DOMAIN, _SECOND_DOMAIN = ("X_src", "Y_src"), ("X_tar", "Y_tar")
_REUTERS_FILES = {
    ("orgs", "people"): "reuters/org_vs_people_1.mat",
    ("orgs", "places"): "reuters/org_vs_place_1.mat",
    ("people", "places"): "reuters/people_vs_place_1.mat",
}


@cache
def load_office_caltech(domain: str) -> Domain:
    """Photographs as histograms of 800 SURF visual words, each divided by its sum."""
    file = f"office_caltech_surf/{_SURF_FILES[domain]}_SURF_L10.mat"
    counts, labels = _read(file, "fts", "labels")
    shares = counts / counts.sum(axis=1, keepdims=True, dtype="float64")
    return Domain(domain, {"surf": shares}, _as_labels(labels))


@cache
def load_office_caltech_views(domain: str) -> Domain:
    """SURF and Inception-ResNet. The two files share their row order, so SURF's labels serve."""
    surf = load_office_caltech(domain)
    file = f"office_caltech_inceptionresnet/{_DEEP_FILES[domain]}_inceptionresnet.mat"
    (features,) = _read(file, "features")
    return replace(surf, views={**surf.views, "inception-resnet": features})


@cache
def load_usps_mnist(domain: str) -> Domain:
    """The digits of "USPS" or "MNIST", as one view of 16 x 16 pixels."""
    variables = {"USPS": _FIRST_DOMAIN, "MNIST": _SECOND_DOMAIN}[domain]
    columns, labels = _read("usps_mnist/USPS_vs_MNIST.mat", *variables)
    return Domain(domain, {"pixels": columns.T}, _as_labels(labels))


@cache
def load_msrc_voc(domain: str) -> Domain:
    """Photographs as histograms of 240 visual words, each divided by its sum."""
    variables = {"MSRC": _FIRST_DOMAIN, "VOC": _SECOND_DOMAIN}[domain]
    counts, labels = _read("msrc_voc/MSRC_vs_VOC.mat", *variables)
    shares = counts.toarray() / counts.sum(axis=1)[:, None]
    return Domain(domain, {"sift": shares}, _as_labels(labels))


@cache
def load_reuters(source: str, target: str) -> tuple[Domain, Domain]:
    """Each pair has a vocabulary of its own. The reverse task swaps the halves of its file."""
    if (source, target) not in _REUTERS_FILES:
        return load_reuters(target, source)[::-1]
    Xs, Ys, Xt, Yt = _read(_REUTERS_FILES[source, target], "Xs", "Ys", "Xt", "Yt")
    return (
        Domain(source, {"words": sparse.csr_array(Xs.T)}, _as_labels(Ys)),
        Domain(target, {"words": sparse.csr_array(Xt.T)}, _as_labels(Yt)),
    )


@cache
def load_amazon_reviews(domain: str) -> Domain:
    """The reviews of one kind of product, as the shares of 400 terms. The label is sentiment."""
    stem = "elec" if domain == "electronics" else domain
    shares, labels = _read(f"amazon_review_400/{stem}_400.mat", "fts", "labels")
    return Domain(domain, {"words": shares}, _as_labels(labels))


@lru_cache(12)
def load_newsgroups(domain: str) -> Domain:
    """ "comp12+rec34" is the first and second subgroups of comp, and the other two of rec."""
    groups = [(part[:-2], number) for part in domain.split("+") for number in part[-2:]]
    blocks = [_newsgroup(category, number) for category, number in groups]
    labels = np.repeat([category for category, _ in groups], [X.shape[0] for X in blocks])
    return Domain(domain, {"words": stack_rows(blocks)}, labels)


@cache
def _newsgroup(category: str, number: str) -> Matrix:
    (columns,) = _read(f"newsgroups20/{category}.mat", f"X{number}")
    return sparse.csr_array(columns.T)


def _read(file: str, *variables: str) -> list[Matrix]:
    contents = loadmat(fetch_listed(file), variable_names=variables, spmatrix=False)
    return [contents[name] for name in variables]


def _as_labels(column: Matrix) -> Integers:
    return dense(column).ravel().astype("int64")
