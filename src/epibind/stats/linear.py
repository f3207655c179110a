"""Linear models of many responses on one design, and false discovery rates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class LinearContrast:
    """One column of a design, given the others, which may depend on one another."""

    name: str
    tested: Array
    others: Array

    @cached_property
    def _basis(self) -> Array:
        scaled = self.others / np.maximum(np.linalg.norm(self.others, axis=0), 1e-12)
        vectors, sizes, _ = np.linalg.svd(scaled, full_matrices=False)
        return vectors[:, sizes > 1e-7]

    @cached_property
    def _own(self) -> Array:
        return self.tested - self._basis @ (self._basis.T @ self.tested)

    @property
    def estimable(self) -> bool:
        return bool(self._own @ self._own > 1e-8 * len(self.tested) * self.tested.var() > 0)

    @property
    def freedom(self) -> int:
        return len(self.tested) - self._basis.shape[1] - 1

    def fit(self, responses: Array) -> tuple[Array, Array]:
        """Each row's coefficient, and the variance of that."""
        centred, size = responses - responses.mean(axis=1, keepdims=True), self._own @ self._own
        effects = centred @ self._own / size
        explained = ((centred @ self._basis) ** 2).sum(axis=1) + effects**2 * size
        residual = np.einsum("ij,ij->i", centred, centred, dtype=float) - explained
        return effects, residual.clip(0) / self.freedom / size


def q_values(p_values: Array, tests: float | None = None) -> Array:
    """Benjamini and Hochberg's. The p-values may be the smallest of a larger number of `tests`."""
    order = np.argsort(-p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(
        p_values[order] * max(tests or 0, len(order)) / np.arange(len(order), 0, -1)
    )
    return adjusted.clip(0, 1)
