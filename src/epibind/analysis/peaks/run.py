"""Event calling from end to end."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from epibind.analysis.peaks import differential
from epibind.analysis.peaks.diagnostics import describe_replicates, top_reads, window_counts
from epibind.analysis.peaks.enrichment import enrichment
from epibind.analysis.peaks.fitting import (
    MISFIT,
    OFFSETS,
    PRICE,
    Events,
    Shapes,
    Weighed,
    learn_shapes,
    place_events,
    shapes_around,
    weigh,
)
from epibind.analysis.peaks.libraries import Noise, Replicate, measure_noise
from epibind.analysis.peaks.mixture import MOST_EVENTS, Model
from epibind.analysis.peaks.motif_prior import find_motifs, onto_motifs
from epibind.analysis.peaks.regions import Patch, empty_patch, find_patches
from epibind.analysis.peaks.result import CallingSettings, Calls
from epibind.analysis.peaks.shapes import resolution, starting_shape
from epibind.genome.source import Genome
from epibind.motifs.comparison import Library
from epibind.runtime.jit import Array
from epibind.runtime.parallel import cluster_map, ordered_map
from epibind.runtime.progress import announce, tracked
from epibind.stats.linear import q_values

_TOP_EVENTS = 3


def call_events(
    replicates: list[Replicate],
    lengths: Mapping[str, int],
    genome: Genome | None,
    library: Library,
    design: Array,
    settings: CallingSettings,
) -> Calls:
    """The design's first columns are the conditions, in order of appearance."""
    conditions = list(dict.fromkeys(replicate.condition for replicate in replicates))
    groups = np.array([conditions.index(replicate.condition) for replicate in replicates])
    announce("Finding enriched regions")
    noise = measure_noise(replicates, lengths)
    contigs = [
        contig
        for contig in lengths.items()
        if any(contig[0] in r.reads.contigs for r in replicates)
    ]
    patches = [
        patch
        for own in ordered_map(partial(find_patches, replicates, groups, noise), contigs)
        for patch in own
    ]
    patches = patches or [empty_patch(contigs[0][0])]
    starting = np.array([starting_shape(r.reads.paired) for r in replicates])
    shapes = learn_shapes(patches, starting, groups)
    model = shapes.model(groups)
    fitted = list(
        tracked(
            cluster_map(partial(_fit, model, settings), patches), "Fitting events", len(patches)
        )
    )

    def significant(fitted: list[Events], shapes: Shapes) -> tuple[pl.DataFrame, Weighed, Array]:
        weigh_patch = partial(weigh, shapes.model(groups), shapes.model(np.arange(len(groups))))
        weighed = Weighed(*map(np.concatenate, zip(*cluster_map(weigh_patch, fitted), strict=True)))
        return _significant(fitted, weighed, conditions, noise, shapes.densities, settings)

    events, weighed, bound = significant(fitted, shapes)
    motifs = []
    if genome is not None and settings.motif_prior and len(events):
        by_condition = [
            events.filter(bound[:, at]).select(
                "chrom", "position", condition=at, signal=pl.Series(weighed.reads[bound[:, at], at])
            )
            for at in range(len(conditions))
        ]
        if motifs := find_motifs(pl.concat(by_condition), genome, library, settings.seed):
            fitted = list(cluster_map(partial(onto_motifs, model, motifs, genome), fitted))
            shapes = shapes_around(fitted, model, starting)
            events, weighed, bound = significant(fitted, shapes)

    counts, notes, sizes = np.rint(weighed.counts), [], None
    pairs = pl.DataFrame(schema=differential.DIFFERENTIAL_SCHEMA)
    if len(conditions) > 1 and len(events):
        announce("Comparing conditions")
        found = differential.compare_conditions(
            counts,
            conditions,
            design,
            noise.rates,
            settings.normalization == "background",
            settings.dispersion,
        )
        pairs, notes, sizes = found.pairs, found.notes, found.sizes
        events = _with_differences(events, found, weighed, bound, conditions, settings.fdr)
    places, names = events["chrom", "position"], [replicate.name for replicate in replicates]
    return Calls(
        conditions,
        events,
        places.hstack(pl.DataFrame(counts.astype(np.int64), names, orient="row")),
        window_counts(places, replicates),
        places[pairs["event"]].hstack(pairs.drop("event")),
        describe_replicates(replicates, noise, counts, sizes),
        shapes.densities,
        motifs,
        top_reads(places[np.argsort(-counts.sum(axis=1), kind="stable")[:_TOP_EVENTS]], replicates),
        lengths,
        settings,
        notes,
    )


def _fit(model: Model, settings: CallingSettings, patch: Patch) -> Events:
    parameters = float(model.groups.max() + 2)
    price, misfit = (max(PRICE, parameters), MISFIT) if settings.sparse_prior else (parameters, 0.0)
    if settings.shared_prior:
        return place_events(model, price, misfit, MOST_EVENTS, patch)
    parts = []
    for group in np.unique(model.groups):
        own = model._replace(shapes=model.shapes * (model.groups == group)[:, None])
        parts.append(place_events(own, price, misfit, MOST_EVENTS, patch))
    together = Events(
        patch,
        np.concatenate([part.regions for part in parts]),
        np.concatenate([part.positions for part in parts]),
    )
    return together.pooled()


def _significant(
    fitted: list[Events],
    weighed: Weighed,
    conditions: list[str],
    noise: Noise,
    shapes: Array,
    settings: CallingSettings,
) -> tuple[pl.DataFrame, Weighed, Array]:
    """The events that are significant in any condition, and in which."""
    tested = enrichment(
        weighed,
        noise.mappable / resolution(shapes),
        noise.clumping,
        settings.q_value,
        settings.shared_prior,
    )
    places = [
        pl.DataFrame({"position": own.positions[own.inside]}).select(
            pl.lit(own.patch.chrom).alias("chrom"), "position"
        )
        for own in fitted
    ]
    table = pl.concat(places).with_columns(p_value=tested.p_value, q_value=tested.q_value)
    for at, condition in enumerate(conditions):
        table = table.with_columns(
            pl.Series(f"{condition}_reads", weighed.reads[:, at].round(1)),
            pl.Series(f"{condition}_p_value", tested.condition_p_values[:, at]),
            pl.Series(f"{condition}_q_value", tested.condition_q_values[:, at]),
        )
    bound = tested.condition_q_values <= settings.q_value
    kept = np.asarray(bound.any(axis=1))
    return table.filter(kept), Weighed(*(part[kept] for part in weighed)), bound[kept]


def _with_differences(
    events: pl.DataFrame,
    found: differential.Differences,
    weighed: Weighed,
    bound: Array,
    conditions: list[str],
    fdr: float,
) -> pl.DataFrame:
    specific = differential.specific_events(found.pairs, bound, conditions, fdr)
    positions = events["position"].to_numpy()[:, None] + OFFSETS[weighed.profiles.argmax(axis=2)]
    return events.with_columns(
        *(
            pl.when(pl.Series(bound[:, at]))
            .then(pl.Series(positions[:, at]))
            .alias(f"{name}_position")
            for at, name in enumerate(conditions)
        ),
        any_difference_p_value=found.any_p_value,
        any_difference_q_value=q_values(found.any_p_value),
        specific_to=pl.when(pl.Series(specific.sum(axis=1) > 0)).then(
            pl.Series(conditions).gather(specific.argmax(axis=1))
        ),
        shared=differential.shared_events(found.pairs, bound),
        shifted=differential.shifted_events(events, weighed.profiles, bound, specific, fdr),
    )
