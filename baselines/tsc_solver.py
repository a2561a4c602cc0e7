"""TSC's two steps: the codes for given atoms, and the atoms for given codes."""

import numpy as np
from scipy import sparse

from viewshift.types import Floats, Matrix

# A proximal step may leave this much of the objective per row, by its duality gap.
PROXIMAL_GAP = 1e-7
MAX_NEWTON_STEPS = 30


class Coder:
    """The convex problem in the codes S (n x k), solved by FISTA in the precision of X.

    The objective is |X - S B|^2 + mmd |gap'S|^2 + tr(S'L S) + sparsity sum|S|, for atoms B.
    The MMD term's curvature would shorten every step many times over, so it goes into the
    proximal map. Each row has its own step, since L is at most twice its diagonal.
    """

    def __init__(
        self, X: Floats, smoothing: Matrix, gap: Floats, mmd: float, sparsity: float, n_atoms: int
    ) -> None:
        self.X, self.mmd, self.sparsity = X, mmd, sparsity
        self.smoothing, self.gap = smoothing.astype(X.dtype), gap.astype(X.dtype)
        self.pull = np.zeros(n_atoms, dtype=X.dtype)

    def objective(self, S: Floats, atoms: Floats) -> float:
        terms = (
            (self.X - S @ atoms) ** 2,
            self.mmd * (self.gap @ S) ** 2,
            S * (self.smoothing @ S),
            self.sparsity * np.abs(S),
        )
        return sum(float(term.sum()) for term in terms)

    def improve(self, S: Floats, atoms: Floats, n_steps: int) -> Floats:
        gram, correlations = atoms @ atoms.T, self.X @ atoms.T
        largest = float(np.linalg.eigvalsh(min(gram, atoms.T @ atoms, key=len))[-1])
        # Row i's step is rates[i] / 2, and the 2 of the gradient cancels it.
        rates = 1 / (max(largest, 1e-6) + 2 * self.smoothing.diagonal())
        diffusion = sparse.eye_array(len(S), dtype=S.dtype) - self.smoothing * rates[:, None]
        diffusion = sparse.csr_array(diffusion)
        ahead, momentum = S, 1.0
        for _ in range(n_steps):
            moved = ahead @ gram
            np.subtract(correlations, moved, out=moved)
            moved *= rates[:, None]
            moved += diffusion @ ahead
            previous, S = S, self._proximal(moved, rates / 2)
            previous_momentum, momentum = momentum, (1 + (1 + 4 * momentum**2) ** 0.5) / 2
            ahead = S - previous
            ahead *= (previous_momentum - 1) / momentum
            ahead += S
        return S

    def _proximal(self, V: Floats, steps: Floats) -> Floats:
        """S = soft(V - steps m0 t', steps lam), where the pull t (k) must equal 2 mu S'm0.

        Each entry of t is the root of a rising function, found by Newton's method in a bracket.
        """
        loadings, thresholds = steps * self.gap, self.sparsity * steps[:, None]
        low, high = np.full_like(self.pull, -np.inf), np.full_like(self.pull, np.inf)
        for _ in range(MAX_NEWTON_STEPS):
            S = V - loadings[:, None] * self.pull
            S -= np.minimum(np.maximum(S, -thresholds), thresholds)
            wanted = 2 * self.mmd * (self.gap @ S)
            excess = self.pull - wanted
            if excess @ excess <= 4 * self.mmd * PROXIMAL_GAP * len(V):
                break
            low = np.maximum(low, np.minimum(self.pull, wanted))
            high = np.minimum(high, np.maximum(self.pull, wanted))
            slope = 1 + 2 * self.mmd * ((loadings * self.gap) @ (S != 0).astype(S.dtype))
            newton = self.pull - excess / slope
            self.pull = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        return S


def improve_atoms(atoms: Floats, code_gram: Floats, correlations: Floats) -> Floats:
    """Minimise |X - S B|^2 over each atom in turn, within the unit ball, given S'S and S'X."""
    atoms = atoms.copy()
    for j in np.flatnonzero(code_gram.diagonal() > 1e-12):
        atom = atoms[j] + (correlations[j] - code_gram[j] @ atoms) / code_gram[j, j]
        atoms[j] = atom / max(1.0, float(atom @ atom) ** 0.5)
    return atoms
