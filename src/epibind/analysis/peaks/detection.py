"""From reads to the events that are significant in some condition."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epibind.analysis.peaks.enrichment import evidence, judge_events
from epibind.analysis.peaks.fitting import PRICE, PatchEvents, Weighed, place_events, weigh
from epibind.analysis.peaks.libraries import ChipLibrary, membership
from epibind.analysis.peaks.noise import Noise, clumping
from epibind.analysis.peaks.regions import Patch
from epibind.analysis.peaks.settings import CallingSettings
from epibind.analysis.peaks.shapes import ReadShapes
from epibind.analysis.peaks.training import learn_misfit
from epibind.genome.axis import GenomeAxis
from epibind.runtime.jit import Array
from epibind.runtime.parallel import cluster_map
from epibind.runtime.progress import tracked


@dataclass(frozen=True, eq=False)
class Detected:
    """The significant events, in the order of the genome."""

    table: pl.DataFrame
    weighed: Weighed
    bound: Array
    """By event and condition."""


def fit_patches(
    patches: list[Patch], shapes: ReadShapes, settings: CallingSettings
) -> list[PatchEvents]:
    """Place the events of every patch."""
    price, misfit = shapes.channels.conditions.max() + 2.0, 0.0  # Akaike's: a place and the weights
    if settings.sparse_prior:
        price, misfit = max(PRICE, price), learn_misfit(patches, shapes)
    fitted = cluster_map(partial(_fit, shapes, price, misfit, settings.shared_prior), patches)
    return list(tracked(fitted, "Fitting events", len(patches)))


def _fit(
    shapes: ReadShapes, price: float, misfit: float, jointly: bool, patch: Patch
) -> PatchEvents:
    conditions = shapes.channels.conditions
    place = partial(place_events, patch, resolution=shapes.resolution, price=price, misfit=misfit)
    if jointly:
        return place(shapes.mixture(conditions))
    parts = [
        place(shapes.mixture(conditions, conditions == each)) for each in np.unique(conditions)
    ]
    regions = np.concatenate([part.regions for part in parts])
    return PatchEvents.of(patch, regions, np.concatenate([part.places for part in parts])).pooled()


def significant_events(
    fitted: list[PatchEvents],
    shapes: ReadShapes,
    *,
    replicates: list[ChipLibrary],
    noise: Noise,
    axis: GenomeAxis,
    settings: CallingSettings,
) -> Detected:
    """Test the fitted events, and keep those that are significant in any condition."""
    parts = tracked(cluster_map(partial(weigh, shapes), fitted), "Testing events", len(fitted))
    weighed = Weighed(*map(np.concatenate, zip(*parts, strict=True)))
    uncontrolled = membership(shapes.channels.conditions).T @ [
        replicates[at].control is None for at in shapes.channels.replicates
    ]
    gains = evidence(weighed, shapes, partial(clumping, replicates, noise), uncontrolled > 0)
    tested = judge_events(
        gains,
        tests=noise.mappable / shapes.resolution,
        q_value=settings.q_value,
        jointly=settings.shared_prior,
    )
    table = axis.locate(weighed.places).with_columns(p_value=tested.p_value, q_value=tested.q_value)
    for at, condition in enumerate(dict.fromkeys(each.condition for each in replicates)):
        table = table.with_columns(
            pl.Series(f"{condition}_reads", weighed.reads[:, at].round(1)),
            pl.Series(f"{condition}_p_value", tested.condition_p_values[:, at]),
            pl.Series(f"{condition}_q_value", tested.condition_q_values[:, at]),
        )
    bound = tested.condition_q_values <= settings.q_value
    kept = np.asarray(bound.any(axis=1))
    return Detected(table.filter(kept), weighed.take(kept), bound[kept])
