"""Open chromatin with a known cleavage bias and known footprints, in plain NumPy."""

from functools import cached_property

import numpy as np
import polars as pl

from epibind.genome.source import MemoryGenome

WORDS = {"ALPHA": "TGACGCAATCGT", "BETA": "CCATTAGGCGAT", "GAMMA": "GTTCAAGCTAGC"}
WIDTH, REGION, SPACING = 12, 300, 1500


def intervals(starts, width, **columns):
    return pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + width} | columns)


def write_rows(rows, path):
    rows.write_csv(path, separator="\t", include_header=False)
    return path


class Chromatin:
    """Each open region holds one site of one of `WORDS`, on either strand."""

    def __init__(self, seed=0, regions=600, assay="dnase"):
        self.rng = rng = np.random.default_rng(seed)
        self.letters = rng.choice(4, regions * SPACING, p=[0.3, 0.2, 0.2, 0.3]).astype(np.uint8)
        self.region_starts = np.arange(regions) * SPACING + 600
        self.starts = self.region_starts + rng.integers(100, 190, regions)
        self.names = np.array(list(WORDS))[rng.integers(len(WORDS), size=regions)]
        self.reverse = rng.random(regions) < 0.5
        for start, name, reverse in zip(self.starts, self.names, self.reverse, strict=True):
            word = np.array(["ACGT".index(letter) for letter in WORDS[name]])
            self.letters[start : start + WIDTH] = 3 - word[::-1] if reverse else word
        self.genome = MemoryGenome({"chr1": self.letters})
        self.openness = rng.gamma(4, 5, regions)
        self.assay, self.table = assay, self.new_table()
        half = rng.normal(0, 0.35, (19, 4))
        self.tn5 = half + half[::-1, ::-1]

    def new_table(self):
        """Propensities by 6-mer: letters' effects, and some of each word's own."""
        effects = self.rng.normal(0, 0.45, (6, 4))
        words = np.indices((4,) * 6).reshape(6, -1)
        return np.exp(
            effects[np.arange(6)[:, None], words].sum(axis=0) + self.rng.normal(0, 0.2, 4096)
        )

    @cached_property
    def rates(self):
        """By strand and base: the 5' base for DNase, and the middle of the insertion for ATAC."""

        def forward(letters):
            if self.assay == "atac":
                return np.exp(sum(self.tn5[at + 9, np.roll(letters, -at)] for at in range(-9, 10)))
            words = sum(np.roll(letters, 3 - at).astype(int) * 4 ** (5 - at) for at in range(6))
            return self.table[words]

        return forward(self.letters), forward(3 - self.letters[::-1])[::-1]

    def cuts(self, count, bound=None, naked=False, scatter=0.0, opened=1.0):
        """Positions on the two strands. The `bound` regions' sites are cut a fifth as much."""
        weights = np.ones(len(self.letters))
        if not naked:
            openness = (
                self.openness * opened * np.exp(self.rng.normal(0, scatter, len(self.starts)))
            )
            weights[self.region_starts[:, None] + np.arange(REGION)] = openness[:, None]
        if bound is not None:
            weights[self.starts[bound][:, None] + np.arange(-2, WIDTH + 2)] *= 0.2
        weights[:100] = weights[-100:] = 0
        means = [rates * weights for rates in self.rates]
        scale, bases = count / np.sum(means), np.arange(len(weights))
        return [np.repeat(bases, self.rng.poisson(scale * mean)) for mean in means]

    def reads(self, cuts, moved=(0, 0)):
        """As BED. `moved` is how far a pipeline has shifted each strand's 5' ends inward."""
        inset = 4 if self.assay == "atac" else 0
        starts = np.append(cuts[0] - inset + moved[0], cuts[1] + inset - moved[1] - 35)
        strands = np.repeat(["+", "-"], [len(cuts[0]), len(cuts[1])])
        return intervals(starts, 36, name=".", score=0, strand=strands)

    def sites(self):
        strands = np.where(self.reverse, "-", "+")
        return intervals(self.starts, WIDTH, name="site", score=10.0, strand=strands)

    def regions(self):
        return intervals(self.region_starts, REGION)

    def write_genome(self, path):
        path.write_bytes(
            b">chr1\n" + np.frombuffer(b"ACGT", np.uint8)[self.letters].tobytes() + b"\n"
        )
        return path


def write_motifs(path):
    lines = []
    for name, word in WORDS.items():
        lines.append(f">{name}")
        lines += [f"{b} [ {' '.join('97' if x == b else '1' for x in word)} ]" for b in "ACGT"]
    path.write_text("\n".join(lines) + "\n")
    return path
