"""MVT-DAE: multi-view transfer by low-rank dictionaries and joint auto-encoders."""

import numpy as np
import torch
from scipy.special import softmax

from viewshift import parameters
from viewshift.algorithms.mvt_dae.auto_encoders import Batch, JointAutoEncoders, starting_layers
from viewshift.algorithms.mvt_dae.codes import (
    concatenated,
    divided,
    pooled,
    typical_lengths,
    view_codes,
)
from viewshift.algorithms.mvt_dae.dictionaries import learn_dictionaries
from viewshift.heads import FeatureLearner, ProbabilisticClassifier
from viewshift.numerics.matrices import one_hot
from viewshift.numerics.networks import Network, apply_layer, draw_batches, is_stage, to_tensor
from viewshift.problem import Problem
from viewshift.resources import torch_device
from viewshift.types import Floats, Integers, Side
from viewshift.views import Views


class MVTDAE(ProbabilisticClassifier, FeatureLearner):
    """Codes each view against a dictionary, pools the target's views, and aligns the domains.

    "Multi-view deep unsupervised transfer leaning via joint auto-encoder coupled with dictionary
    learning", Intelligent Data Analysis, doi 10.3233/IDA-183914. docs/mvt-dae.md lists the repairs.
    Any row, seen or not, is coded and passed through its domain's encoder; `transform` gives the
    embedding layer.

    Parameters
    ----------
    n_atoms : int
        Atoms in each view's dictionary (Q). The paper takes 200 for images and 10 for air quality.
    view_rank_weight, rank_weight : float
        The weights of the nuclear norms (eps) of the views' mode, and of the rows' and atoms'
        modes. They are stated for 500 source rows and scaled by sqrt(N / 500). 0 drops the term.
    n_passes : int
        The most passes of ADMM. `dictionary_history_` records each.
    sparsity : float
        The weight of the codes' L1 norm, for rows whose root mean square length is 1.
    n_units : int
        The embedding's width.
    jmmd_weight : float
        JMMD's weight (alpha) at the last step. It rises to this from 0.
    weight_decay : float
        The weight of the sum of squared weights and biases (beta).
    n_steps, batch_size, learning_rate
        Adam's steps, the rows of each domain in one, and its rate.
    anchor_target_encoder : bool
        Whether the target encoder also learns to classify the pooled source codes. False is the
        paper's form, in which nothing ties its units to the classes.
    max_target_rows : int or None
        Training draws from at most this many target rows.
    device : str
        Where the auto-encoders are trained.
    random_state : int or None
        Seeds the starting atoms and weights, and the batches.
    """

    search_space = {"n_atoms": (10, 50, 200), "jmmd_weight": (0.1, 1.0)}
    _parameter_constraints = {
        "n_atoms": parameters.COUNT,
        "view_rank_weight": parameters.NON_NEGATIVE,
        "rank_weight": parameters.NON_NEGATIVE,
        "n_passes": parameters.COUNT,
        "sparsity": parameters.NON_NEGATIVE,
        "n_units": parameters.COUNT,
        "jmmd_weight": parameters.NON_NEGATIVE,
        "weight_decay": parameters.NON_NEGATIVE,
        "n_steps": parameters.COUNT,
        "batch_size": parameters.COUNT,
        "learning_rate": parameters.POSITIVE,
        "anchor_target_encoder": parameters.FLAG,
        "max_target_rows": parameters.OPTIONAL_COUNT,
        "device": parameters.DEVICE,
        "random_state": parameters.SEED,
    }

    def __init__(
        self,
        n_atoms: int = 200,
        view_rank_weight: float = 10.0,
        rank_weight: float = 0.3,
        n_passes: int = 10,
        sparsity: float = 0.05,
        n_units: int = 64,
        jmmd_weight: float = 1.0,
        weight_decay: float = 1e-4,
        n_steps: int = 400,
        batch_size: int = 96,
        learning_rate: float = 1e-3,
        anchor_target_encoder: bool = True,
        max_target_rows: int | None = 40_000,
        device: str = "cpu",
        random_state: int | None = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.view_rank_weight = view_rank_weight
        self.rank_weight = rank_weight
        self.n_passes = n_passes
        self.sparsity = sparsity
        self.n_units = n_units
        self.jmmd_weight = jmmd_weight
        self.weight_decay = weight_decay
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.anchor_target_encoder = anchor_target_encoder
        self.max_target_rows = max_target_rows
        self.device = device
        self.random_state = random_state

    def _fit(self, problem: Problem) -> None:
        device, rng = torch_device(self.device), np.random.default_rng(self.random_state)
        problem = problem.capped(self.max_target_rows)
        self.view_lengths_ = typical_lengths(problem.source)
        self.dictionaries_, self.dictionary_history_ = learn_dictionaries(
            divided(problem.source, self.view_lengths_),
            self.n_atoms,
            (self.view_rank_weight, self.rank_weight, self.rank_weight),
            self.n_passes,
            rng,
        )
        self.code_scale_ = 1.0
        codes = self._codes(problem.source)
        self.code_scale_ = float(codes.std()) or 1.0
        pooled_target = pooled(self._codes(problem.target))
        with torch.inference_mode():
            self._train(problem, codes / self.code_scale_, pooled_target, device, rng)

    def _train(
        self,
        problem: Problem,
        codes: Floats,
        pooled_target: Floats,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        layers = starting_layers(codes.shape[1], self.n_atoms, self.n_units, problem.n_classes, rng)
        network = Network(layers, device)
        auto_encoders = JointAutoEncoders(network, self.batch_size, self.anchor_target_encoder)
        members = one_hot(problem.labels, problem.n_classes)
        source = [to_tensor(part, device) for part in (codes, problem.source.present, members)]
        target = to_tensor(pooled_target, device)
        source_rows, target_rows = (
            draw_batches(len(rows), self.batch_size, self.n_steps, rng, device)
            for rows in (codes, target)
        )

        def predict_target() -> Integers:
            return np.asarray(self._logits(self._encode(pooled_target, "target")).argmax(axis=1))

        self.history_: list[dict[str, float]] = []
        for step, (rows, others) in enumerate(zip(source_rows, target_rows, strict=True), start=1):
            batch = Batch(
                *(part.index_select(0, rows) for part in source), target.index_select(0, others)
            )
            alpha = self.jmmd_weight * step / self.n_steps
            losses = auto_encoders.set_gradient(batch, alpha, is_stage(step, self.n_steps))
            network.update(self.learning_rate, self.weight_decay)
            if losses:
                self.layers_ = network.arrays()
                self.history_.append({"step": step, **losses})
                problem.report(step, predict_target)

    def _codes(self, views: Views) -> Floats:
        codes = view_codes(divided(views, self.view_lengths_), self.dictionaries_, self.sparsity)
        return codes / self.code_scale_

    def _encode(self, inputs: Floats, domain: Side) -> Floats:
        return np.maximum(apply_layer(self.layers_[f"{domain}_encoder"], inputs), 0)

    def _logits(self, embedding: Floats) -> Floats:
        return apply_layer(self.layers_["label"], embedding)

    def _embed(self, views: Views, domain: Side) -> Floats:
        codes = self._codes(views)
        return self._encode(concatenated(codes) if domain == "source" else pooled(codes), domain)

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        return np.asarray(softmax(self._logits(self._embed(views, domain)), axis=1))
