"""Start-up, first runs and the demo's study, beside release 0.2.0.

Usage: python benchmarks/first_runs.py FOLDER OLD, where OLD is the path of that release's command.
A first run is of a copy of the package that holds no compiled kernels.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from tables import publish
from timing import EPIBIND, measure, scratch_folder, side_by_side, uncompiled

GENOME = "--genome genome.fa"
FIRST_RUNS = {
    "`call-peaks`": f"call-peaks chip.bed.gz {GENOME}",
    "`discover`": f"discover peaks.narrowPeak {GENOME} --methylation methylation.cov.gz",
    "`contrast`": f"contrast peaks.narrowPeak {GENOME}",
    "`scan`, 879 motifs": f"scan jaspar:vertebrates {GENOME}",
    "`footprint correct`": f"footprint correct atac.bed.gz {GENOME}",
    "`predict train`": f"predict train --peaks peaks.narrowPeak --motifs jaspar:CREB1 {GENOME} "
                       "--accessibility atac.bed.gz",
}  # fmt: skip


def first_and_later(program, line):
    with tempfile.TemporaryDirectory() as folder, uncompiled() as fresh:
        output = f"{folder}/out{'.parquet' if line.startswith('scan') else ''}"
        words = [*program, *line.split(), "-q", "-o", output]
        if program is not EPIBIND:
            del fresh["PYTHONPATH"]
        return [f"{measure(*words, **fresh).wall:.1f}" for _ in range(2)]


def main(old):
    measure(*EPIBIND, "demo", "--reads", "-q", "-o", "demo")
    os.chdir("demo/simulated")
    Path("short.fa").write_text(">a\nACGTACGTAGCTAGCTAGCCACCAGGGGGCGCTAGC\n")
    rows = []
    for label, line in {
        "`--help`": "--help",
        "`scan`, one short sequence": "scan jaspar:MA0139 short.fa -q",
    }.items():
        now, then = side_by_side([*EPIBIND, *line.split()], [old, *line.split()], repeats=15)
        rows.append([label, "", f"{now.wall:.2f}", "", f"{then.wall:.2f}"])
    for label, line in FIRST_RUNS.items():
        rows.append([label, *first_and_later(EPIBIND, line), *first_and_later([old], line)])
    publish(
        "first-runs",
        ["Seconds, on the demo's files", "First run", "Later", "0.2.0: first run", "Later"],
        rows,
    )

    study, rows = [*EPIBIND, "run", "sheet.csv", *GENOME.split(), "-q", "-o", "study"], []
    measure(*study)
    shutil.rmtree("study")
    for label in ("From reads to the report", "Again, with every step reused"):
        cost = measure(*study)
        rows.append([label, f"{cost.wall:.1f}", f"{cost.megabytes:.0f}"])
    publish("study", ["The demo's study", "Seconds", "MB"], rows)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        os.chdir(scratch)
        main(sys.argv[2])
