"""Every command on a simulated 3 Gb genome, a tenth of it, a tiny one, and one of 100,000 contigs.

Usage: python benchmarks/whole_genome.py FOLDER [SIZE...] [JOB...] [python] [one-thread] [OLD].
The folder keeps the inputs, 17 GB of them, and the times so far, from which the table is written.
`python` calls the functions in place of the commands. OLD is the path of release 0.2.0's command,
which is then timed in place of this one.
"""

# ruff: noqa: E501

import json
import os
import shutil
import sys
from pathlib import Path

from simulated_genome import simulate
from tables import publish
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
    "learn": ("learn", ["a.narrowPeak"], CELLS | {"output": "out/learned"}),
    "score": ("score", ["out/motifs/motifs.json", "a.narrowPeak"], CELLS | {"output": "out/scores.tsv"}),
    "scan": ("scan", [MOTIF], {"output": "out/sites.bed"}),
    "scan-methylated": ("scan", ["out/motifs/motifs.json"], CELLS | {"output": "out/sites.parquet"}),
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
    "run": ("run", ["study.csv"], {"output": "out/study"}),
}  # fmt: skip

NOTES = {
    "methylome": ", 56 million rows",
    "call-peaks": ", 80 million reads, motif prior",
    "scan": ", a PWM",
    "scan-methylated": ", a learned, methylated motif",
    "variants": ", 4 million",
    "activity": ", 48 samples",
    "contrast": ", 20,000 genes",
    "diff": ", 879 motifs",
    "run": ", with input reads too",
}


def listed(value):
    return value if isinstance(value, list) else [value]


def run(command, arguments, options, way, old):
    """The old release keeps its outputs apart, since it cannot read all of ours."""
    if old:
        arguments, options = json.loads(json.dumps([arguments, options]).replace("out/", "old/"))
    options = options | {"genome": "genome.fa"} | ({"threads": 1} if way == "one-thread" else {})
    shutil.rmtree(options["output"], ignore_errors=True)
    if way == "python":
        function = command.replace("-", "_").replace(" ", "_")
        return measure(
            sys.executable, "-c", f"import epibind; epibind.{function}(*{arguments}, **{options})"
        )
    words = [word for argument in arguments for word in listed(argument)]
    flags = [f"--{name}={each}" for name, value in options.items() for each in listed(value)]
    return measure(*([old] if old else EPIBIND), *command.split(), *words, *flags, "-q")


def write_table(times):
    def cell(size, job):
        now, python = (times.get(f"{size} {job} {way}") for way in ("command", "python"))
        return "" if not now else f"{now[0]:.1f}" + (f" ({python[0]:.1f})" if python else "")

    def ratio(job, size, other):
        now, then = times.get(f"{size} {job} command"), times.get(f"{size} {job} {other}")
        return f"{then[0] / now[0]:.1f}" if now and then else ""

    def gigabytes(job):
        return f"{cost[2] / 1000:.1f}" if (cost := times.get(f"whole {job} command")) else ""

    rows = [
        [f"`{command}`" + NOTES.get(job, ""), *(cell(size, job) for size in SIZES), gigabytes(job), ratio(job, "whole", "old"), ratio(job, "tenth", "one-thread")]
        for job, (command, *_) in JOBS.items()
        if job != "methylome-b" and any(cell(size, job) for size in SIZES)
    ]  # fmt: skip
    header = ["Command", "3 Mb", "300 Mb", "3 Gb", "300 Mb in 100,000 contigs", "GB at 3 Gb", "Times faster than 0.2.0, 3 Gb", "Gain from a second thread, 300 Mb"]  # fmt: skip
    timed = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    header, *rows = zip(*timed, strict=True)
    publish("whole-genomes", header, rows)


def main(scratch, chosen):
    old = next((word for word in chosen if "/" in word), None)
    way = (
        "old"
        if old
        else next((way for way in ("python", "one-thread") if way in chosen), "command")
    )
    record = scratch / "times.json"
    times = json.loads(record.read_text()) if record.exists() else {}
    for size in [size for size in SIZES if size in chosen] or SIZES:
        if not (scratch / size).exists():
            apart(simulate, scratch / size, *SIZES[size])
        os.chdir(scratch / size)
        for job in [job for job in JOBS if job in chosen] or JOBS:
            if not (old and job in ("learn", "run")):
                times[f"{size} {job} {way}"] = cost = run(*JOBS[job], way, old)
                print(size, job, way, cost, sep=" | ", flush=True)
                record.write_text(json.dumps(times))
    write_table(times)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
