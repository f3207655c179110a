"""The options of event calling. This module loads nothing heavy."""

from dataclasses import dataclass
from typing import Annotated, Literal

from epibind.runtime.options import Range


@dataclass(frozen=True)
class CallingSettings:
    """How events are called and compared.

    Args:
        q_value: The false discovery rate of events.
        fdr: The false discovery rate of differences.
        sparse_prior: Ask more of an event than Akaike's criterion, under which sites split more.
        shared_prior: Place and test events in all conditions together.
        motif_prior: Move events onto matches of their motif.
        dispersion: A fixed negative-binomial dispersion; by default it is estimated.
        normalization: What is taken not to change: most events (tmm), the background, or the
            spike-in. By default a spike-in, or else a difference must hold under both others.
        tracks: Write each condition's normalised coverage as a bigWig.
        seed: The same seed gives the same result.
    """

    q_value: Annotated[float, Range(0, 0.5)] = 0.01
    fdr: Annotated[float, Range(0, 0.5)] = 0.01
    sparse_prior: bool = True
    shared_prior: bool = True
    motif_prior: bool = True
    dispersion: Annotated[float, Range(1e-4, 100)] | None = None
    normalization: Literal["auto", "tmm", "background", "spike-in"] = "auto"
    tracks: bool = True
    seed: Annotated[int, Range(0)] = 0
