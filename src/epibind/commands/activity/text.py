"""A cohort's factor activity in plain words."""

import polars as pl

from epibind.analysis.activity.activity import Activity
from epibind.analysis.activity.testing import FDR


def leading_tests(result: Activity) -> pl.DataFrame:
    """The best motif of each group of similar ones, in each contrast."""
    return result.tests.unique(["contrast", "group"], keep="first", maintain_order=True)


def headline(result: Activity) -> str:
    if result.design is None:
        return f"Hypomethylation at {len(result.motifs):,} motifs in {result.activity.width - 1:,} samples"
    count, term = (
        len(leading_tests(result).filter(pl.col("q_value") <= FDR)),
        result.design.tested.name,
    )
    if not count:
        return f'No motif\'s methylation varies with "{term}"'
    return f'Methylation varies with "{term}" at {count} distinct motif{"s" * (count > 1)}'


def lead(result: Activity) -> list[str]:
    sentences = []
    for row in leading_tests(result).filter(pl.col("q_value") <= FDR).head(3).to_dicts():
        change = f"{100 * abs(row['effect']):.2g} points {'less' if row['effect'] > 0 else 'more'} methylated"
        scope = (
            f"in {row['contrast']}"
            if " vs " in row["contrast"]
            else f"per unit of {row['contrast']}"
        )
        sentences.append(
            f"CpGs near {row['motif']} are {change} {scope}, beyond the change at similar CpGs (q "
            f"= {row['q_value']:.1g})."
        )
    if result.design:
        covariates = result.design.table.columns[2:] + (
            [] if result.fractions is None else ["estimated cell fractions"]
        )
        sentences.append(
            f"The tests adjust for {', '.join(covariates)}."
            if covariates
            else "The tests adjust for no covariate, so a difference in cell composition would show too."
        )
    left_out = "".join(f"; {count:,} {reason}" for reason, count in result.left_out.items())
    return [*sentences, f"{result.probes:,} probes were used{left_out}."]
