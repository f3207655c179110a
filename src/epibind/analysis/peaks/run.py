"""Event calling from end to end."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.analysis.peaks import differential
from epibind.analysis.peaks.copy_number import copy_numbers
from epibind.analysis.peaks.coverage import Coverage
from epibind.analysis.peaks.detection import Detected, fit_patches, significant_events
from epibind.analysis.peaks.diagnostics import describe_replicates, top_reads, window_counts
from epibind.analysis.peaks.fitting import OFFSETS
from epibind.analysis.peaks.libraries import Channels, ChipLibrary
from epibind.analysis.peaks.noise import Noise, measure_noise
from epibind.analysis.peaks.normalization import Normalization, Scaling, choose_scaling
from epibind.analysis.peaks.regions import Patch, RegionFinder
from epibind.analysis.peaks.result import Calls
from epibind.analysis.peaks.settings import CallingSettings
from epibind.analysis.peaks.shapes import read_reach
from epibind.analysis.peaks.training import learn_shapes, shapes_around
from epibind.genome.axis import GenomeAxis
from epibind.genome.source import Genome
from epibind.motifs.comparison import Library
from epibind.runtime.jit import Array
from epibind.runtime.parallel import cluster_map, ordered_map
from epibind.runtime.progress import announce, tracked
lazy from epibind.analysis.peaks.motif_prior import find_motifs, onto_motifs

_TOP_EVENTS = 3


class Compared(NamedTuple):
    """What the comparison of conditions adds to the events."""

    events: pl.DataFrame
    pairs: pl.DataFrame
    scaling: Scaling | None = None
    copy_number_from_controls: bool = False
    notes: tuple[str, ...] = ()


def call_events(
    replicates: list[ChipLibrary],
    axis: GenomeAxis,
    *,
    genome: Genome | None,
    library: Library,
    design: Array,
    settings: CallingSettings,
) -> Calls:
    """Find and compare events. The design's first columns are the conditions, as they first appear."""
    conditions = list(dict.fromkeys(replicate.condition for replicate in replicates))
    channels = Channels.of(replicates, design[:, : len(conditions)].argmax(axis=1))
    announce("Measuring the background")
    noise = measure_noise(replicates, channels, axis)
    finder = RegionFinder(replicates, channels, noise, axis, read_reach(channels))
    found = ordered_map(finder.patches, range(axis.stretches))
    found = tracked(found, "Finding enriched regions", axis.stretches)
    patches = [patch for stretch in found for patch in stretch] or [Patch.empty()]
    announce("Learning the read distributions")
    shapes = learn_shapes(patches, channels)
    fitted = fit_patches(patches, shapes, settings)
    test = partial(
        significant_events, replicates=replicates, noise=noise, axis=axis, settings=settings
    )
    detected, motifs = test(fitted, shapes), []
    if genome is not None and settings.motif_prior and len(detected.table):
        motifs = find_motifs(_by_condition(detected), genome, library, settings.seed)
        if motifs:
            move = partial(onto_motifs, shapes.mixture(channels.conditions), motifs, genome, axis)
            fitted = list(
                tracked(cluster_map(move, fitted), "Placing events on motifs", len(fitted))
            )
            shapes = shapes_around(fitted, shapes)
            detected = test(fitted, shapes)

    places, counts = detected.weighed.places, np.rint(detected.weighed.counts)
    compared = Compared(detected.table, pl.DataFrame(schema=differential.DIFFERENTIAL_SCHEMA))
    if len(conditions) > 1 and len(places):
        announce("Comparing conditions")
        compared = _compare(detected, replicates, conditions, noise, design, settings)
    sizes = compared.scaling.sizes if compared.scaling else None
    located, names = detected.table["chrom", "position"], [each.name for each in replicates]
    strongest = places[np.argsort(-counts.sum(axis=1), kind="stable")[:_TOP_EVENTS]]
    return Calls(
        conditions=conditions,
        events=compared.events.with_columns(on_motif=detected.weighed.on_motif),
        counts=located.hstack(pl.DataFrame(counts.astype(np.int64), names, orient="row")),
        window_counts=window_counts(places, replicates),
        differential=located[compared.pairs["event"]].hstack(compared.pairs.drop("event")),
        replicates=describe_replicates(replicates, noise, counts, sizes),
        coverage=Coverage(
            replicates,
            shapes,
            sizes=np.array([len(each.reads) for each in replicates]) if sizes is None else sizes,
            axis=axis,
            region_starts=np.concatenate([patch.starts for patch in patches]),
            region_ends=np.concatenate([patch.ends for patch in patches]),
        ),
        motifs=motifs,
        top_reads=top_reads(strongest, replicates, axis, shapes.reach),
        normalization=compared.scaling.method if compared.scaling else None,
        copy_number_from_controls=compared.copy_number_from_controls,
        settings=settings,
        notes=list(compared.notes),
    )


def _by_condition(detected: Detected) -> pl.DataFrame:
    """List each event once for each condition that binds it, with its reads there."""
    conditions, events = np.nonzero(detected.bound.T)
    return detected.table[events].select(
        "chrom", "position", condition=conditions, signal=detected.weighed.reads[events, conditions]
    )


def _compare(
    detected: Detected,
    replicates: list[ChipLibrary],
    conditions: list[str],
    noise: Noise,
    design: Array,
    settings: CallingSettings,
) -> Compared:
    counts = np.rint(detected.weighed.counts)
    copies = copy_numbers(replicates, noise, detected.weighed.places)
    spike_ins = None
    if all(each.spike_in for each in replicates):
        spike_ins = np.array([each.spike_in_molecules for each in replicates])
    scaling = choose_scaling(
        counts / copies.levels,
        background=copies.background,
        spike_ins=spike_ins,
        groups=design[:, : len(conditions)].argmax(axis=1),
        conditions=conditions,
        asked=Normalization(settings.normalization),
    )
    found = differential.compare_conditions(
        counts,
        conditions,
        design,
        scaling,
        fdr=settings.fdr,
        dispersion=settings.dispersion,
        copies=copies.levels,
        size_variances=copies.variances + scaling.variance,
    )
    return Compared(
        events=_with_differences(detected, found, conditions, settings.fdr),
        pairs=found.pairs,
        scaling=scaling,
        copy_number_from_controls=copies.from_controls,
        notes=tuple(filter(None, (scaling.note, found.note))),
    )


def _with_differences(
    detected: Detected, found: differential.Differences, conditions: list[str], fdr: float
) -> pl.DataFrame:
    events, bound, profiles = detected.table, detected.bound, detected.weighed.profiles
    specific = differential.specific_events(found.pairs, bound, conditions, fdr)
    positions = events["position"].to_numpy()[:, None] + OFFSETS[profiles.argmax(axis=2)]
    return events.with_columns(
        *(
            pl.when(pl.Series(bound[:, at]))
            .then(pl.Series(positions[:, at]))
            .alias(f"{name}_position")
            for at, name in enumerate(conditions)
        ),
        any_difference_p_value=found.any_p_value,
        any_difference_q_value=differential.adaptive_q_values(found.any_p_value),
        specific_to=pl.when(pl.Series(specific.sum(axis=1) > 0)).then(
            pl.Series(conditions).gather(specific.argmax(axis=1))
        ),
        shared=differential.shared_events(found.pairs, bound),
        shifted=differential.shifted_events(events, profiles, bound, specific, fdr),
    )
