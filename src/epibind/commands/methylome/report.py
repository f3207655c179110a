"""A methylome's levels."""

from epibind.genome.methylome import Methylome
from epibind.plotting.methylation_plots import cutoff_plot
from epibind.plotting.report import Report


def methylome_report(methylome: Methylome) -> Report:
    return Report(
        "methylome/report.html", {"levels": cutoff_plot(methylome)}, {"mixture": methylome.mixture}
    )
