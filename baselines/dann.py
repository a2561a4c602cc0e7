"""DANN: the domain-adversarial neural network."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from viewshift.baselines.deep import DomainBatch, JointClassifier, Penalty
from viewshift.baselines.deep_network import Bottleneck, Linear, ramp


class DANN(JointClassifier):
    """A network whose features are trained to hide which domain a row comes from.

    A second network learns to tell the domains apart, and the features take its gradient reversed.

    Parameters
    ----------
    weight : float, default=1.0
        The reversed gradient's factor, reached gradually. With 0, only the source's loss counts.
    n_units : int, default=256
        The width of the hidden layer, whose outputs `transform` gives.
    max_iter : int, default=300
        The number of training steps.
    batch_size : int, default=64
        The rows of each domain in one step.
    learning_rate : float, default=0.03
        The first step's rate. It falls to a sixth of that.
    weight_decay : float, default=1e-3
        The L2 penalty on all the weights.
    device : str, default="cpu"
        Where the network is trained, such as "cuda". It predicts on the CPU.
    random_state : int or None, default=None
        Seeds the starting weights and the batches.

    Attributes
    ----------
    layers_ : dict of arrays
        The weights of the hidden layer and of the classifier. The last row of each is its bias.
    history_ : list of dict
        The terms of the loss after each fifth of the steps.

    References
    ----------
    Ganin et al., "Domain-adversarial training of neural networks", JMLR 17, 2016.

    Examples
    --------
    >>> X, y, X_target = [[0, 1], [1, 1], [8, 0], [9, 0]], list("aabb"), [[1, 2], [9, 1]]
    >>> DANN(max_iter=50, random_state=0).fit(X, y, X_target=X_target).predict(X_target).tolist()
    ['a', 'b']
    """

    search_space = {"weight": (0.1, 0.3, 1.0)}

    def _penalty(self, network: Bottleneck) -> Penalty:
        adversary = Adversary(self.n_units, self.n_units, network)

        def domain_loss(batch: DomainBatch) -> Tensor:
            return adversary.losses(reversed_features(batch, self.weight)).mean()

        return Penalty(domain_loss, adversary.parameters)


def reversed_features(batch: DomainBatch, weight: float) -> Tensor:
    """The features, through which a gradient passes multiplied by -`weight` times the ramp."""
    factor, features = -weight * ramp(batch.progress), batch.features.view_as(batch.features)
    features.register_hook(lambda slope: factor * slope)  # type: ignore[no-untyped-call]
    return features


class Adversary:
    """A layer of ReLUs and a logistic output, which tell a batch's source half from its target."""

    def __init__(self, n_inputs: int, n_units: int, network: Bottleneck) -> None:
        self.hidden = Linear(n_inputs, n_units, network.rng, network.device)
        self.output = Linear(n_units, 1, network.rng, network.device)
        self.parameters = [*self.hidden.parameters, *self.output.parameters]
        self.signs = torch.tensor([[-1.0], [1.0]], device=network.device)

    def losses(self, inputs: Tensor) -> Tensor:
        """Each row's log loss: log(1 + exp(-z)) in the source, log(1 + exp(z)) in the target."""
        logits = self.output(self.hidden(inputs).relu_()).view(2, -1)
        return softplus(logits * self.signs).view(-1)
