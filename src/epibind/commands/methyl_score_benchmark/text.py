"""The Methyl-score benchmark in plain words."""

import polars as pl

from epibind.analysis.methyl_score.benchmark import Benchmark
from epibind.plotting.conclusion import Conclusion

PREDICTORS = {
    "motif": "Motif score",
    "wgbs": "Methyl-score, sequencing",
    "array": "Methyl-score, array",
    "trained_wgbs": "Trained score, sequencing",
    "trained_array": "Trained score, array",
}
_CLEAR = 3
"""Standard errors from chance. Neighbouring sites are alike, so two would be too few."""


def conclusion(result: Benchmark) -> Conclusion:
    overall = result.areas.filter(analysis="overall")
    sets = overall.select("factor", "condition").unique(maintain_order=True)
    factor, condition = sets.row(0)
    subject = f"{factor} sites" if factor != "factor" else "sites"
    if condition != "sample":
        subject += f" in {condition}"
    if not len(overall := overall.drop_nulls("auroc")):
        reason = "Too few sites have a measured CpG to judge the Methyl-score. Try --window 100."
        return Conclusion("Cannot tell whether methylation marks the bound sites", [reason])
    lower, higher = _clear_differences(overall)
    if len(sets) > 1:
        headline = (
            f"Bound sites are the less methylated ones in {len(lower)} of {len(sets)} data sets"
        )
    elif len(lower) or len(higher):
        headline = (
            f"Bound {subject} are {'less' if len(lower) else 'more'} methylated than unbound ones"
        )
    else:
        headline = f"Bound and unbound {subject} show no clear difference in methylation"
    medians = overall.group_by("predictor", maintain_order=True).agg(pl.col("auroc").median())
    scope = (
        "the median over the data sets" if len(sets) > 1 else f"on {overall['sites'][0]:,} sites"
    )
    areas = "; ".join(f"{PREDICTORS[name]} {area:.2f}" for name, area in medians.rows())
    lead = [
        f"How often each score ranks a bound site above an unbound one (AUROC, {scope}; 0.5 is "
        f"chance): {areas}."
    ]
    if len(higher):
        lead.append(
            f"For {', '.join(higher['factor'].unique(maintain_order=True))}, bound sites are the "
            "more methylated ones, which only the trained score allows for."
        )
    return Conclusion(headline, lead)


def _clear_differences(overall: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Find the data sets whose bound sites are clearly less, and clearly more, methylated."""
    scores = overall.filter(pl.col("predictor").is_in(["wgbs", "array"]))
    scores = scores.unique(["factor", "condition"], keep="first", maintain_order=True)
    sites, bound = pl.col("sites"), pl.col("bound")
    error = ((sites + 1) / (12 * bound * (sites - bound))).sqrt()  # Mann and Whitney's
    excess = (pl.col("auroc") - 0.5) / error
    return scores.filter(excess > _CLEAR), scores.filter(excess < -_CLEAR)
