"""The choices that a user can make about discovery."""

from dataclasses import dataclass
from typing import Annotated, Literal

from epibind.runtime.errors import OptionError
from epibind.runtime.options import Range

NARROWEST = 4
WIDEST = 50
"""No factor reads fewer letters, and none is known to read more."""

_ORDER = 3
"""On real peaks it has a lower held-out error than order 2 and than LSlim."""

_DISTANCE = 5
"""It is the MeDeMo paper's, and the longest that still compiles to look-up tables."""


@dataclass(frozen=True)
class Settings:
    """How motifs are sought, and what kind of model each becomes.

    Args:
        model: How positions depend on one another; by default markov or, with --distance, lslim.
        order: How many letters before it a position of a markov model depends on; by default 3.
        distance: How far back a position of an lslim model may look; by default 5.
        width: A fixed motif width; by default it adapts to each motif.
        max_motifs: Report at most this many motifs.
        negatives: Genomic windows matched in composition (the default with a genome), uniformly
            drawn ones, or dinucleotide shuffles (the default without).
        p_value: Report a motif if its p-value, which allows for the search, is at most this.
        seed: The same seed gives the same result.
        methylation_model: Add the measured effect of each CpG's level to a plain model, or train
            the model on the letters ACGTMH as MeDeMo does.
        left_flank: The constant letters before each read of a selection experiment.
        right_flank: The constant letters after each read.
    """

    model: Literal["pwm", "markov", "lslim", "slim"] | None = None
    order: Annotated[int, Range(0, 5)] | None = None
    distance: Annotated[int, Range(1, WIDEST)] | None = None
    width: Annotated[int, Range(NARROWEST, WIDEST)] | None = None
    max_motifs: Annotated[int, Range(1, 100)] = 3
    negatives: Literal["gc", "uniform", "shuffled"] | None = None
    p_value: Annotated[float, Range(0, 1)] = 1e-3
    seed: Annotated[int, Range(0)] = 0
    methylation_model: Literal["levels", "letters"] = "levels"
    left_flank: str | None = None
    right_flank: str | None = None

    def __post_init__(self) -> None:
        for side, letters in (("left", self.left_flank), ("right", self.right_flank)):
            if letters and set(letters.upper()) - set("ACGT"):
                raise OptionError(f"--{side}-flank takes the letters ACGT, not {letters!r}.")

    @property
    def model_kind(self) -> str:
        return self.model or ("markov" if self.distance is None else "lslim")

    @property
    def markov_order(self) -> int:
        return _ORDER if self.order is None else self.order

    @property
    def lslim_distance(self) -> int:
        return _DISTANCE if self.distance is None else self.distance

    def idle_options(self) -> list[str]:
        """Say which of the given options do not apply to the model."""
        return [
            f"--{name} applies only to --model {kind}, so it has no effect on {self.model_kind}."
            for name, kind in (("order", "markov"), ("distance", "lslim"))
            if getattr(self, name) is not None and kind != self.model_kind
        ]
