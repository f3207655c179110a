"""The Methyl-score benchmark in plain words."""

import polars as pl

from epibind.analysis.methyl_score.benchmark import Benchmark

PREDICTORS = {
    "motif": "Motif score",
    "wgbs": "Methyl-score, WGBS",
    "array": "Methyl-score, array",
    "trained_wgbs": "Trained score, WGBS",
    "trained_array": "Trained score, array",
}


def lead(result: Benchmark) -> list[str]:
    overall = result.areas.filter(analysis="overall").drop_nulls("auroc")
    if not len(overall):
        return ["Too few sites have a measured CpG to judge the Methyl-score. Try --window 100."]
    medians = overall.group_by("predictor", maintain_order=True).agg(pl.col("auroc").median())
    count = overall.select("factor", "condition").n_unique()
    scope = (
        f"Median AUROC over {count} data sets"
        if count > 1
        else f"AUROC on {overall['sites'][0]:,} sites"
    )
    sentences = [
        f"{scope} (0.5 is chance): "
        + "; ".join(f"{PREDICTORS[name]} {area:.3f}" for name, area in medians.rows())
        + "."
    ]
    reversed_ = overall.filter(pl.col("predictor").is_in(["wgbs", "array"]), pl.col("auroc") < 0.5)
    if len(reversed_):
        factors = ", ".join(reversed_["factor"].unique(maintain_order=True))
        sentences.append(
            f"For {factors}, bound sites are the more methylated ones, which only the trained "
            "score allows for."
        )
    return sentences
