"""A cohort's factor activity in plain words."""

from typing import Any

import polars as pl

from epibind.analysis.activity.activity import LEAST_SITES_TO_TEST, Activity
from epibind.analysis.activity.testing import FDR
from epibind.plotting.conclusion import Conclusion
from epibind.plotting.numbers import rounded_text

_DETECTABLE_ERRORS = 4
"""About how many standard errors an effect needs to pass, among a library's motifs."""


def leading_tests(result: Activity) -> pl.DataFrame:
    """Keep the best motif of each group of similar ones, in each contrast."""
    return result.tests.unique(["contrast", "group"], keep="first", maintain_order=True)


def conclusion(result: Activity) -> Conclusion:
    samples = f"{result.activity.width - 1:,} samples"
    left_out = "".join(f"; {count:,} {reason}" for reason, count in result.left_out.items())
    probes = f"{result.probes:,} probes were used{left_out}."
    if result.design is None:
        hint = "Nothing was tested: give --samples and a --design to compare groups."
        motifs = "1 motif" if len(result.motifs) == 1 else f"{len(result.motifs):,} motifs"
        return Conclusion(f"Methylation near {motifs} in {samples}", [hint, probes])
    term = f'"{result.design.tested.name}"'
    if not len(result.tests):
        reason = (
            f"No motif has {LEAST_SITES_TO_TEST} sites near a probe, which a test needs. Loosen "
            "--p-value, or widen --window."
        )
        return Conclusion(f"Cannot tell whether methylation varies with {term}", [reason, probes])
    found = leading_tests(result).filter(pl.col("q_value") <= FDR)
    if not len(found):
        least = 100 * _DETECTABLE_ERRORS * float(result.tests["standard_error"].to_numpy().mean())
        unit = f" per unit of {term}" if result.design.tested.dtype.is_numeric() else ""
        lead = [
            f"A change below about {rounded_text(least)} percentage points{unit} could be missed."
        ]
        headline = f"No motif's methylation was found to vary with {term} in {samples}"
    else:
        lead = [_finding(row) for row in found.head(3).to_dicts()]
        where = _motifs_named(found.unique("group", keep="first", maintain_order=True)["motif"])
        headline = f"Methylation near {where} varies with {term} in {samples}"
    return Conclusion(headline, [*lead, _adjustment(result), probes])


def _motifs_named(labels: pl.Series) -> str:
    first, others = f"{labels[0].split()[-1]} sites", len(labels) - 1
    if others > 1:
        return f"{first}, and those of {others} other motifs,"
    return f"{labels[0].split()[-1]} and {labels[1].split()[-1]} sites" if others else first


def _finding(test: dict[str, Any]) -> str:
    direction = "less" if test["effect"] > 0 else "more"
    scope = "in" if " vs " in test["contrast"] else "per unit of"
    return (
        f"CpGs near {test['motif']} are {rounded_text(100 * abs(test['effect']))} percentage "
        f"points {direction} methylated {scope} {test['contrast']}, beyond the change at similar "
        f"CpGs (q = {test['q_value']:.1g})."
    )


def _adjustment(result: Activity) -> str:
    covariates = result.design.table.columns[2:] if result.design else []
    if result.fractions is not None:
        covariates.append("estimated cell fractions")
    if covariates:
        return f"The tests adjust for {', '.join(covariates)}."
    return "The tests adjust for nothing else, so a difference in cell composition would show too."
