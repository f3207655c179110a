"""Write the list of kernels that `epibind compile` and first runs compile ahead.

Usage: python benchmarks/list_kernels.py. Run it after changing a kernel's name or arguments.
"""

# ruff: noqa: E501

import inspect
import json
import os
import shlex
from collections import defaultdict
from pathlib import Path

from numba.core.registry import CPUDispatcher
from timing import scratch_folder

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
    f"call-peaks chip.bed.gz {GENOME} -o events",
    f"discover peaks.narrowPeak {GENOME} --methylation methylation.cov.gz -o motifs",
    "discover peaks.fa --model lslim -o plain",
    f"contrast peaks.narrowPeak {GENOME} -o shuffled",
    f"contrast peaks.narrowPeak --background other_peaks.narrowPeak {GENOME} -o contrast",
    f"scan jaspar:vertebrates {GENOME} -o library.parquet",
    f"scan jaspar:CREB1 {GENOME} -o sites.bed",
    f"scan {MOTIFS} {METHYLATED} -o learned.bed",
    f"score {MODEL} peaks.narrowPeak {METHYLATED} -o model.tsv",
    f"score {MOTIFS} peaks.narrowPeak {METHYLATED} -o motif.tsv",
    f"variants {MODEL} variants.vcf {METHYLATED} -o variants.tsv",
    f"triage jaspar:vertebrates variants.vcf {GENOME} -o triage",
    f"contributions {MODEL} peaks.narrowPeak {METHYLATED} -o contributions",
    f"methyl-score benchmark sites.bed --peaks peaks.narrowPeak {METHYLATED} --window 100 -o benchmark",
    f"activity jaspar:CREB1,CTCF,MAX betas.tsv.gz --samples samples.csv {GENOME} -o activity",
    f"determinants peaks.narrowPeak other_peaks.narrowPeak --motifs jaspar:CREB1 {GENOME} -o determinants",
    f"footprint correct atac.bed.gz {GENOME} -o tracks",
    f"predict train --peaks peaks.narrowPeak --motifs jaspar:CREB1 {GENOME} --accessibility atac.bed.gz -o predictor",
    f"evaluate cells.csv {GENOME} --folds 2 -o evaluation",
    f"explain {MOTIFS} cells.csv {GENOME} -o explanation",
)  # fmt: skip

CELLS = """cell_type,factor,peaks,methylation
liver,CREB1,peaks.narrowPeak,methylation.cov.gz
lung,CREB1,other_peaks.narrowPeak,other_methylation.cov.gz
"""

callers = defaultdict(set)
outermost = ["demo"]


def noting_call(kernel, *given, **keywords):
    arguments = inspect.signature(kernel.py_func).bind(*given, **keywords).args
    name = f"{kernel.py_func.__module__}:{kernel.py_func.__name__}"
    kinds = json.dumps([described(kernel.typeof_pyval(each)) for each in arguments])
    callers[name, kinds].add(outermost[0])
    if record := current_record.get():
        callers[name, kinds].add(record.command)
    return plain_call(kernel, *arguments)


if __name__ == "__main__":
    plain_call, CPUDispatcher.__call__ = CPUDispatcher.__call__, noting_call
    with scratch_folder() as scratch:
        os.chdir(scratch)
        main(["demo", "--reads", "-q", "-o", "demo"])
        os.chdir("demo/simulated")
        Path("cells.csv").write_text(CELLS)
        for line in EXERCISES:
            outermost[0] = "run" if line.startswith("run") else None
            main([*shlex.split(line), "-q"])
    rows = [
        [name, json.loads(kinds), sorted(commands - {None})]
        for (name, kinds), commands in callers.items()
    ]
    KERNEL_LIST.write_text("".join(json.dumps(row) + "\n" for row in rows))
