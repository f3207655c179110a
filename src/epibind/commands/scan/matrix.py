"""Sequences by motifs: the matrix of best scores that single-cell and learning tools start from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    RegionsInput,
    load_motifs,
    load_regions,
    require_same_alphabet,
)
from epibind.genome.alphabet import PLAIN
from epibind.genome.regions import whole_peaks
from epibind.runtime.jit import Array
from epibind.runtime.parallel import workers
from epibind.runtime.progress import tracked


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    scores: Array
    """In log2 odds, by sequence and motif. NaN where a sequence has no window free of N."""
    sequences: list[str]
    motifs: list[str]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.scores, dtype, copy=copy)


def score_matrix(
    motifs: MotifsInput,
    sequences: RegionsInput,
    *,
    genome: GenomeInput | None = None,
    methylation: MethylationInput | None = None,
    alphabet: str | None = None,
    threads: int | None = None,
) -> ScoreMatrix:
    """Score every motif's best site in every sequence. No row or column is dropped or moved.

    Args:
        motifs: A motif file, jaspar:NAME_OR_GROUP, or a list of motifs.
        sequences: FASTA or a list of sequences; or, with a genome, intervals in a file or frame.
        genome: The genome of the intervals.
        methylation: A methylome, for the motifs that read methylation.
        alphabet: "methyl" if M and H in the sequences mark methylation.
        threads: By default, every core this process may use.
    """
    listed = load_motifs(motifs)
    with workers(threads):
        regions = load_regions(
            sequences,
            genome,
            methylation,
            alphabet,
            whole_peaks,
            listed[0].alphabet,
            any_length=True,
        )
        for motif in listed:
            if motif.alphabet != PLAIN:
                require_same_alphabet(motif, regions.sequences.alphabet)
        scores = np.empty((len(regions), len(listed)), np.float32)
        for column, motif in enumerate(tracked(listed, "Scoring", len(listed))):
            best = motif.scorer().best_sites(regions.sequences).score
            scores[:, column] = np.where(np.isfinite(best), best, np.nan)
    return ScoreMatrix(scores, regions.table["name"].to_list(), [motif.label for motif in listed])
