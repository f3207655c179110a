"""`discover` with methylation and an LSlim scan, each beside version 0.2.0.

Usage: python benchmarks/methylation_speed.py DATA GENOME.fa OLD, where GENOME.fa holds hg19's chr20
and chr22, and OLD is the `epibind` command of version 0.2.0.
"""

import sys
import tempfile
from pathlib import Path

from tables import publish
from timing import EPIBIND, measure, side_by_side

HEADER = ["Job", "Version 0.2.0", "Now", "Ratio"]


def compared(name, old, *words):
    before, now = side_by_side([old, *words, "-q"], [*EPIBIND, *words, "-q"])
    return name, f"{before.wall:.1f} s", f"{now.wall:.1f} s", f"{now.wall / before.wall:.2f}"


def main(data, genome, old, scratch):
    peaks = data / "hg19/peaks/IMR-90.CTCF.conservative.narrowPeak.gz"
    cells = ["--genome", genome, "--methylation", data / "hg19/IMR90_WGBS_chr22_part.cov.gz"]
    jobs = {
        "`discover`, H1 NRF1": [data / "peak_sequences/NRF1_H1_m.fa.gz", "--alphabet", "methyl"],
        "`discover`, IMR-90 CTCF": [peaks, *cells],
    }
    rows = [
        compared(name, old, "discover", *job, "-o", scratch / str(number))
        for number, (name, job) in enumerate(jobs.items())
    ]
    publish("methylation-time", HEADER, rows)

    rows = []
    for name, inputs in (("plain", cells[:2]), ("methylated", cells)):
        measure(old, "discover", peaks, *inputs, "--max-motifs", 1, "-q", "-o", scratch / name)
        scan = ["scan", scratch / name / "motifs.json", *inputs, "-o", scratch / "hits.bed"]
        rows.append(compared(f"`scan`, a {name} LSlim model of CTCF", old, *scan, "--threads", 1))
    publish("models-time", HEADER, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(name))
