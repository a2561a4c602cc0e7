"""Office+Caltech: ten object classes in Amazon, Caltech-256, Webcam and DSLR photographs."""

from dataclasses import replace

from viewshift.datasets.matlab import as_labels, read_variables
from viewshift.tasks import Domain

_SURF_FILES = {"A": "amazon", "C": "Caltech10", "W": "webcam", "D": "dslr"}
_DEEP_FILES = _SURF_FILES | {"C": "caltech"}


def load_surf(domain: str) -> Domain:
    """Histograms of 800 visual words, each divided by its sum."""
    file = f"office_caltech_surf/{_SURF_FILES[domain]}_SURF_L10.mat"
    counts, labels = read_variables(file, "fts", "labels")
    shares = counts / counts.sum(axis=1, keepdims=True, dtype="float64")
    return Domain(domain, {"surf": shares}, as_labels(labels))


def load_two_views(domain: str) -> Domain:
    """SURF and Inception-ResNet. The two files share their row order, so SURF's labels serve."""
    surf = load_surf(domain)
    file = f"office_caltech_inceptionresnet/{_DEEP_FILES[domain]}_inceptionresnet.mat"
    (features,) = read_variables(file, "features")
    return replace(surf, views={**surf.views, "inception-resnet": features})
