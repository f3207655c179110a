"""Many factors' footprints in one sample, side by side (Yardimci et al. 2014, Table 1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import polars as pl

from epibind.analysis.footprints.study import (
    Factor,
    FootprintStudy,
    TrainingSample,
    study_footprints,
)
from epibind.analysis.footprints.training import TrainingSettings
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import reporting_to, tracked
from epibind.runtime.results import Result

_FINDINGS = ("cut_ratio", "shape_gain")
_COMPARED = {
    "average_precision": ("probability", "without_shape", "without_cuts"),
    "auroc": ("ds", "flr"),
    "sensitivity_at_1_percent": ("ds", "flr"),
}
_SCHEMA: dict[str, Any] = (
    {"factor": pl.String, "footprint": pl.String}
    | dict.fromkeys(("sites", "likely_bound", "bound", "unbound"), pl.Int64)
    | {f"{name}{end}": pl.Float64 for name in _FINDINGS for end in ("", "_low", "_high")}
    | {
        f"{score}_{measure}{scope}": pl.Float64
        for measure, scores in _COMPARED.items()
        for scope in ("", "_open")
        for score in scores
    }
    | {"failure": pl.String}
)


@dataclass(frozen=True, eq=False, repr=False)
class FootprintBatch(Result, package="footprint_batch"):
    sample: str
    studies: dict[str, FootprintStudy]
    """By factor."""
    failures: dict[str, str]
    """Why the others could not be trained."""

    @cached_property
    def factors(self) -> pl.DataFrame:
        """Tabulate the factors, the most protected first."""
        rows = [_row(study) for study in self.studies.values()]
        rows += [{"factor": name, "failure": reason} for name, reason in self.failures.items()]
        table = pl.DataFrame(rows, _SCHEMA).with_columns(pl.col(pl.Float64).round(4))
        return table.sort("cut_ratio_high", nulls_last=True, maintain_order=True)

    def summary(self) -> dict[str, Any]:
        return {"factors": self.factors.to_dicts()}

    def __repr__(self) -> str:
        return f"<FootprintBatch of {len(self.studies)} factors: see .factors and .studies>"


def study_factors(
    factors: Sequence[Factor], sample: TrainingSample, settings: TrainingSettings
) -> FootprintBatch:
    """Train each factor as it would be trained alone. One with too little data stops no other."""
    work = ordered_map(partial(_study_or_failure, sample, settings), factors)
    studies, failures = {}, {}
    for found, factor in zip(tracked(work, "Training", len(factors)), factors, strict=True):
        if isinstance(found, str):
            failures[factor.name] = found
        else:
            studies[factor.name] = found
    if not studies:
        name, reason = next(iter(failures.items()))
        raise InputError(f"No motif could be trained. For {name}: {reason}")
    return FootprintBatch(sample.name, studies, failures)


def _study_or_failure(
    sample: TrainingSample, settings: TrainingSettings, factor: Factor
) -> FootprintStudy | str:
    try:
        with reporting_to(None):
            return study_footprints(factor, sample, settings)
    except InputError as error:
        return str(error)


def _row(study: FootprintStudy) -> dict[str, Any]:
    row = study.summary()
    for measured in study.performance:
        scope = "_open" if measured["sites"] == "open" else ""
        row |= {f"{measured['score']}_{name}{scope}": measured[name] for name in _COMPARED}
        row |= {f"{name}{scope}": measured[name] for name in ("bound", "unbound")}
    return {name: row.get(name) for name in _SCHEMA}
