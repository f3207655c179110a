"""What is needed to draw both alleles of a variant on a motif, or as a model sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.learning.attribution import Attribution
from epibind.analysis.variants.effects import edits_of, flank_for
from epibind.analysis.variants.predictors import ModelPredictor
from epibind.genome.source import Genome
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model import SequenceModel
from epibind.runtime.jit import Array

_SHOWN_FLANK = 15


@dataclass(frozen=True, eq=False)
class Picture:
    """Pairs are of REF and ALT."""

    hit: dict[str, Any]
    letters: tuple[Array, Array]
    changed: tuple[range, range]
    """Which of the letters the alleles do not share."""
    motif: Motif | None = None
    """If it is given, the letters read along it, which may be on the reverse strand."""
    is_reversed: bool = False
    contributions: tuple[Array, Array] | None = None


def motif_pictures(
    motifs: Sequence[Motif], hits: pl.DataFrame, variants: pl.DataFrame, genome: Genome
) -> list[Picture]:
    """Lay both alleles under the best site of the allele that binds better."""
    flank = flank_for(max(motif.width for motif in motifs), genome)
    edits, pictures = edits_of(variants[hits["allele"]], genome, flank), []
    for row, hit in enumerate(hits.iter_rows(named=True)):
        better, motif = "alt" if hit["effect"] > 0 else "ref", motifs[hit["model"]]
        first, width = hit[f"{better}_start"] - hit["start"] + flank, motif.width
        is_reversed = hit[f"{better}_strand"] == "-"
        letters, changed = [], []
        for allele in (edits.before, edits.after):
            site = allele.windows(
                np.array([row]), np.array([first]), np.array([is_reversed]), width
            )
            start = edits.kept_left[row] - first
            end = allele.lengths[row] - edits.kept_right[row] - first
            letters.append(site[0])
            changed.append(range(width - end, width - start) if is_reversed else range(start, end))
        pictures.append(
            Picture(hit, (letters[0], letters[1]), (changed[0], changed[1]), motif, is_reversed)
        )
    return pictures


def model_pictures(
    model: SequenceModel, hits: pl.DataFrame, variants: pl.DataFrame, genome: Genome
) -> list[Picture]:
    """Give the contributions of the bases about each change."""
    predictor, attribution, pictures = ModelPredictor(model), Attribution(model), []
    edits = edits_of(variants[hits["allele"]], genome, flank_for(predictor.reach, genome))
    *windows, firsts = predictor.windows(edits)
    for row, hit in enumerate(hits.iter_rows(named=True)):
        start = edits.kept_left[row] - firsts[row]
        shown = slice(max(start - _SHOWN_FLANK, 0), start + _SHOWN_FLANK + 1)
        ref, alt = (allele.take(np.array([row])) for allele in windows)
        kept, offset = edits.kept_left[row] + edits.kept_right[row], start - shown.start
        old, new = (range(offset, offset + part.lengths[row] - kept) for part in edits[:2])
        shares = attribution.contributions(ref)[shown], attribution.contributions(alt)[shown]
        pictures.append(
            Picture(hit, (ref[0][shown], alt[0][shown]), (old, new), contributions=shares)
        )
    return pictures
