"""`scan` beside lightmotif, on one genome.

Usage: python benchmarks/scanning.py GENOME.fa.gz PYTHON OLD

PYTHON is an interpreter that has lightmotif, and OLD is release 0.2.0's command. For the library
only lightmotif's scanning loop counts, on every fifth motif and scaled to all. For one PWM, whole
processes do.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from tables import publish
from timing import EPIBIND, apart, side_by_side

import epibind

SAMPLED = 5
LIGHTMOTIF_LIBRARY = """
import json, sys, time, lightmotif
matrices = json.load(open(sys.argv[1]))
pssms = [lightmotif.ScoringMatrix(dict(zip("ACGT", matrix))) for matrix in matrices]
thresholds = [pssm.score(1e-4) for pssm in pssms]
text = "".join(line.strip() for line in open(sys.argv[2]) if line[0] != ">")
striped, start = lightmotif.stripe(text.upper().replace("N", "")), time.process_time()
for pssm, threshold in zip(pssms, thresholds):
    sum(1 for _ in lightmotif.scan(pssm, striped, threshold=threshold))
print(time.process_time() - start)
"""
LIGHTMOTIF_ONE = """
import json, sys, lightmotif
pssms = [lightmotif.ScoringMatrix(dict(zip("ACGT", m))) for m in json.load(open(sys.argv[1]))]
with open(sys.argv[2]) as fasta, open(sys.argv[3], "w") as out:
    for record in fasta.read().split(">")[1:]:
        name, _, text = record.partition("\\n")
        striped = lightmotif.stripe(text.replace("\\n", "").upper())
        for strand, pssm in zip("+-", pssms):
            for hit in lightmotif.scan(pssm, striped, threshold=pssm.score(1e-4)):
                out.write(f"{name}\\t{hit.position}\\t{hit.score:.4f}\\t{strand}\\n")
"""


def write_inputs(genome, scratch):
    """Write the genome as plain text, and both strands' log odds for lightmotif."""
    with gzip.open(genome) as source, (scratch / "genome.fa").open("wb") as target:
        target.writelines(source)
    for name, motifs in (
        ("library", epibind.load_motifs("jaspar:vertebrates")[::SAMPLED]),
        ("one", epibind.load_motifs("jaspar:MA0139.2")),
    ):
        matrices = [np.log2(motif.model.conditionals[:, 0].T / 0.25) for motif in motifs]
        strands = [strand.tolist() for each in matrices for strand in (each, each[::-1, ::-1])]
        (scratch / f"{name}.json").write_text(json.dumps(strands))


def main(genome, python, old, scratch):
    apart(write_inputs, genome, scratch)
    plain = scratch / "genome.fa"

    def scan(motifs, output, threads, program=EPIBIND):
        options = ["--genome", plain, "-o", scratch / output, "--threads", threads, "--quiet"]
        return [*program, "scan", motifs, *options]

    library = partial(scan, "jaspar:vertebrates", "hits.parquet")
    peer, turns = [python, "-c", LIGHTMOTIF_LIBRARY, scratch / "library.json", plain], []
    for _ in range(3):
        loop = SAMPLED * float(subprocess.check_output(peer))
        turns.append((loop, *side_by_side(library(1), library(2), library(1, [old]), repeats=1)))
    loop, one_thread, two_threads, before = (sorted(each)[1] for each in zip(*turns, strict=True))
    one, whole, one_before = side_by_side(
        scan("jaspar:MA0139.2", "a.bed", 1),
        [python, "-c", LIGHTMOTIF_ONE, scratch / "one.json", plain, scratch / "b.bed"],
        scan("jaspar:MA0139.2", "a.bed", 1, [old]),
        repeats=7,
    )
    alone = f"{loop:.0f} CPU s, its loop alone"
    rows = [
        ["879 motifs to Parquet", one_thread, before, alone, f"{loop / one_thread.cpu:.1f}"],
        ["The same on two threads", two_threads, "", "", ""],
        ["One PWM to BED", one, one_before, whole, f"{whole.cpu / one.cpu:.1f}"],
    ]  # fmt: skip
    publish("scanning", ["Job", "`epibind`", "0.2.0", "lightmotif", "Its CPU time over ours"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(*sys.argv[1:], Path(name))
