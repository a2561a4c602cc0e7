"""Reading the listed MATLAB files."""

from scipy.io import loadmat

from viewshift.datasets.fetch import fetch_listed
from viewshift.numerics.matrices import dense
from viewshift.types import Integers, Matrix


def read_variables(file: str, *names: str) -> list[Matrix]:
    contents = loadmat(fetch_listed(file), variable_names=names, spmatrix=False)
    return [contents[name] for name in names]


def as_labels(column: Matrix) -> Integers:
    return dense(column).ravel().astype("int64")
