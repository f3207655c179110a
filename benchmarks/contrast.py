"""Time and accuracy of `contrast`.

Usage: python benchmarks/contrast.py DATA_FOLDER [time] [tables] [null] [promoters]

By default all four parts run. DME2 is timed too if `dme2` is on PATH.
"""

import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from timing import EPIBIND, apart, measure

import epibind
from epibind.analysis.contrast.description import divergence
from epibind.formats.sequences import read_sequences
from epibind.genome.alphabet import PLAIN, decode
from epibind.genome.shuffle import shuffle_dinucleotides

SEQUENCES, LENGTH, SEEDS = 100, 1000, 20
PEAK_SETS = [
    ("JUND_BaMM_example", 4000),
    ("MAFK_HepG2_500bp_signal", 4000),
    ("CTCF_HEK293_200bp_signal", 4000),
    ("CTCF_HEK293_200bp_signal", 40_000),
]
TABLE_1 = [(8, 1.15), (8, 1.35), (10, 1.15), (10, 1.35)]
TABLE_2 = [(8, 1.15), (8, 1.35), (10, 1.35), (12, 1.35)]


def write_fasta(path, rows):
    texts = (decode(row.astype(np.uint8)) for row in rows)
    path.write_text("".join(f">{path.stem}{n}\n{text}\n" for n, text in enumerate(texts)))


def plant(folder, width, bits, seed, count=1, sites=40):
    """The paper's trial: sites go into the foreground, and matches leave the background."""
    rng, motifs = np.random.default_rng([seed, width]), []
    composition = rng.dirichlet([200] * 4)
    while len(motifs) < count:
        motif = rng.dirichlet([0.12] * 4, size=width)
        log_odds = np.log2(np.maximum(motif, 1e-10) / composition)
        if abs((motif * log_odds).sum() / width - bits) <= 0.025:
            motifs.append((motif, log_odds))
    foreground, background = rng.choice(4, (2, SEQUENCES, LENGTH), p=composition)
    starts = LENGTH - width + 1
    for motif, log_odds in motifs:
        for _ in range(sites):
            row, start = rng.integers(SEQUENCES), rng.integers(starts)
            foreground[row, start : start + width] = [rng.choice(4, p=column) for column in motif]
        for table in (log_odds, log_odds[::-1, ::-1]):
            scores = sum(table[k][background[:, k : k + starts]] for k in range(width))
            removed = rng.random((SEQUENCES, starts)) < 0.9 * scores / log_odds.max(axis=1).sum()
            for row, start in np.argwhere(removed):
                background[row, start : start + width] = rng.choice(4, width, p=composition)
    write_fasta(folder / "fg.fa", foreground)
    write_fasta(folder / "bg.fa", background)
    return [motif for motif, _ in motifs]


def tables(_, folder):
    for count, (background, cases) in product(
        range(1, 5), [(folder / "bg.fa", TABLE_2), (None, TABLE_1)]
    ):
        for width, bits in cases:
            divergences, p_values = [], []
            for seed in range(SEEDS if count == 1 else 12 // count):
                truths = plant(folder, width, bits, seed, count, 40 if background else 100)
                options = {"width": width, "max_motifs": 3 * count, "library": "jaspar:CTCF"}
                found = epibind.contrast(folder / "fg.fa", background=background, **options)
                for truth in truths:
                    pairs = [
                        (divergence(truth, f.motif.frequencies), f.p_value) for f in found.findings
                    ]
                    divergences.append(min(pairs)[0])
                    p_values.append(min(pairs)[1])
            print(
                f"{'with' if background else 'no'} background, width {width}, {bits} bits, {count} "
                f"planted: divergence {np.mean(divergences):.2f}; of {len(divergences)}, "
                f"{np.sum(np.less_equal(divergences, 0.5))} recovered and "
                f"{np.sum(np.less_equal(p_values, 0.01))} significant",
                flush=True,
            )


def peaks_and_shuffles(source, folder, count):
    """The middle 205 bp of each peak. Where peaks run out, shuffles make up the number."""
    rng, peaks = np.random.default_rng(0), read_sequences(source, PLAIN).sequences
    rows = np.arange(count) % len(peaks)
    starts = np.maximum(peaks.lengths[rows] - 205, 0) // 2
    cut = peaks.crop(rows, starts, starts + 205)
    filler, shuffles = (shuffle_dinucleotides(cut, rng) for _ in range(2))
    write_fasta(folder / "fg.fa", ((cut if n < len(peaks) else filler)[n] for n in range(count)))
    write_fasta(folder / "bg.fa", (shuffles[n] for n in range(count)))


def time(data, folder):
    fg, bg = folder / "fg.fa", folder / "bg.fa"

    def compare(name, width, peer=True):
        ours = [
            *EPIBIND,
            "contrast",
            fg,
            "--background",
            bg,
            "--width",
            width,
            "-o",
            folder / "out",
        ]
        row = [name, measure(*ours, "--threads", 1, "--quiet", repeats=3)]
        if peer and shutil.which("dme2"):
            row.append(f"DME2 {measure('dme2', '-w', width, '-n', 3, '-b', bg, fg)}")
        print(*row, sep=" | ", flush=True)

    for width in (8, 10, 12):
        plant(folder, width, 1.35, 0)
        compare(f"planted, width {width}", width)
    for name, count in PEAK_SETS:
        apart(peaks_and_shuffles, data / "peak_sequences" / f"{name}.fa.gz", folder, count)
        compare(f"{name}, {count:,} peaks", 10, peer=count == 4000)


def real_sets(data):
    names = ("dme_example_fg.fa.gz", "dme_example_bg.fa.gz")
    sets = [read_sequences(data / "promoters" / name, PLAIN) for name in names]
    return [*sets, read_sequences(data / "promoters" / "EPD_human_TATA_300bp.txt.gz", PLAIN)]


def null(data, _):
    for whole in real_sets(data)[1:]:
        least, known = [], 0
        for seed in range(SEEDS):
            halves = np.array_split(np.random.default_rng(seed).permutation(len(whole)), 2)
            found = epibind.contrast(
                whole.take(halves[0]), background=whole.take(halves[1]), width=10
            )
            least.append(min(finding.p_value for finding in found.findings))
            known += len(found.enriched_known) > 0
        print(
            f"halves of {len(whole):,}: least p-values {np.sort(least)[:3]}; {known} with a known "
            "motif"
        )


def promoters(data, _):
    example, others, tata = real_sets(data)
    for foreground, background in ((example, others), (tata, others), (tata, None)):
        found = epibind.contrast(foreground, background=background)
        print(found.negatives, found.composition)
        print(found.table.write_csv(separator="\t"), found.enriched_known["name"][:8].to_list())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (time, tables, null, promoters):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(Path(sys.argv[1]), Path(scratch))
