"""The deep baselines' first layer, which holds the rows that it is trained on.

It is most of the work on wide data, so its gradient is derived by hand. Rows come at length 1 and
get their lengths batch by batch, which keeps any outlier within the range of single precision.
"""

from abc import ABC, abstractmethod

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from viewshift.numerics.matrices import dense
from viewshift.numerics.networks import to_tensor
from viewshift.types import Floats, Integers, Matrix

# Their Gram matrix takes 64 MB.
MOST_SPANNING_ROWS = 4096


class InputLayer(ABC):
    """x W, for rows x chosen by their numbers and stretched to the given lengths."""

    parameters: list[Tensor]
    """What SGD updates in place of W. W is linear in them, so its steps are SGD's own."""

    @abstractmethod
    def __call__(self, rows: Integers, lengths: Floats) -> Tensor: ...

    @abstractmethod
    def gradients(self, slope: Tensor) -> tuple[list[Tensor], Tensor]:
        """W's gradient as `parameters` hold it, and its squared length.

        `slope` is the loss's slope in the last call's outputs.
        """

    @abstractmethod
    def weights(self) -> Tensor:
        """W."""


def input_layer(X: Matrix, start: Floats, device: torch.device) -> InputLayer:
    """The cheaper form for the rows `X`, with W = `start`."""
    in_span = X.shape[0] < min(X.shape[1], MOST_SPANNING_ROWS)
    return (RowWeights if in_span else ColumnWeights)(X, start, device)


class ColumnWeights(InputLayer):
    """W itself. Sparse rows stay sparse."""

    def __init__(self, X: Matrix, start: Floats, device: torch.device) -> None:
        self.X = X if sparse.issparse(X) else torch.as_tensor(X, device=device)
        self.parameters = [to_tensor(start, device)]

    def __call__(self, rows: Integers, lengths: Floats) -> Tensor:
        self.batch = _stretched(self.X, rows, lengths)
        return _times(self.batch, self.weights())

    def gradients(self, slope: Tensor) -> tuple[list[Tensor], Tensor]:
        gradient = _times(self.batch.T, slope)
        return [gradient], inner(gradient, gradient)

    def weights(self) -> Tensor:
        return self.parameters[0]


class RowWeights(InputLayer):
    """W = a W0 + X'C, since SGD only shrinks the starting weights W0 and adds rows of X to them.

    So x W = a x W0 + (x X') C, and a step's cost grows with the rows and not with the columns.
    """

    def __init__(self, X: Matrix, start: Floats, device: torch.device) -> None:
        X = X.astype(np.float32)
        self.X = X if sparse.issparse(X) else to_tensor(X, device)
        self.start = to_tensor(start, device)
        self.gram = to_tensor(dense(X @ X.T), device)
        self.start_outputs = _times(self.X, self.start)
        self.start_share = torch.ones(1, device=device)
        self.mixtures = torch.zeros_like(self.start_outputs)
        self.parameters = [self.start_share, self.mixtures]

    def __call__(self, rows: Integers, lengths: Floats) -> Tensor:
        self.lengths = to_tensor(lengths[:, None], self.gram.device)
        self.rows = torch.as_tensor(rows, device=self.gram.device)
        self.products = self.gram.index_select(0, self.rows)
        outputs = self.start_outputs.index_select(0, self.rows).mul_(self.start_share)
        return outputs.addmm_(self.products, self.mixtures).mul_(self.lengths)

    def gradients(self, slope: Tensor) -> tuple[list[Tensor], Tensor]:
        slope = slope * self.lengths
        mixtures = torch.zeros_like(self.mixtures).index_add_(0, self.rows, slope)
        squared_length = inner(slope, self.products.index_select(1, self.rows) @ slope)
        return [torch.zeros_like(self.start_share), mixtures], squared_length

    def weights(self) -> Tensor:
        return self.start_share * self.start + _times(self.X.T, self.mixtures)


def inner(first: Tensor, second: Tensor) -> Tensor:
    return torch.dot(first.reshape(-1), second.reshape(-1))


def _stretched(X: Matrix | Tensor, rows: Integers, lengths: Floats) -> Matrix | Tensor:
    """These rows at these lengths, rounded once to single precision."""
    if isinstance(X, Tensor):
        batch = X.index_select(0, torch.as_tensor(rows, device=X.device))
        return batch.mul_(torch.as_tensor(lengths[:, None], device=X.device)).float()
    chosen = X[rows]
    chosen.data = (chosen.data * np.repeat(lengths, np.diff(chosen.indptr))).astype(np.float32)
    return chosen


def _times(X: Matrix | Tensor, weights: Tensor) -> Tensor:
    if isinstance(X, Tensor):
        return torch.mm(X, weights)
    # A sparse row is a weighted bag of columns, and torch sums those faster than it multiplies.
    X = X.tocsr()
    columns, starts, values = (
        torch.as_tensor(part, device=weights.device) for part in (X.indices, X.indptr[:-1], X.data)
    )
    return embedding_bag(columns, weights, starts, mode="sum", per_sample_weights=values)
