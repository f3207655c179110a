"""Probability models of a binding site, over four letters or six.

Every model is a product over positions of a sum of table entries,

    P(x) = prod_l sum_d terms[l, d, context of position l - d, x_l],

where a position's context is the `order` letters before it, with A standing in for those before
the site. Scoring and training know only this form.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from epibind.genome.alphabet import COMPLEMENT, METHYL, PLAIN, Alphabet
from epibind.runtime.jit import Array

MAX_WIDTH = 100
MAX_ORDER = 5
ROUNDING = 0.02
"""How far from 1 the printed probabilities of a position may sum."""

UNIFORM = np.full(4, 0.25)


@dataclass(frozen=True, eq=False)
class MarkovModel:
    """An inhomogeneous Markov chain. Order 0 is a position weight matrix (PWM)."""

    conditionals: Array
    """P(letter | context) by position, context and letter."""

    @classmethod
    def pwm(cls, probabilities: Array) -> Self:
        return cls(np.asarray(probabilities, float)[:, None, :])

    @property
    def kind(self) -> str:
        return "markov" if self.order else "pwm"

    @property
    def order(self) -> int:
        _, contexts, letters = self.conditionals.shape
        return round(np.log(contexts) / np.log(letters))

    @property
    def terms(self) -> Array:
        return self.conditionals[:, None]

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "conditionals": self.conditionals.tolist()}


@dataclass(frozen=True, eq=False)
class SlimModel:
    """A sparse local inhomogeneous mixture (Keilwagen and Grau 2015).

    Each position is independent, or depends on one of the few positions before it. LSlim limits
    how far back that one may lie; Slim does not.
    """

    dependence: Array
    """By position, the probability of depending on an earlier letter."""
    independent: Array
    """P(letter) by position and letter."""
    predecessors: Array
    """By position, the probability that the earlier letter lies 1, 2, ... positions back."""
    dependent: Array
    """P(letter | earlier letter) by position, earlier letter and letter."""

    order = 1

    @property
    def kind(self) -> str:
        width, distance = self.predecessors.shape
        return "slim" if distance >= width - 1 else "lslim"

    @cached_property
    def terms(self) -> Array:
        shares = self.dependence[:, None] * self.predecessors
        terms = shares[:, :, None, None] * self.dependent[:, None]
        terms[:, 0] += ((1 - self.dependence)[:, None] * self.independent)[:, None]
        return terms

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind} | {name: getattr(self, name).tolist() for name in _SLIM_FIELDS}


Model = MarkovModel | SlimModel
MODEL_KINDS = ("pwm", "markov", "lslim", "slim")
_SLIM_FIELDS = ("dependence", "independent", "predecessors", "dependent")


def model_from_dict(stored: dict[str, Any]) -> Model:
    """Undo `to_dict`. Raise ValueError for anything but a probability model."""
    model: Model
    if stored["kind"] in ("pwm", "markov"):
        model = MarkovModel(np.array(stored["conditionals"], float))
    elif stored["kind"] in ("lslim", "slim"):
        model = SlimModel(*(np.array(stored[name], float) for name in _SLIM_FIELDS))
    else:
        raise ValueError(f"unknown model kind {stored['kind']!r}")
    width, _, contexts, letters = model.terms.shape
    if letters not in (4, 6) or contexts != letters**model.order or model.order > MAX_ORDER:
        raise ValueError("its tables have the wrong shape")
    if width > MAX_WIDTH:
        raise ValueError(f"it is wider than {MAX_WIDTH} positions")
    totals = model.terms.sum(axis=(1, 3))
    if not (np.all(model.terms >= 0) and np.allclose(totals, 1, atol=ROUNDING)):
        raise ValueError("its probabilities do not sum to 1")
    return model


def alphabet_of(model: Model) -> Alphabet:
    return METHYL if model.terms.shape[-1] == METHYL.size else PLAIN


def reverse_complement_of(model: Model) -> MarkovModel:
    """Give the model under which each site's reverse complement is as probable as the site was.

    A chain read backwards is a chain of the same order, and LSlim is a chain whose order is its
    distance. A model that looks back over `MAX_ORDER` letters keeps only that much dependence.
    """
    width, lags, _, size = model.terms.shape
    order = min(model.order + lags - 1, width - 1, MAX_ORDER)
    # Each position's joint distribution with the `order` letters before it, A before the site.
    joints, context = [], np.eye(size**order)[0].reshape((size,) * order)
    for position in range(width):
        joints.append(context[..., None] * _conditional(model, position, order))
        context = joints[-1].sum(axis=0)
    conditionals = np.empty((width, size**order, size))
    for position in range(width):
        known = min(position, order)
        joint = joints[width - 1 - position + known].sum(axis=tuple(range(order - known)))
        turned = joint[np.ix_(*[COMPLEMENT[:size]] * (known + 1))].T.reshape(-1, size) + 1e-300
        rows = turned / turned.sum(axis=1, keepdims=True)
        conditionals[position] = np.tile(rows, (size ** (order - known), 1))
    return MarkovModel(conditionals)


def _conditional(model: Model, position: int, order: int) -> Array:
    """Give P(letter | the `order` letters before it), with an axis for each letter."""
    terms, size = model.terms[position], model.terms.shape[-1]
    total = np.zeros((size,) * (order + 1))
    for lag in range(min(len(terms), max(position, 1))):
        count = min(model.order, position - lag)
        if lag + count > order:  # too far back to keep
            total += terms[lag].mean(axis=0)
            continue
        shape = [1] * (order - lag - count) + [size] * count + [1] * lag + [size]
        total += terms[lag, : size**count].reshape(shape)
    return total


def split_background(plain: Array, methylated_share: float | None) -> Array:
    """Give letter frequencies in which the given share of C reads M, and of G reads H."""
    if methylated_share is None:
        return plain
    moved = methylated_share * plain[1:3]
    return np.concatenate([plain - np.pad(moved, 1), moved])
