"""`scan` beside lightmotif and MOODS (from PyPI, where installed), on one genome.

Usage: python benchmarks/scanning.py GENOME.fa.gz [MODELS.json]. Only the peers' scanning loops
count for the library; for one PWM, whole processes do.
"""

import gzip
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from timing import EPIBIND, measure

P_VALUE = 1e-4
LIGHTMOTIF_ONE = """
import sys, lightmotif
pssm = next(iter(lightmotif.load(sys.argv[1], format="jaspar16"))).counts.normalize(0.25).log_odds()
threshold = pssm.score(1e-4)
with open(sys.argv[2]) as fasta, open(sys.argv[3], "w") as out:
    for record in fasta.read().split(">")[1:]:
        name, _, text = record.partition("\\n")
        striped = lightmotif.stripe(text.replace("\\n", "").upper())
        for strand, matrix in (("+", pssm), ("-", pssm.reverse_complement())):
            for hit in lightmotif.scan(matrix, striped, threshold=threshold):
                out.write(f"{name}\\t{hit.position}\\t{hit.score:.4f}\\t{strand}\\n")
"""


def peers_loops(text):
    import numpy as np

    import epibind

    motifs = epibind.load_motifs("jaspar:vertebrates")
    matrices = [np.log2(motif.model.conditionals[:, 0].T / 0.25) for motif in motifs]
    matrices += [matrix[::-1, ::-1] for matrix in matrices]
    if find_spec("MOODS"):
        import MOODS.scan
        import MOODS.tools

        lists, uniform = [matrix.tolist() for matrix in matrices], [0.25] * 4
        scanner = MOODS.scan.Scanner(7)
        scanner.set_motifs(
            lists, uniform, [MOODS.tools.threshold_from_p(m, uniform, P_VALUE) for m in lists]
        )
        start, step = time.process_time(), 5_000_000
        hits = sum(
            len(part)
            for at in range(0, len(text), step)
            for part in scanner.scan(text[at : at + step])
        )
        print(f"MOODS loop: {time.process_time() - start:.1f} CPU s, {hits:,} hits", flush=True)
    if find_spec("lightmotif"):
        import lightmotif

        pssms = [
            lightmotif.ScoringMatrix(dict(zip("ACGT", m.tolist(), strict=True))) for m in matrices
        ]
        thresholds, striped = [pssm.score(P_VALUE) for pssm in pssms], lightmotif.stripe(text)
        start = time.process_time()
        scans = (
            lightmotif.scan(p, striped, threshold=t) for p, t in zip(pssms, thresholds, strict=True)
        )
        hits = sum(1 for scan in scans for _ in scan)
        print(
            f"lightmotif loop: {time.process_time() - start:.1f} CPU s, {hits:,} hits", flush=True
        )


def one_pwm(plain, scratch):
    motif = scratch / "motif.jaspar"
    shipped = (
        Path(find_spec("epibind").origin).parent / "formats/motifs/jaspar2024/vertebrates.jaspar.gz"
    )
    records = gzip.decompress(shipped.read_bytes()).decode().split(">")
    motif.write_text(">" + next(record for record in records if record.startswith("MA0139")))
    for copies in (1, 16):
        genome = scratch / "copies.fa"
        with genome.open("w") as file:
            for copy in range(copies):
                file.write(plain.read_text().replace(">", f">{copy}_"))
        ours = [
            *EPIBIND,
            "scan",
            motif,
            "--genome",
            genome,
            "-o",
            scratch / "hits.bed",
            "-q",
            "--threads",
            1,
        ]
        print(f"one PWM, {copies} copies:", measure(*ours, repeats=3), flush=True)
        if find_spec("lightmotif"):
            theirs = [sys.executable, "-c", LIGHTMOTIF_ONE, motif, genome, scratch / "hits.txt"]
            print(f"lightmotif, {copies} copies:", measure(*theirs, repeats=3), flush=True)


def main(genome, models, scratch):
    scan = [*EPIBIND, "scan", "--genome", genome, "-q", "-o", scratch / "hits.parquet"]
    for threads in (1, 2):
        cost = measure(*scan, "jaspar:vertebrates", "--threads", threads, repeats=3)
        print(f"library, {threads} threads:", cost, flush=True)
    print("library, p < 1e-3:", measure(*scan, "jaspar:vertebrates", "--p-value", 1e-3))
    call = f"import epibind; [len(b) for b in epibind.scan('jaspar:vertebrates', genome={genome!r}).batches()]"
    print("library, from Python:", measure(sys.executable, "-c", call))
    if models:
        print("one model:", measure(*scan, models, "--motif", "motif1", "--threads", 1, repeats=3))
    plain = scratch / "genome.fa"
    with gzip.open(genome) as source, plain.open("wb") as target:
        target.writelines(source)
    one_pwm(plain, scratch)
    lines = (line for line in plain.read_text().upper().split("\n") if line[:1] != ">")
    peers_loops("".join(lines).replace("N", ""))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], next(iter(sys.argv[2:]), None), Path(name))
