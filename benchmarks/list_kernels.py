"""Write the list of kernels that `epibind compile` and first runs compile ahead.

Usage: python benchmarks/list_kernels.py. Run it after changing a kernel's name or arguments.
"""

# ruff: noqa: E501

import json
import os
import shlex
from collections import defaultdict
from pathlib import Path

import polars as pl
from footprints_speed import write_bam
from numba.core.registry import CPUDispatcher
from timing import scratch_folder

import epibind
from epibind.cli.main import main
from epibind.runtime.precompile import KERNEL_LIST
from epibind.runtime.record import current_record
from epibind.runtime.signatures import described

GENOME = "--genome genome.fa"
METHYLATED = f"{GENOME} --methylation study/methylome/liver/methylome.parquet"
MOTIFS, MODEL = "study/discover/CREB1_liver/motifs.json", "study/learn/CREB1_liver/model.json"
# Between them, on the demo's files, these reach the kernels of all commands.
EXERCISES = (
    f"run sheet.csv {GENOME} --gtf genes.gtf -o study",
    f"call-peaks chip.bam --control other_chip.bed.gz {GENOME} -o events",
    f"call-peaks chips.csv {GENOME} -o compared",
    f"learn peaks.fa {GENOME} -o learned",
    "score learned/model.json peaks.fa -o plain.tsv",
    f"discover peaks.narrowPeak {GENOME} --methylation methylation.cov.gz -o motifs",
    "discover peaks.fa --model lslim -o plain",
    f"contrast peaks.narrowPeak {GENOME} --max-motifs 1 -o shuffled",
    f"contrast peaks.narrowPeak --background other_peaks.narrowPeak {GENOME} --max-motifs 1 -o contrast",
    f"scan jaspar:vertebrates {GENOME} -o library.parquet",
    f"scan jaspar:CREB1 {GENOME} -o sites.bed",
    f"scan jaspar:CREB1 {GENOME} --local-background -o local.bed",
    f"scan pbm.txt {GENOME} -o pbm.bed",
    f"scan {MOTIFS} {METHYLATED} -o learned.bed",
    f"score {MODEL} peaks.narrowPeak {METHYLATED} -o model.tsv",
    f"score {MOTIFS} peaks.narrowPeak {METHYLATED} -o motif.tsv",
    f"variants {MODEL} variants.vcf {METHYLATED} -o variants.tsv",
    f"triage jaspar:vertebrates variants.vcf {GENOME} -o triage",
    f"contributions {MODEL} peaks.narrowPeak {METHYLATED} -o contributions",
    f"methyl-score benchmark sites.bed --peaks peaks.narrowPeak {METHYLATED} --window 100 -o benchmark",
    f"methyl-score sites.bed {METHYLATED} --statistic median -o medians.tsv",
    f"activity jaspar:CREB1,CTCF,MAX betas.tsv.gz --samples samples.csv {GENOME} -o activity",
    f"determinants peaks.narrowPeak other_peaks.narrowPeak --motifs jaspar:CREB1 {GENOME} -o determinants",
    f"footprint correct atac.bed.gz {GENOME} -o tracks",
    f"footprint bias atac.bed.gz {GENOME} -o bias.tsv",
    f"footprint train sites.bed --cuts atac.bed.gz --peaks peaks.narrowPeak {GENOME} -o footprint",
    f"footprint batch sites.bed --cuts atac.bed.gz {GENOME} -o footprints",
    f"footprint score footprint/model.json sites.bed --cuts atac.bed.gz {GENOME} -o footprints.tsv",
    f"footprint diff jaspar:CREB1,CTCF,MAX study/footprint-diff/sheet.csv {GENOME} -o differences",
    f"predict train --peaks peaks.narrowPeak --motifs jaspar:CREB1 {GENOME} --accessibility atac.bed.gz -o predictor",
    f"predict apply predictor/model.json {GENOME} --accessibility other_atac.bed.gz -o binding",
    f"predict train --peaks peaks.narrowPeak --motifs short.jaspar {METHYLATED} -o short_motif",
    f"predict train --peaks peaks.narrowPeak --motifs jaspar:CREB1 {GENOME} --accessibility atac.bed.gz --setup catchitt -o catchitt",
    f"evaluate cells.csv {GENOME} --folds 2 -o evaluation",
    f"explain {MOTIFS} cells.csv {GENOME} -o explanation",
)  # fmt: skip

RARE = ("--local-background", "pbm.txt", "short.jaspar", "catchitt")
"""A first run should not spend its spare core on what only these call."""

CELLS = """cell_type,factor,peaks,methylation
liver,CREB1,peaks.narrowPeak,methylation.cov.gz
lung,CREB1,other_peaks.narrowPeak,other_methylation.cov.gz
"""

callers = defaultdict(set)
exercise = ["demo"]


def write_further_inputs():
    Path("cells.csv").write_text(CELLS)
    Path("chips.csv").write_text("condition,reads\na,chip.bed.gz\nb,other_chip.bed.gz\n")
    Path("short.jaspar").write_text(">short\nA 9 0 0 0\nC 0 9 0 0\nG 0 0 9 0\nT 0 0 0 9\n")
    Path("pbm.txt").write_text("8-mer\tE-score\nTGACGTCA\t0.49\nGACGTCAT\t0.45\n")
    reads = pl.read_csv("chip.bed.gz", separator="\t", has_header=False)
    fragments = reads.select(chrom=pl.nth(0), start=pl.nth(1), end=pl.nth(1) + 200)
    write_bam(fragments.gather_every(4), epibind.load_genome("genome.fa").lengths, "chip.bam")


def noting_call(kernel, *given, **keywords):
    arguments = kernel._compiler.pysig.bind(*given, **keywords).args
    name = f"{kernel.py_func.__module__}:{kernel.py_func.__name__}"
    kinds = tuple(map(kernel.typeof_pyval, arguments))
    record, commands = current_record.get(), callers[name, kinds]
    if not any(word in exercise[0] for word in RARE):
        commands |= {"demo", "run"} & {exercise[0].split()[0]} | {record and record.command}
    return plain_call(kernel, *arguments)


if __name__ == "__main__":
    plain_call, CPUDispatcher.__call__ = CPUDispatcher.__call__, noting_call
    with scratch_folder() as scratch:
        os.chdir(scratch)
        main(["demo", "--reads", "-q", "-o", "demo"])
        os.chdir("demo/simulated")
        write_further_inputs()
        for line in EXERCISES:
            exercise[0] = line
            main([*shlex.split(line), "-q"])
            print(line, flush=True)
    rows = [
        [name, [*map(described, kinds)], sorted(filter(None, commands))]
        for (name, kinds), commands in callers.items()
    ]
    KERNEL_LIST.write_text("".join(json.dumps(row) + "\n" for row in rows))
