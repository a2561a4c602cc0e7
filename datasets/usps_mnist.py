"""1,800 USPS and 2,000 MNIST digits, as 16 x 16 pixels."""

from viewshift.datasets.matlab import as_labels, read_variables
from viewshift.tasks import Domain

_VARIABLES = {"USPS": ("X_src", "Y_src"), "MNIST": ("X_tar", "Y_tar")}


def load_usps_mnist(domain: str) -> Domain:
    """The digits of "USPS" or "MNIST", as one view of 256 pixels."""
    columns, labels = read_variables("usps_mnist/USPS_vs_MNIST.mat", *_VARIABLES[domain])
    return Domain(domain, {"pixels": columns.T}, as_labels(labels))
