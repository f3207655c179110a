"""Accuracy and time of `discover` on real peaks.

Usage: python benchmarks/discovery.py DATA_FOLDER [accuracy] [time]

DATA_FOLDER/discovery holds NAME.{train,test,genomic,shuffled}.fa.gz. STREME is timed too if it is
on PATH.
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from tables import publish
from timing import EPIBIND, measure

import epibind
from epibind.stats.curves import Curve

# Measured apart, with each program's defaults: STREME 5.4.1, and the better of MeDeMo's models.
PEERS = {
    "ATF3_K562": (0.668, 0.842),
    "CTCF_K562": (0.652, 0.861),
    "FOXA1_HepG2": (0.956, 0.911),
    "GABPA_GM12878": (0.894, 0.898),
    "HNF4A_HepG2": (0.756, 0.785),
    "JUND_K562": (0.633, 0.698),
    "MAX_K562": (0.626, 0.650),
    "REST_GM12878": (0.790, 0.903),
    "CEBPB_H1_methyl": (np.nan, 0.962),
    "NRF1_H1_methyl": (np.nan, 0.878),
}
RUNS = [{}, {"seed": 1}, {"model": "lslim"}, {"model": "pwm"}]
TIMED = ["FOXA1_HepG2", "REST_GM12878", "MAX_K562"]


def auroc(folder, name, options):
    methylated = "methyl" in name
    found = epibind.discover(
        folder / f"{name}.train.fa.gz",
        alphabet="methyl" if methylated else None,
        max_motifs=1,
        threads=1,
        **options,
    )
    scores = (
        epibind.score(found.motifs[0], folder / f"{name}.{part}.fa.gz")["score"].to_numpy()
        for part in ("test", "shuffled" if methylated else "genomic")
    )
    return Curve.of(*scores).auroc


def accuracy(folder):
    areas = np.array([[auroc(folder, name, options) for options in RUNS] for name in PEERS])
    peers = np.array(list(PEERS.values()))
    rows = [
        [name.replace("_", ", "), *("not run" if np.isnan(area) else f"{area:.3f}" for area in row)]
        for name, row in zip(PEERS, np.hstack([areas, peers]), strict=True)
    ]
    ratios = (1 - areas).sum(axis=0) / (1 - np.nanmax(peers, axis=1)).sum()
    rows.append(["Error, over the better peer's", *(f"{ratio:.2f}" for ratio in ratios), "", ""])
    header = ["Set", "Default", "Another seed", "LSlim", "PWM", "STREME", "MeDeMo"]
    publish("discovery-accuracy", header, rows)


def time(folder):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in TIMED:
            train, plain = folder / f"{name}.train.fa.gz", Path(scratch, "train.fa")
            records = gzip.decompress(train.read_bytes()).decode().split(">")[1:]
            plain.write_text("".join(f">{number} {text}" for number, text in enumerate(records)))
            options = ["-o", Path(scratch, name), "--threads", 1, "--quiet"]
            cost = measure(*EPIBIND, "discover", train, *options, repeats=3)
            rows.append([name.replace("_", ", "), f"{len(records):,}", cost])
            if shutil.which("streme"):
                streme = ["--p", plain, "--dna", "--nmotifs", 3, "--text", "--verbosity", 1]
                rows[-1].append(measure("streme", *streme))
    publish("discovery-time", ["Set", "Peaks", "`epibind`", "STREME"][: len(rows[0])], rows)


if __name__ == "__main__":
    for part in (accuracy, time):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1], "discovery"))
