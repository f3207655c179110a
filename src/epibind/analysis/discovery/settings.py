"""The choices that a user can make about discovery."""

from dataclasses import dataclass
from typing import Annotated, Literal

from epibind.runtime.errors import OptionError
from epibind.runtime.options import Range

NARROWEST = 4
WIDEST = 50


@dataclass(frozen=True)
class Settings:
    """How motifs are sought, and what kind of model each becomes.

    Args:
        model: How positions depend on one another.
        order: The order of a Markov model.
        distance: How far back a position of an LSlim model may look.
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

    model: Literal["pwm", "markov", "lslim", "slim"] = "markov"
    order: Annotated[int, Range(0, 5)] = 3
    distance: Annotated[int, Range(1, WIDEST)] = 5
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
