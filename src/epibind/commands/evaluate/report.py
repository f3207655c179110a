"""The report of `evaluate`."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.evaluation.comparison import PAIRS, paired
from epibind.analysis.evaluation.run import Evaluation
from epibind.commands.evaluate import text
from epibind.plotting.figure import BLUE, GREY, INK, PURPLE, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report

_COLOURS = {"shuffled": BLUE, "random": PURPLE}
_NEGATIVES = {"shuffled": "shuffles", "random": "random windows"}


def evaluation_report(result: Evaluation) -> Report:
    plots, sections = {}, []
    for index, ((factor,), areas) in enumerate(
        result.areas.group_by("factor", maintain_order=True), 1
    ):
        for (test,), of_test in areas.group_by("test_negatives", maintain_order=True):
            plots[f"factor{index}_{test}"] = _fold_differences(of_test)
        if models := [motifs[0] for key, motifs in result.models.items() if key[0] == factor]:
            plots[f"factor{index}_logo"] = small_logo(models[-1])
        means = areas.group_by("test_negatives", "setting", "model", maintain_order=True).agg(
            pl.mean("auc_pr", "random_auc_pr")
        )
        table = means.pivot("model", index=["test_negatives", "setting"], values="auc_pr")
        chance = means.group_by("test_negatives", "setting").agg(pl.col("random_auc_pr").first())
        sections.append(
            {
                "factor": factor,
                "models": table.columns[2:],
                "means": table.join(
                    chance, ["test_negatives", "setting"], maintain_order="left"
                ).to_dicts(),
                "comparisons": result.comparisons.filter(factor=factor).to_dicts(),
                "datasets": result.datasets.filter(factor=factor).to_dicts(),
            }
        )
    context = {"result": result, "text": text, "sections": sections}
    return Report("evaluate/report.html", plots, context)


@plot
def _fold_differences(areas: pl.DataFrame) -> Figure:
    """Draw each fold's difference in AUC-PR, for each pair of models."""
    differences = {pair: cases for pair in PAIRS if len(cases := paired(areas, *pair))}
    settings = [name for name in ("within", "across") if name in areas["setting"]]
    figure, axes = panels(
        [0.52 * len(differences) + 0.35], len(settings), left=2.2, column_gap=0.35, top=0.65
    )
    for panel, setting in zip(axes, settings, strict=True):
        panel.axvline(0, color=GREY, linewidth=0.8)
        for row, cases in enumerate(differences.values()):
            for shift, (negatives, colour) in zip((-0.2, 0.2), _COLOURS.items(), strict=True):
                values = cases.filter(setting=setting, training_negatives=negatives)[
                    "difference"
                ].to_numpy()
                label = None if row else f"Trained against {_NEGATIVES[negatives]}"
                heights = np.full(len(values), row + shift)
                panel.plot(values, heights, "o", color=colour, alpha=0.5, mew=0, ms=5, label=label)
                panel.plot(values.mean(), row + shift, "|", color=INK, markersize=12)
        panel.set(ylim=(len(differences) - 0.4, -0.6), yticks=[], xlabel="Difference in AUC-PR")
        panel.set_title({"within": "Within a cell type", "across": "Across cell types"}[setting])
        panel.locator_params("x", nbins=5)
    axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1.07), ncols=2, borderpad=0)
    names = text.MODEL_NAMES
    axes[0].set_yticks(
        range(len(differences)), [f"{names[a]}\nover {names[b]}" for a, b in differences]
    )
    return figure
