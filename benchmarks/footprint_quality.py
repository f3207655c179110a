"""`footprint diff` on simulated Tn5 cuts over real sequence, when samples differ in quality.

Usage: python benchmarks/footprint_quality.py FASTA [SEEDS], where the genome has hg19's chr20.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tables import publish

import epibind
from epibind.genome.source import MemoryGenome

STRETCH = "chr20", 1_000_000, 13_000_000
PEAKS, BOUND, CUTS = 1200, 200, 500_000
TRIALS = {
    "50% against 10% of reads in peaks, and no change": ((0.5, 0.5, 0.1, 0.1), 0.3),
    "The same, and CTCF's footprint fades in the clean samples": ((0.1, 0.1, 0.5, 0.5), 0.75),
}


class Cells:
    """Peaks of many heights and widths, at GC-rich places and at bound CTCF sites."""

    def __init__(self, letters, ctcf, seed):
        self.rng = rng = np.random.default_rng(seed)
        gc = np.isin(letters, (1, 2)).reshape(-1, 500).mean(axis=1)[10:-10]
        liking = np.exp(8 * gc)
        blocks = 10 + rng.choice(len(gc), PEAKS, replace=False, p=liking / liking.sum())
        self.bound = rng.choice(ctcf, BOUND, replace=False).clip(2000, len(letters) - 2000)
        self.centres = np.append(500 * blocks + 250, self.bound)
        self.heights = rng.lognormal(0, 1, PEAKS + BOUND) * np.repeat([1, 2], [PEAKS, BOUND])
        self.widths = rng.uniform(60, 200, PEAKS + BOUND)
        half = rng.normal(0, 0.3, (9, 4))
        effects = np.pad((half + half[::-1, ::-1]) / 2**0.5, ((0, 0), (0, 1))).astype("f4")
        self.bias = np.exp(sum(np.roll(effects[at][letters], 4 - at) for at in range(9)))

    def reads(self, in_peaks, protection):
        """The background is naked DNA: it has the bias, and no footprints."""
        rng, size, ceiling = self.rng, len(self.bias), np.quantile(self.bias[::100], 0.995)
        heights = self.heights * rng.lognormal(0, 0.15, len(self.heights))
        tries = int(CUTS * ceiling / self.bias.mean())
        peaks = rng.choice(len(heights), int(tries * in_peaks), p=heights / heights.sum())
        signal = rng.normal(self.centres[peaks], self.widths[peaks]).astype(int)
        covered = np.isin(signal, self.bound[:, None] + np.arange(15))
        signal = signal[~covered | (rng.random(len(signal)) < protection)]
        cuts = np.append(signal, rng.integers(100, size - 100, tries - len(peaks)))
        cuts = cuts[rng.random(len(cuts)) * ceiling < self.bias[cuts]]
        plus = rng.random(len(cuts)) < 0.5
        starts = np.where(plus, cuts - 4, cuts - 31)
        columns = {"chrom": "c", "start": starts, "end": starts + 36, "name": ".", "score": 60}
        return pl.DataFrame(columns | {"strand": np.where(plus, "+", "-")})


def main(fasta, seeds, scratch):
    letters = np.array(epibind.load_genome(fasta).fetch(*STRETCH))
    genome = MemoryGenome({"c": letters})
    ctcf = epibind.scan("jaspar:MA0139", genome=genome, p_value=1e-5).table["start"].to_numpy()
    (scratch / "sheet.csv").write_text("condition,reads\na,0.bed\na,1.bed\nb,2.bed\nb,3.bed\n")
    rows = []
    for name, (shares, faded) in TRIALS.items():
        seen = []
        for seed in range(seeds):
            cells = Cells(letters, ctcf, seed)
            for number, share in enumerate(shares):
                reads = cells.reads(share, 0.3 if number < 2 else faded)
                reads.write_csv(scratch / f"{number}.bed", separator="\t", include_header=False)
            found = epibind.footprint_diff(
                "jaspar:vertebrates", scratch / "sheet.csv", genome=genome
            )
            # The groups of the motifs that are named for CTCF hold the true change.
            of_ctcf = found.factors.filter(pl.col("motif").str.contains("CTCF"))["group"]
            is_ctcf = found.significant["group"].is_in(of_ctcf.implode())
            seen.append((is_ctcf.sum(), (~is_ctcf).sum()))
        rows.append([name, *(", ".join(map(str, counts)) for counts in zip(*seen, strict=True))])
    publish("footprint-quality", ["Samples", "CTCF-like motifs, by seed", "Other motifs"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 5, Path(folder))
