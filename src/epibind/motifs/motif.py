"""A named model, with what is needed to score, draw and store it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from epibind.genome.alphabet import COMPLEMENT, METHYL, UNMETHYLATED, Alphabet
from epibind.motifs.cpg_bits import CpGBits
from epibind.motifs.models import (
    UNIFORM,
    MarkovModel,
    Model,
    alphabet_of,
    model_from_dict,
    reverse_complement_of,
    split_background,
)
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.runtime.results import Result

PSEUDOCOUNT_SHARE = 0.01
"""Of its counts, and at least one, is added to each column: however many sites a matrix rests on,
one unseen letter should not rule a site out."""

CORE_BITS = 0.5
_IUPAC = dict(zip(range(1, 16), "ACMGRSVTWYHKDBN", strict=True))


@dataclass(frozen=True, eq=False)
class Motif(Result, package="shared"):
    id: str
    name: str
    model: Model
    frequencies: Array
    """Letter frequencies of its sites, by position: what a logo shows."""
    site_count: int | None = None
    methylated_share: float | None = None
    """The share of background C and G that are methylated; None for a plain motif."""
    cpg_bits: CpGBits | None = None
    """With these, a methylated motif has a plain model and reads levels, not letters."""
    learned: bool = False
    """Whether it was learned from the user's sequences, and so fits those too well."""

    @classmethod
    def from_counts(
        cls, id: str, name: str, counts: Array, methylated_share: float | None = None
    ) -> Self:
        totals = counts.sum(axis=1, keepdims=True)
        added = np.maximum(PSEUDOCOUNT_SHARE * totals, 1)
        prior = added * split_background(UNIFORM, methylated_share)
        model = MarkovModel.pwm((counts + prior) / (totals + added))
        return cls(id, name, model, counts / totals, round(totals.max()), methylated_share)

    @property
    def label(self) -> str:
        return f"{self.id} {self.name}" if self.name not in ("", self.id) else self.id

    def answers_to(self, key: str) -> bool:
        return is_called(self.label, key, self.id)

    @property
    def width(self) -> int:
        return len(self.frequencies)

    @property
    def alphabet(self) -> Alphabet:
        return alphabet_of(self.model) if self.cpg_bits is None else METHYL

    @property
    def core(self) -> range:
        """From the first to the last position with over half a bit of information."""
        information = column_bits(plain_frequencies(self.frequencies))
        informative = np.flatnonzero(information > min(CORE_BITS, information.max() / 2))
        return range(informative[0], informative[-1] + 1) if len(informative) else range(self.width)

    @property
    def consensus(self) -> str:
        """In IUPAC codes, methylation aside, without uninformative ends."""
        plain = plain_frequencies(self.frequencies)
        common = plain >= 0.4 * plain.max(axis=1, keepdims=True)
        codes = np.where(common.sum(axis=1) > 2, 15, common @ [1, 2, 4, 8])
        letters = "".join(_IUPAC[code] for code in codes)
        return letters.strip("N") or letters

    def scorer(self, background: Array = UNIFORM) -> Scorer:
        """Make a scorer against the given frequencies of A, C, G and T."""
        if self.cpg_bits is not None:
            return Scorer(self.model, background, self.cpg_bits)
        return Scorer(self.model, split_background(background, self.methylated_share))

    def plot(self, ax: Any = None) -> Any:
        """Draw the logo on these Matplotlib axes, or on new ones. Returns the axes."""
        figure = self.report().figures["logo"](ax)
        return figure.axes[0] if ax is None else ax

    def reverse_complement(self) -> Self:
        """Give the motif as the other strand reads it. Each site keeps its score there."""
        return replace(
            self,
            model=reverse_complement_of(self.model),
            frequencies=self.frequencies[::-1, COMPLEMENT[: self.alphabet.size]],
            cpg_bits=self.cpg_bits and self.cpg_bits.reverse_complement(),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "alphabet": self.alphabet.letters,
            "methylated_share": self.methylated_share,
            "site_count": self.site_count,
            "frequencies": self.frequencies.tolist(),
            "model": self.model.to_dict(),
            "cpg_bits": self.cpg_bits and self.cpg_bits.table.tolist(),
            "learned": self.learned,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        model, share = model_from_dict(stored["model"]), stored["methylated_share"]
        frequencies = np.array(stored["frequencies"], float)
        width, table = len(model.terms), stored.get("cpg_bits")
        motif = cls(
            id=str(stored["id"]),
            name=str(stored["name"]),
            model=model,
            frequencies=frequencies,
            site_count=stored["site_count"],
            methylated_share=share,
            cpg_bits=None if table is None else CpGBits.from_list(table, width),
            learned=bool(stored.get("learned", True)),  # version 1 stored only what it learned
        )
        if motif.cpg_bits and alphabet_of(model) == METHYL:
            raise ValueError("it has CpG bits beside methylated letters")
        if frequencies.shape != (width, motif.alphabet.size):
            raise ValueError("its frequencies do not match its model")
        if not (0 < share < 1 if motif.alphabet == METHYL else share is None):
            raise ValueError("its methylated share does not match its alphabet")
        return motif

    def __repr__(self) -> str:
        return f"<Motif {self.label}: {self.consensus}, {self.alphabet.name} {self.model.kind}>"


def count_letters(sites: Array, size: int, weights: Array | None = None) -> Array:
    """Count by position and letter. N is not counted."""
    columns = [np.bincount(column, weights, size)[:size] for column in sites.T]
    return np.array(columns, float)


def is_called(label: str, key: str, id: str | None = None) -> bool:
    """Say whether `key` is the label, its name, or its id with or without the version.

    Unless it is given, the id is the label's first word.
    """
    id = label.partition(" ")[0] if id is None else id
    names = (label, label[len(id) + 1 :] or id, id, id.partition(".")[0])
    return key.lower() in map(str.lower, names)


def plain_frequencies(frequencies: Array) -> Array:
    return frequencies @ np.eye(4)[UNMETHYLATED[: frequencies.shape[1]]]


def column_bits(frequencies: Array, background: Array = UNIFORM) -> Array:
    return (frequencies * np.log2(np.maximum(frequencies, 1e-12) / background)).sum(axis=1)
