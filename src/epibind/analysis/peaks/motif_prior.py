"""Move events onto matches of the motif that the strongest events share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from epibind.analysis.discovery.preparation import LEAST_PEAKS
from epibind.analysis.discovery.run import discover_motifs
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.peaks.fitting import OFFSETS, PatchEvents, place_probabilities
from epibind.analysis.peaks.mixture import PROFILE, ReadMixture
from epibind.genome.axis import GenomeAxis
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
    """Find each condition's motif, cut to its core. `events` has chrom, position, condition, signal."""
    motifs: list[Motif] = []
    for bound in events.partition_by("condition"):
        position = pl.col("position")
        windows = bound.top_k(_STRONGEST, by=["signal", "position"]).select(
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


def onto_motifs(
    model: ReadMixture,
    motifs: Sequence[Motif],
    genome: Genome,
    axis: GenomeAxis,
    events: PatchEvents,
) -> PatchEvents:
    """Give a match's centre its log odds, if they are positive. Other events stay where they are."""
    if not len(events.places):
        return events
    prior, located = np.zeros((len(events.places), len(OFFSETS))), axis.locate(events.places)
    for motif in motifs:
        start = pl.col("position") - PROFILE - motif.width // 2
        windows = located.select("chrom", start=start, end=start + 2 * PROFILE + motif.width)
        scores = motif.scorer().score_windows(fetch_windows(genome, windows).letters).max(axis=1)
        prior = np.maximum(prior, np.log(2) * scores.reshape(len(windows), -1)[:, : len(OFFSETS)])
    slack = np.exp(-np.abs(OFFSETS[:, None] - OFFSETS) / _SLACK)
    best = (np.log(place_probabilities(events, model) @ slack) + prior).argmax(axis=1)
    on_match = prior[np.arange(len(best)), best] > 0
    places = events.places + np.where(on_match, OFFSETS[best], 0)
    return PatchEvents.of(events.patch, events.regions, places, on_match)
