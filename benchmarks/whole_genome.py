"""Every command on a simulated 3 Gb genome, a tenth of it, a tiny one, and one of 100,000 contigs.

Usage: python benchmarks/whole_genome.py FOLDER [SIZE...] [JOB...] [WAY...] [OLD].
The folder keeps the inputs, 17 GB of them, and the times so far, from which the tables are written.
A job is run in each size and each of the `WAYS` in turn, since a shared machine's speed drifts. OLD,
the path of release 0.2.0's command, counts as one more way.
"""

# ruff: noqa: E501

import json
import os
import shutil
import sys
from contextlib import nullcontext
from itertools import product
from pathlib import Path

from simulated_genome import simulate
from tables import publish
from timing import EPIBIND, apart, measure, uncompiled

SIZES = {"tiny": (0.001,), "tenth": (0.1,), "whole": (1,), "contigs": (0.1, 100_000)}
WAYS = ("command", "python", "one-thread", "first-command", "first-python")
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


def run(command, arguments, options, way):
    """The old release keeps its outputs apart, since it cannot read all of ours."""
    is_old = way not in WAYS
    if is_old:
        arguments, options = json.loads(json.dumps([arguments, options]).replace("out/", "old/"))
    options = options | {"genome": "genome.fa"} | ({"threads": 1} if way == "one-thread" else {})
    shutil.rmtree(options["output"], ignore_errors=True)
    if way.endswith("python"):
        function = command.replace("-", "_").replace(" ", "_")
        line = [
            sys.executable,
            "-c",
            f"import epibind; epibind.{function}(*{arguments}, **{options})",
        ]
    else:
        words = [word for argument in arguments for word in listed(argument)]
        flags = [f"--{name}={each}" for name, value in options.items() for each in listed(value)]
        line = [*([way] if is_old else EPIBIND), *command.split(), *words, *flags, "-q"]
    with uncompiled() if way.startswith("first") else nullcontext({}) as environment:
        return measure(*line, **environment)


def write_tables(times):
    def seconds(size, way="command"):
        return lambda job: f"{times[size, job, way][0]:.1f}"

    def ratio(size, way, other_size=None):
        return lambda job: (
            f"{times[other_size or size, job, way][0] / times[size, job, 'command'][0]:.1f}"
        )

    def cell(figure, job):
        try:
            return figure(job)
        except KeyError:
            return ""

    def table(name, columns):
        rows = [
            [f"`{command}`" + NOTES.get(job, ""), *cells]
            for job, (command, *_) in JOBS.items()
            if job != "methylome-b" and any(cells := [cell(each, job) for each in columns.values()])
        ]
        publish(name, ["Command", *columns], rows)

    table("whole-genomes", {
        "300 Mb": seconds("tenth"),
        "3 Gb": seconds("whole"),
        "GB at 3 Gb": lambda job: f"{times['whole', job, 'command'][2] / 1000:.1f}",
        "Times faster than 0.2.0, 3 Gb": ratio("whole", "old"),
        "Times slower in 100,000 contigs, 300 Mb": ratio("tenth", "command", "contigs"),
        "Gain from a second thread, 300 Mb": ratio("tenth", "one-thread"),
    })  # fmt: skip
    table("interfaces", {
        "3 Mb, first run": seconds("tiny", "first-command"),
        "In Python": seconds("tiny", "first-python"),
        "3 Mb, later": seconds("tiny"),
        "In Python ": seconds("tiny", "python"),
        "0.2.0": seconds("tiny", "old"),
        "300 Mb, Python's time over the command's": ratio("tenth", "python"),
    })  # fmt: skip


def main(scratch, chosen):
    record = scratch / "times.json"
    times = json.loads(record.read_text()) if record.exists() else {}
    jobs, sizes = ([each for each in known if each in chosen] or known for known in (JOBS, SIZES))
    ways = [word for word in chosen if word in WAYS or "/" in word] or ["command"]
    for job, size, way in product(jobs, sizes, ways):
        if not (scratch / size).exists():
            apart(simulate, scratch / size, *SIZES[size])
        os.chdir(scratch / size)
        if way in WAYS or job not in ("learn", "run"):
            key = f"{size} {job} {way if way in WAYS else 'old'}"
            times[key] = run(*JOBS[job], way)
            print(key, times[key], sep=" | ", flush=True)
            record.write_text(json.dumps(times))
    write_tables({tuple(key.split()): cost for key, cost in times.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
