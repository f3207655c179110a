"""Confirm a file's coordinates and build by where its calls land in the genome."""

import numpy as np
import polars as pl

from epibind.genome.alphabet import UNMETHYLATED, C, G, N, cpg_starts
from epibind.genome.methylome import LEAST_SHARE_ON_CPG
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.errors import GenomeMismatch, InputError
from epibind.runtime.jit import Array

_SHIFTS = (0, -1, 1)
_SAMPLE = 1000
_HEAVIEST = 100
"""In reads, so that a few piles of them cannot outweigh the rest."""
_LEAST_SHARE_ON_CYTOSINE = 0.95


class CpGFit:
    """A running tally, over a sample of each batch, for each possible off-by-one.

    Calls weigh as much as their reads: some callers give a row to each miscalled base.
    """

    def __init__(self, genome: Genome, path: str) -> None:
        self._genome, self._path = genome, path
        self._seen, self._weight = 0, 0.0
        self._on_cpg, self._on_cytosine = np.zeros(len(_SHIFTS)), np.zeros(len(_SHIFTS))

    @property
    def shift(self) -> int:
        """What to add to the file's positions."""
        return _SHIFTS[int((self._on_cytosine if self.all_contexts else self._on_cpg).argmax())]

    @property
    def share_on_cpg(self) -> float:
        return float(self._on_cpg.max() / max(self._weight, 1))

    @property
    def all_contexts(self) -> bool:
        """Whether the file also lists cytosines outside CpGs."""
        return bool(self._on_cpg.max() < LEAST_SHARE_ON_CPG * self._weight)

    def observe(self, calls: pl.DataFrame) -> None:
        sample = calls.gather_every(len(calls) // _SAMPLE + 1)
        position = pl.col("position").cast(pl.Int64)
        windows = sample.select("chrom", start=position - 2, end=position + 3)
        letters = UNMETHYLATED[fetch_windows(self._genome, windows).letters.reshape(-1, 6)]
        # Calls on N say nothing about the build, but calls past a contig's end do.
        lengths = np.array([self._genome.lengths[chrom] for chrom in sample["chrom"]])
        telling = (letters[:, 1:4] != N).all(axis=1) | (sample["position"].to_numpy() > lengths)
        letters, strand = letters[telling], sample["strand"].to_numpy()[telling]
        depths = sample["depth"].to_numpy() if "depth" in sample.columns else np.ones(len(sample))
        weights = np.minimum(depths[telling], _HEAVIEST)
        self._seen += len(letters)
        self._weight += float(weights.sum())
        for index, shift in enumerate(_SHIFTS):
            before, base, after = letters[:, 1 + shift : 4 + shift].T
            forward, reverse = (base == C) & (strand >= 0), (base == G) & (strand <= 0)
            on_cpg = (forward & (after == G)) | (reverse & (before == C))
            self._on_cytosine[index] += weights[forward | reverse].sum()
            self._on_cpg[index] += weights[on_cpg].sum()

    def confirm(self, least_seen: int = 0) -> None:
        if self._seen < least_seen:
            return
        if self.all_contexts and self._on_cytosine.max() < _LEAST_SHARE_ON_CYTOSINE * self._weight:
            raise GenomeMismatch(
                f"only {self.share_on_cpg:.0%} of the calls fall on a CpG of the "
                "genome, even if shifted by a base. Give the genome build that they were made for.",
                self._path,
            )


def implied_cpgs(positions: Array, strands: Array, path: str) -> Array:
    """Where one contig's CpGs start, if that follows from the calls alone.

    Strandless calls must be one per CpG, or else all come in pairs of a C and the next G.
    """
    ordered = np.sort(positions - (strands < 0))
    ordered = ordered[np.diff(ordered, prepend=-2) > 0]
    if not (np.diff(ordered) == 1).any():
        return ordered
    if not strands.any() and len(ordered) % 2 == 0 and (ordered[1::2] - ordered[::2] == 1).all():
        return ordered[::2]
    raise InputError(
        "which of these calls belong to one CpG cannot be told from the file. Give a --genome.",
        path,
    )


def cpg_starts_near(genome: Genome, places: pl.DataFrame) -> pl.Series:
    """The start of the CpG whose C or G each position is; null where there is none."""
    position = pl.col("position").cast(pl.Int64)
    windows = places.select("chrom", start=position - 1, end=position + 2)
    on_g, on_c = cpg_starts(fetch_windows(genome, windows).letters.reshape(-1, 4)[:, :3]).T
    return places.select(
        pl.when(pl.Series(on_g | on_c)).then(position - pl.Series(on_g))
    ).to_series()
