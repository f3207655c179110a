"""Accuracy and time of `discover` on sets of NAME.{train,test,genomic,shuffled}.fa.gz.

Usage: python benchmarks/discovery.py FOLDER. STREME is timed too if it is on PATH.
"""

import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import EPIBIND, measure

import epibind
from epibind.stats.curves import Curve


def held_out_scores(motifs, train, negatives):
    paths = (Path(str(train).replace("train", part)) for part in ("test", negatives))
    return [epibind.score(motifs, path)["score"].to_numpy() for path in paths]


def auroc_with_interval(positives, negatives):
    rng = np.random.default_rng(0)
    areas = [
        Curve.of(rng.choice(positives, len(positives)), rng.choice(negatives, len(negatives))).auroc
        for _ in range(500)
    ]
    low, high = np.quantile(areas, [0.025, 0.975])
    return f"{Curve.of(positives, negatives).auroc:.4f} ({low:.3f}-{high:.3f})"


def benchmark(train, scratch):
    methylated = "methyl" in train.name
    options = ["--threads", 1, "--quiet", *(["--alphabet", "methyl"] if methylated else [])]
    cost = measure(*EPIBIND, "discover", train, "-o", scratch / "lslim", *options, repeats=3)
    measure(*EPIBIND, "discover", train, "-o", scratch / "pwm", "--model", "pwm", *options)
    first = json.loads((scratch / "lslim" / "summary.json").read_text())["motifs"][0]
    row = [train.name.partition(".")[0], first["name"], cost]
    for model in ("lslim", "pwm"):
        motifs = scratch / model / "motifs.json"
        scores = held_out_scores(motifs, train, "shuffled" if methylated else "genomic")
        row.append(f"{model} {auroc_with_interval(*scores)}")
    if shutil.which("streme") and not methylated:
        plain = scratch / "train.fa"
        records = gzip.decompress(train.read_bytes()).decode().split(">")[1:]
        plain.write_text("".join(f">{number} {text}" for number, text in enumerate(records)))
        streme = ["streme", "--p", plain, "--dna", "--nmotifs", 3, "--text", "--verbosity", 1]
        row.append(f"STREME {measure(*streme)}")
    print(*row, sep=" | ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for path in sorted(Path(sys.argv[1]).glob("*.train.fa.gz")):
            benchmark(path, Path(name))
