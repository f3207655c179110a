"""Free parameters of the models: a flat vector to a model, and gradients back.

Every distribution is a softmax over log background frequencies plus a sum of effects, from
general to specific: the plain letter, the plain letter in its context, methylation, methylation
in context. A Gaussian prior pulls each effect to zero. So where data are few, a dependency falls
back on the PWM, and a methylated letter on its plain letter.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.special import expit, softmax

from epibind.genome.alphabet import UNMETHYLATED, M
from epibind.motifs.models import MarkovModel, Model, SlimModel
from epibind.runtime.jit import Array

Effects = dict[str, Array]
"""Parameters by name, each with positions along its first axis."""

_PRECISIONS = {
    "letter": 4.0,
    "context": 1.0,
    "methyl": 2.0,
    "methyl_context": 8.0,
    "dependence": 1.0,
    "predecessor": 0.2,
}
"""On real peaks, a precision of letters or contexts 2.5 times as high or low moves the error by 1%."""

_DEPENDENCE_LOGIT = 3.0
"""Slim positions lean towards depending: the context effects' prior already holds them back."""


@dataclass(frozen=True, eq=False)
class Family:
    """All models of one kind, width and background."""

    kind: str
    width: int
    background: Array
    order: int = 1
    distance: int = 5

    @property
    def _order(self) -> int:
        return {"pwm": 0, "markov": self.order}.get(self.kind, 1)

    @property
    def lags(self) -> int:
        """How many earlier positions a position can choose among."""
        return {"slim": self.width - 1, "lslim": min(self.distance, self.width - 1)}.get(
            self.kind, 0
        )

    @cached_property
    def _ties(self) -> dict[str, Array]:
        """Per effect, which of its parameters each (context, letter) cell takes; -1 for none."""
        size, order = len(self.background), self._order
        words = np.indices((size,) * (order + 1)).reshape(order + 1, -1, size)
        ties = {"letter": UNMETHYLATED[words[-1]].astype(np.int64)}
        for depth in range(1, order + 1):
            plain = tuple(UNMETHYLATED[words[-depth - 1 :]])
            ties[f"context{depth}"] = np.ravel_multi_index(plain, (4,) * (depth + 1))
        if size > M:
            ties["methyl"] = np.maximum(words[-1] - M, -1)
            if order:
                pair = words[-2] * size + words[-1]
                ties["methyl_context"] = np.where((words[-2:] >= M).any(axis=0), pair, -1)
        return ties

    @cached_property
    def _sizes(self) -> dict[str, int]:
        sizes = {name: int(tie.max()) + 1 for name, tie in self._ties.items()}
        if self.lags:
            sizes |= {"dependence": 1, "predecessor": self.lags}
        return sizes

    @cached_property
    def precisions(self) -> Array:
        """The prior's inverse variance for each parameter."""
        return self.pack(
            {
                name: np.full((self.width, size), _precision(name))
                for name, size in self._sizes.items()
            }
        )

    def pack(self, effects: Effects) -> Array:
        """Effects that are left out are zero."""
        return np.hstack(
            [effects.get(name, np.zeros((self.width, size))) for name, size in self._sizes.items()]
        ).ravel()

    def unpack(self, vector: Array) -> Effects:
        edges = np.cumsum(list(self._sizes.values()))[:-1]
        parts = np.split(vector.reshape(self.width, -1), edges, axis=1)
        return dict(zip(self._sizes, parts, strict=True))

    def model(self, vector: Array) -> Model:
        effects = self.unpack(vector)
        conditionals = self._distributions(effects, self._ties)
        if not self.lags:
            return MarkovModel(conditionals)
        reachable = np.arange(self.lags) < np.maximum(np.arange(self.width), 1)[:, None]
        dependence = expit(effects["dependence"][:, 0] + _DEPENDENCE_LOGIT)
        dependence[0] = 0
        return SlimModel(
            dependence=dependence,
            independent=self._distributions(effects, self._ties_without_context)[:, 0],
            predecessors=softmax(np.where(reachable, effects["predecessor"], -np.inf), axis=1),
            dependent=conditionals,
        )

    def gradient(self, model: Model, by_term: Array) -> Array:
        """Carry a gradient with respect to `model.terms` back to the parameters."""
        if isinstance(model, MarkovModel):
            return self.pack(self._untie(model.conditionals, by_term[:, 0], self._ties))
        dependence, predecessors = model.dependence[:, None], model.predecessors
        by_independent = by_term[:, 0].sum(axis=1)
        by_share = np.einsum("ldyx,lyx->ld", by_term, model.dependent)
        by_dependent = np.einsum("ldyx,ld->lyx", by_term, dependence * predecessors)
        effects = self._untie(model.dependent, by_dependent, self._ties)
        for name, part in self._untie(
            model.independent[:, None],
            ((1 - dependence) * by_independent)[:, None],
            self._ties_without_context,
        ).items():
            effects[name] += part
        gain = (by_share * predecessors).sum(1) - (by_independent * model.independent).sum(1)
        effects["dependence"] = dependence * (1 - dependence) * gain[:, None]
        effects["predecessor"] = _through_softmax(predecessors, dependence * by_share)
        return self.pack(effects)

    @cached_property
    def _ties_without_context(self) -> dict[str, Array]:
        return {name: tie[:1] for name, tie in self._ties.items() if "context" not in name}

    def _distributions(self, effects: Effects, ties: dict[str, Array]) -> Array:
        logits = np.log(self.background)
        for name, tie in ties.items():
            logits = logits + effects[name][:, tie] * (tie >= 0)
        return softmax(logits, axis=-1)

    def _untie(self, distributions: Array, gradient: Array, ties: dict[str, Array]) -> Effects:
        by_logit = _through_softmax(distributions, gradient)
        effects = {}
        for name, tie in ties.items():
            size, used = self._sizes[name], tie >= 0
            cells = np.arange(self.width)[:, None] * size + tie[used]
            sums = np.bincount(cells.ravel(), by_logit[:, used].ravel(), self.width * size)
            effects[name] = sums.reshape(self.width, size)
        return effects


def _precision(effect: str) -> float:
    """A longer context is seen less often, and is held back more."""
    name = effect.rstrip("12345")
    return _PRECISIONS[name] * int(effect.removeprefix(name) or 1)


def _through_softmax(probabilities: Array, gradient: Array) -> Array:
    return probabilities * (gradient - (probabilities * gradient).sum(axis=-1, keepdims=True))
