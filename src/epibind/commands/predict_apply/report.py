"""The report of `predict apply`."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.prediction.applying import Prediction
from epibind.plotting.figure import BLUE, panels, plot
from epibind.plotting.report import Report


def prediction_report(prediction: Prediction) -> Report:
    best = prediction.peaks.sort("signal", descending=True, maintain_order=True).head(10).to_dicts()
    plots = {"peaks": peak_plot(prediction.peaks)} if best else {}
    return Report(
        "predict_apply/report.html",
        plots,
        {"prediction": prediction, "best": best},
    )


@plot
def peak_plot(peaks: pl.DataFrame) -> Figure:
    figure, (axes,) = panels([1.8])
    edges = np.linspace(0, 1, 41)
    axes.stairs(np.histogram(peaks["signal"], edges)[0], edges, fill=True, color=BLUE)
    axes.set(xlabel="Probability of the peak's best bin", ylabel="Peaks", xlim=(0, 1))
    return figure
