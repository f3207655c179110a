"""How well each score finds the bound sites, and what the shape of the cuts adds."""

from typing import Any

import numpy as np
import polars as pl

from epibind.genome.intervals import overlap_groups
from epibind.stats.curves import Curve, weighted_auc_pr
from epibind.stats.estimates import Estimate

SCORES = ("probability", "flr", "ds", "score", "without_shape", "without_cuts")
_JACKKNIFE_BLOCKS = 20


def score_curves(sites: pl.DataFrame) -> dict[str, Curve]:
    """Draw each score's curve; none without both bound and unbound sites."""
    if sites["bound"].n_unique() < 2:
        return {}
    # The other scores take a pile-up at an ordinary depth, so D-s does too, to be fair to it.
    ds, piled = pl.col("ds"), pl.col("pile_up")
    usual = pl.min_horizontal(ds, ds.filter(~piled & (ds > 0)).median())
    sites = sites.with_columns(ds=pl.when(piled).then(usual).otherwise(ds))
    return {
        name: Curve.labelled(sites[name].to_numpy(), sites["bound"].to_numpy())
        for name in SCORES
        if not sites[name].has_nulls()
    }


def performance_rows(sites: pl.DataFrame) -> list[dict[str, Any]]:
    """Measure each score over all sites, and over those in open regions."""
    return [
        {
            "sites": scope,
            "score": name,
            "bound": int(curve.true[-1]),
            "unbound": int(curve.false[-1]),
            "auroc": curve.auroc,
            "sensitivity_at_1_percent": curve.sensitivity_at(0.01),
            "average_precision": curve.average_precision,
        }
        for scope, chosen in (("all", sites), ("open", sites.filter("open")))
        for name, curve in score_curves(chosen).items()
    ]


def shape_gain(sites: pl.DataFrame) -> Estimate:
    """Estimate the average precision that the shape adds to the motif and accessibility.

    The error is a jackknife's over blocks of sites. It takes the area under the precision-recall
    curve for the average precision, since that can be had for all blocks in one pass.
    """
    bound = sites["bound"].to_numpy()
    blocks = overlap_groups(sites) % _JACKKNIFE_BLOCKS
    kept = np.append(blocks[bound], blocks[~bound])[:, None] != np.arange(_JACKKNIFE_BLOCKS)
    precisions, areas = [], []
    for scores in sites["probability", "without_shape"].to_numpy().T:
        precisions.append(Curve.labelled(scores, bound).average_precision)
        areas.append(weighted_auc_pr(scores[bound], scores[~bound], kept.astype(np.float32)))
    error = np.sqrt((_JACKKNIFE_BLOCKS - 1) * np.var(areas[0] - areas[1]))
    return Estimate(precisions[0] - precisions[1], float(error))
