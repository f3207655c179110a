"""A small ChIP experiment with known events."""

import numpy as np
import polars as pl

LENGTH, READ = 3_000_000, 36


def reads_around(rng, positions, means, noise=20_000, exo=False):
    """BED rows: overdispersed reads upstream of each event, on uniform noise."""
    centres = np.repeat(positions, rng.poisson(means * rng.gamma(30, 1 / 30, len(means))))
    upstream = rng.normal(7, 2, len(centres)) if exo else rng.gamma(4, 25, len(centres)) - 25
    signs = rng.choice([1, -1], len(centres) + noise)
    ends = np.append(
        centres - signs[: len(centres)] * np.rint(upstream).astype(int),
        rng.integers(READ, LENGTH - READ, noise),
    )
    starts = ends - (signs < 0) * (READ - 1)
    strands = np.where(signs > 0, "+", "-")
    return pl.DataFrame(
        {
            "chrom": "chr1",
            "start": starts,
            "end": starts + READ,
            "name": ".",
            "score": 0,
            "strand": strands,
        }
    )


def write_bed(rows, path):
    rows.write_csv(path, separator="\t", include_header=False)
    return path


def write_experiment(folder, rng, conditions, **options):
    """`conditions` maps each name to its events' positions and mean reads. Returns the sheet."""
    lines = ["condition,donor,reads"]
    for name, (positions, means) in conditions.items():
        for donor in "xy":
            write_bed(reads_around(rng, positions, means, **options), folder / f"{name}{donor}.bed")
            lines.append(f"{name},{donor},{name}{donor}.bed")
    (folder / "sizes").write_text(f"chr1\t{LENGTH}\n")
    (folder / "sheet.csv").write_text("\n".join(lines))
    return folder / "sheet.csv"


def nearest(truth, called):
    """For each true position, the row of the nearest call and its distance."""
    distances = np.abs(truth[:, None] - np.asarray(called))
    return distances.argmin(axis=1), distances.min(axis=1)


def fragments(middles, lengths, chrom="chr1"):
    """Three-column rows of whole fragments."""
    starts = np.rint(middles - lengths / 2).astype(int)
    return pl.DataFrame({"chrom": chrom, "start": starts, "end": starts + lengths.astype(int)})


def single_reads(rng, middles, length, chrom="chr1"):
    """BED rows: one end of each fragment, of about 150 bp."""
    forward, halves = rng.random(len(middles)) < 0.5, rng.normal(75, 12, len(middles))
    starts = np.where(forward, middles - halves, middles + halves - READ).astype(int)
    reads = pl.DataFrame({"chrom": chrom, "start": starts, "strand": np.where(forward, "+", "-")})
    return reads.filter(pl.col("start").is_between(0, length - READ)).select(
        "chrom", "start", end=pl.col("start") + READ, name=pl.lit("."), score=0, strand="strand"
    )


def scattered(rng, sites, counts, spread=35):
    """The middles of fragments around sites."""
    return rng.normal(np.repeat(sites, counts), spread)
