"""Every command on a simulated 3 Gb genome, a tenth of it, a tiny one, and one of 100,000 contigs.

Usage: python benchmarks/whole_genome.py FOLDER [SIZE...] [COMMAND...]. The folder keeps the inputs,
15 GB of them. Each command runs from the command line, and then from Python unless NO_PYTHON is set.
"""

# ruff: noqa: E501

import os
import sys
from pathlib import Path

from simulated_genome import simulate
from timing import EPIBIND, apart, measure

SIZES = {"tiny": (0.001,), "tenth": (0.1,), "whole": (1,), "contigs": (0.1, 100_000)}
CELLS = {"methylation": "a.parquet"}
ATAC = ["a1.atac.bed", "a2.atac.bed"]
MOTIF = "jaspar:MA0018"
# A name, then the command's words, its arguments and its options. Later ones read earlier outputs.
JOBS = {
    "methylome": ("methylome", ["a.cov"], {"output": "a.parquet"}),
    "methylome-b": ("methylome", ["b.cov"], {"output": "b.parquet"}),
    "call-peaks": ("call-peaks", ["chip.csv"], {"output": "out/events"}),
    "discover": ("discover", ["a.narrowPeak"], CELLS | {"output": "out/motifs"}),
    "score": ("score", ["out/motifs/motifs.json", "a.narrowPeak"], CELLS | {"output": "out/scores.tsv"}),
    "scan": ("scan", [MOTIF], {"output": "out/sites.bed"}),
    "scan-lslim": ("scan", ["out/motifs/motifs.json"], CELLS | {"output": "out/sites.parquet"}),
    "variants": ("variants", [MOTIF, "variants.vcf"], {"output": "out/variants.tsv"}),
    "evaluate": ("evaluate", ["cells.csv"], {"output": "out/evaluation"}),
    "explain": ("explain", ["out/motifs/motifs.json", "cells.csv"], {"output": "out/explanation"}),
    "methyl-score": ("methyl-score", ["out/sites.bed"], CELLS | {"output": "out/methyl.tsv"}),
    "benchmark": ("methyl-score benchmark", ["out/sites.bed"], CELLS | {"peaks": "a.narrowPeak", "output": "out/benchmark"}),
    "activity": ("activity", ["jaspar:vertebrates", "betas.tsv"], {"manifest": "manifest.tsv", "output": "out/activity"}),
    "contrast": ("contrast", ["genes.txt"], {"gtf": "genes.gtf", "output": "out/contrast"}),
    "bias": ("footprint bias", [ATAC], {"output": "out/bias.tsv"}),
    "correct": ("footprint correct", [ATAC], {"output": "out/tracks"}),
    "train": ("footprint train", ["out/sites.bed"], {"cuts": ATAC, "peaks": "a.narrowPeak", "output": "out/footprint"}),
    "footprint-score": ("footprint score", ["out/footprint/model.json", "out/sites.bed"], {"cuts": ATAC, "output": "out/flr.tsv"}),
    "diff": ("footprint diff", ["jaspar:vertebrates", "atac.csv"], {"output": "out/differences"}),
    "predict-train": ("predict train", [], CELLS | {"peaks": "a.narrowPeak", "motifs": "out/motifs/motifs.json", "accessibility": ATAC, "output": "out/model"}),
    "predict-apply": ("predict apply", ["out/model/model.json"], CELLS | {"accessibility": ATAC, "output": "out/binding"}),
    "determinants": ("determinants", ["a.narrowPeak"], {"tracks": "atac.csv", "motifs": MOTIF, "output": "out/determinants"}),
}  # fmt: skip


def listed(value):
    return value if isinstance(value, list) else [value]


def run(command, arguments, options):
    options = options | {"genome": "genome.fa"}
    words = [word for argument in arguments for word in listed(argument)]
    flags = [f"--{name}={own}" for name, value in options.items() for own in listed(value)]
    function = command.replace("-", "_").replace(" ", "_")
    call = f"import epibind; epibind.{function}(*{arguments}, **{options})"
    for process in [
        [*EPIBIND, *command.split(), *words, *flags, "-q"],
        [sys.executable, "-c", call],
    ][: 1 if os.environ.get("NO_PYTHON") else 2]:
        for kept in Path().glob("out/evaluation/folds/*"):
            kept.unlink()
        yield measure(*process)


def main(scratch, chosen):
    for size in [size for size in SIZES if size in chosen] or SIZES:
        if not (scratch / size).exists():
            apart(simulate, scratch / size, *SIZES[size])
        os.chdir(scratch / size)
        for name in [name for name in JOBS if name in chosen] or JOBS:
            print(size, name, *run(*JOBS[name]), sep=" | ", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
