"""MeDeMo's methylation sensitivity: how a model's score changes when one CpG is methylated."""

from typing import Any

import numpy as np
import polars as pl

from epibind.genome.alphabet import UNMETHYLATED, C, G, H, M, cpg_starts
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array

PROMINENT_FREQUENCY = 0.25
_FORMS = {"sensitivity": (M, H), "sensitivity_mg": (M, G), "sensitivity_ch": (C, H)}
SENSITIVITY_SCHEMA = {
    "motif": pl.String,
    "position": pl.Int64,
    "cpg_frequency": pl.Float64,
    **dict.fromkeys(_FORMS, pl.Float64),
    "change_per_cpg": pl.Float64,
    "core": pl.Boolean,
    "prominent": pl.Boolean,
}


def score_changes(motif: Motif, sites: Array, form: tuple[int, int] = (M, H)) -> Array:
    """Give, by site and position, the bits gained by methylating only the CpG that starts there.

    Zero where there is none, so that a mean over sites weighs each position by its CpG frequency.
    """
    scorer, plain = motif.scorer(), UNMETHYLATED[sites]
    rows, positions = np.nonzero(cpg_starts(plain))
    changed, each = plain[rows], np.arange(len(rows))
    changed[each, positions], changed[each, positions + 1] = form
    changes = np.zeros((len(sites), motif.width - 1))
    changes[rows, positions] = scorer.score_sites(changed) - scorer.score_sites(plain)[rows]
    return changes


def sensitivity_profile(motif: Motif, sites: Array) -> pl.DataFrame:
    """Give a row for each position at which a CpG can start."""
    count = max(len(sites), 1)
    position, frequency = pl.col("position"), pl.col("cpg_frequency")
    core = position.is_between(motif.core.start, motif.core.stop - 2)
    return (
        pl.DataFrame(
            {
                "position": np.arange(motif.width - 1),
                "cpg_frequency": cpg_starts(sites).sum(axis=0) / count,
            }
            | {
                name: score_changes(motif, sites, form).sum(axis=0) / count
                for name, form in _FORMS.items()
            }
        )
        .with_columns(
            motif=pl.lit(motif.label),
            change_per_cpg=pl.when(frequency > 0).then(pl.col("sensitivity") / frequency),
            core=core,
            prominent=core & (frequency > PROMINENT_FREQUENCY),
        )
        .select(list(SENSITIVITY_SCHEMA))
    )


def summarise_sensitivity(profile: pl.DataFrame) -> dict[str, Any]:
    def strongest(rows: pl.DataFrame) -> float | None:
        return max(rows["sensitivity"], key=abs, default=None)

    return {
        "prominent_cpgs": profile.filter("prominent")["position"].to_list(),
        "strongest_sensitivity_in_core": strongest(profile.filter("core")),
        "strongest_sensitivity_outside_core": strongest(profile.filter(~pl.col("core"))),
    }
