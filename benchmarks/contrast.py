"""Time and accuracy of `contrast`.

Usage: python benchmarks/contrast.py DATA_FOLDER [time] [tables] [null] [promoters]

By default all four parts run. `dme2`, and release 0.2.0 as `epibind-0.2.0`, are timed too if
they are on PATH.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from tables import publish
from timing import EPIBIND, apart, side_by_side

import epibind
from epibind.analysis.contrast.description import divergence
from epibind.formats.sequences import read_sequences
from epibind.genome.alphabet import PLAIN, decode
from epibind.genome.shuffle import shuffle_dinucleotides

SEQUENCES, LENGTH, SEEDS = 100, 1000, 10
PEAK_SETS = [
    ("JUND_BaMM_example", 4000),
    ("CTCF_HEK293_200bp_signal", 4000),
]
# The paper's divergence, by its own measure; and DME2's, measured apart on 20 such trials.
TRIALS = {
    ("Depleted", 8, 1.35): (0.17, "1.51 (4 of 20)"),
    ("Depleted", 10, 1.35): (0.05, "1.42 (11 of 20)"),
    ("Depleted", 12, 1.35): (0.02, "1.10 (15 of 20)"),
    ("None", 10, 1.15): (0.04, "not run"),
    ("None", 10, 1.35): (0.02, "not run"),
}


def write_fasta(path, rows):
    texts = (decode(row.astype(np.uint8)) for row in rows)
    path.write_text("".join(f">{path.stem}{n}\n{text}\n" for n, text in enumerate(texts)))


def plant(folder, width, bits, seed, sites=40):
    """The paper's trial: sites go into the foreground, and matches leave the background."""
    rng = np.random.default_rng([seed, width])
    composition = rng.dirichlet([200] * 4)
    while True:
        motif = rng.dirichlet([0.12] * 4, size=width)
        log_odds = np.log2(np.maximum(motif, 1e-10) / composition)
        if abs((motif * log_odds).sum() / width - bits) <= 0.025:
            break
    foreground, background = rng.choice(4, (2, SEQUENCES, LENGTH), p=composition)
    starts = LENGTH - width + 1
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
    return motif


def recovery(folder, background, width, bits):
    """Give the mean divergence of the closest of three motifs, and how often it is recovered."""
    divergences = []
    for seed in range(SEEDS):
        truth = plant(folder, width, bits, seed, 40 if background else 100)
        options = {"width": width, "library": "jaspar:CTCF", "threads": 1}
        found = epibind.contrast(folder / "fg.fa", background=background, **options)
        divergences.append(min(divergence(truth, motif.frequencies) for motif in found.motifs))
    return f"{np.mean(divergences):.2f} ({np.sum(np.less_equal(divergences, 0.5))} of {SEEDS})"


def tables(_, folder):
    rows = []
    for (name, width, bits), (paper, dme2) in TRIALS.items():
        background = folder / "bg.fa" if name == "Depleted" else None
        ours = recovery(folder, background, width, bits)
        rows.append([name, f"{width}, {bits}", ours, paper, dme2])
    header = ["Background", "Width, bits", "`epibind`", "The paper", "DME2"]
    publish("contrast-planted", header, rows)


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
    ours, theirs = folder / "fg.fa", folder / "bg.fa"

    def compare(name, width, repeats):
        words = ["contrast", ours, "--background", theirs, "--width", width, "--threads", 1, "-q"]
        commands = [
            [*EPIBIND, *words, "-o", folder / "out"],
            ["dme2", "-w", width, "-n", 3, "-b", theirs, ours],
            ["epibind-0.2.0", *words, "-o", folder / "old"],
        ]
        present = [command for command in commands if shutil.which(command[0])]
        measured = side_by_side(*present, repeats=repeats)
        costs = dict(zip([each[0] for each in present], measured, strict=True))
        return [
            name,
            *(f"{costs[each[0]].cpu:.1f}" if each in present else "not run" for each in commands),
        ]

    rows = []
    for width in (8, 12):
        plant(folder, width, 1.35, 0)
        rows.append(compare(f"Planted, width {width}", width, repeats=3))
    for name, count in PEAK_SETS:
        apart(peaks_and_shuffles, data / "peak_sequences" / f"{name}.fa.gz", folder, count)
        rows.append(compare(f"{name.partition('_')[0]}, {count:,} peaks", 10, repeats=1))
    publish("contrast-time", ["CPU seconds", "`epibind`", "DME2", "0.2.0"], rows)


def real_sets(data):
    names = ("dme_example_fg.fa.gz", "dme_example_bg.fa.gz")
    sets = [read_sequences(data / "promoters" / name, PLAIN) for name in names]
    return [*sets, read_sequences(data / "promoters" / "EPD_human_TATA_300bp.txt.gz", PLAIN)]


def null(data, _):
    rows = []
    for name, whole in zip(("DME's example", "EPDnew"), real_sets(data)[1:], strict=True):
        alarms = np.zeros(2, int)
        for seed in range(SEEDS):
            order = np.random.default_rng(seed).permutation(len(whole))
            ours, theirs = map(whole.take, np.array_split(order, 2))
            found = epibind.contrast(ours, background=theirs, width=10, threads=1)
            alarms += found.table["significant"].any(), len(found.enriched_known) > 0
        rows.append([f"{name}, {len(whole):,}", SEEDS, *alarms])
    header = ["Real promoters", "Random halvings", "A significant motif", "A known family"]
    publish("contrast-null", header, rows)


def promoters(data, _):
    example, others, tata = real_sets(data)
    rows = []
    for name, foreground, background in (
        ("EPDnew's TATA promoters, against DME's example background", tata, others),
        ("The same, against shuffles", tata, None),
        ("DME's example, against its background", example, others),
    ):
        found = epibind.contrast(foreground, background=background, threads=1)
        significant = found.table.filter("significant").select("name", "p_value").rows()
        motifs = "; ".join(f"{motif} (p = {p_value:.0e})" for motif, p_value in significant)
        known = ", ".join(group.motif.name for group in found.enrichment.groups[:4])
        rows.append([name, motifs or "none", known or "none"])
    publish("contrast-promoters", ["Sets", "Significant motifs", "Leading known motifs"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (time, tables, null, promoters):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(Path(sys.argv[1]), Path(scratch))
