"""Move events onto matches of the motif that the strongest events share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import softmax

from epibind.analysis.discovery.preparation import LEAST_PEAKS
from epibind.analysis.discovery.run import discover_motifs
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.peaks.fitting import OFFSETS, Events, position_evidence
from epibind.analysis.peaks.mixture import PROFILE, Model
from epibind.genome.regions import Regions
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.comparison import Library, is_variant
from epibind.motifs.motif import Motif

_STRONGEST = 600
_REACH = 50
_LEAST_AUROC = 0.7
_SLACK = 2
"""A lopsided factor's reads centre a few bases to one side of its motif."""


def find_motifs(events: pl.DataFrame, genome: Genome, library: Library, seed: int) -> list[Motif]:
    """`events` has chrom, position, condition and signal. Each motif is cut to its core."""
    motifs: list[Motif] = []
    for own in events.partition_by("condition"):
        position = pl.col("position")
        windows = own.top_k(_STRONGEST, by=["signal", "position"]).select(
            "chrom", "signal", start=position - _REACH, end=position + _REACH, anchor=_REACH
        )
        regions = replace(
            Regions.from_windows(windows.sort("signal", "chrom", "start"), genome), genome=None
        )
        regions = regions.take(np.flatnonzero(regions.sequences.composition[:, -1] < _REACH))
        if len(set(regions.groups)) < 2 * LEAST_PEAKS:
            continue
        for finding in discover_motifs(
            regions, Settings("pwm", max_motifs=1, seed=seed), library
        ).findings:
            found = finding.motif
            counts = found.frequencies[found.core.start : found.core.stop] * len(finding.sites)
            motif = Motif.from_counts(f"motif{len(motifs) + 1}", found.name, counts)
            if finding.curve.auroc >= _LEAST_AUROC and not any(
                is_variant(motif, other) for other in motifs
            ):
                motifs.append(motif)
    return motifs


def onto_motifs(model: Model, motifs: Sequence[Motif], genome: Genome, events: Events) -> Events:
    """A match's centre gains its log odds, if they are positive. Other events stay where they are."""
    if not len(events.positions):
        return events
    prior = np.zeros((len(events.positions), len(OFFSETS)))
    for motif in motifs:
        starts = events.positions - PROFILE - motif.width // 2
        windows = pl.DataFrame(
            {
                "chrom": events.patch.chrom,
                "start": starts,
                "end": starts + 2 * PROFILE + motif.width,
            }
        )
        scores = motif.scorer().score_windows(fetch_windows(genome, windows).letters).max(axis=1)
        prior = np.maximum(prior, np.log(2) * scores.reshape(len(starts), -1)[:, : len(OFFSETS)])
    slack = np.exp(-np.abs(OFFSETS[:, None] - OFFSETS) / _SLACK)
    best = (np.log(softmax(position_evidence(model, events), axis=1) @ slack) + prior).argmax(
        axis=1
    )
    on_match = prior[np.arange(len(best)), best] > 0
    return events.moved(events.positions + np.where(on_match, OFFSETS[best], 0))
