"""Draw the manual's figures from the demo: python docs/tools/figures.py"""

import tempfile
from contextlib import chdir
from pathlib import Path

import epibind

FIGURES = Path(__file__).resolve().parents[1] / "figures"


def results():
    """Yield each figure's name, and the result whose main figure it is."""
    genome = epibind.load_genome("genome.fa")
    plain = {"genome": genome}
    methylome = epibind.methylome("methylation.cov.gz", **plain)
    methylated = plain | {"methylation": methylome}
    peaks, other = "peaks.narrowPeak", "other_peaks.narrowPeak"
    sites = epibind.scan("jaspar:CREB1", **plain).table
    Path("cells.csv").write_text(
        f"condition,peaks,methylation\nliver,{peaks},methylation.cov.gz\nlung,{other},other_methylation.cov.gz\n"
    )
    found = epibind.discover(peaks, **methylated)
    yield "methylome", methylome
    yield "methylation", found
    yield "discover", epibind.discover(peaks, **plain)
    yield "call-peaks", epibind.call_peaks("chip.bed.gz", **plain)
    yield "learn", epibind.learn(peaks, **plain)
    yield "variants", epibind.triage(found.motifs[:1], "variants.vcf", p_value=0.01, **methylated)
    yield "contrast", epibind.contrast(peaks, **plain)
    yield "evaluate", epibind.explain(found.motifs, "cells.csv", **plain)
    yield (
        "methyl-score",
        epibind.methyl_score_benchmark(sites, peaks=peaks, window=100, **methylated),
    )
    yield "footprint", epibind.footprint_train(sites, cuts="atac.bed.gz", peaks=peaks, **plain)
    yield "predict", epibind.predict_train(peaks=peaks, accessibility="atac.bed.gz", **methylated)


if __name__ == "__main__":
    FIGURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        epibind.demo(folder, reads=True, report=False)
        with chdir(Path(folder, "simulated")):
            for name, result in results():
                next(iter(result.report().figures.values())).save(FIGURES / f"{name}.svg")
