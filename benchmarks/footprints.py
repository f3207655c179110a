"""`footprint` on real DNase and ATAC cuts with ChIP peaks as the truth, and on null data.

Usage: python benchmarks/footprints.py DATA, the folder with footprints/ and yeast/.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tables import publish

import epibind
from epibind.commands.shared.cuts import load_bias
from epibind.stats.curves import Curve

SETS = ("Reb1_yeast", "Abf1_yeast", "Mcm1_yeast", "REST_K562")
SCORES = {
    "without_cuts": "Sequence alone",
    "without_shape": "With accessibility",
    "probability": "With the shape: `probability`",
    "flr": "FLR alone",
    "ds": "D-s alone",
}


def yeast_atac(data):
    """Return the genome, the reads' file, their fragments, and their open regions."""
    genome = epibind.load_genome(data / "yeast/sacCer3.fa.gz")
    reads = data / "yeast/atac_yeast_500k_SRR1822137.bedpe.gz"
    names = ["chrom", "start", "end"]
    fragments = pl.read_csv(reads, separator="\t", has_header=False, new_columns=names)
    return genome, reads, fragments, epibind.footprint_correct(reads, genome=genome).regions


def precision(study, score="probability", bound=None):
    bound = study.sites["bound"] if bound is None else bound
    return Curve.labelled(study.sites[score].to_numpy(), bound.to_numpy()).average_precision


def finding(study):
    low, high = study.cut_ratio.interval
    return [study.footprint.value, f"{study.cut_ratio.value:.2f} ({low:.2f} to {high:.2f})"]


def decimals(values):
    return [f"{value:.3f}" for value in values]


def dnase_sets(data, genome, regions):
    rows, checks, precisions = [], [], []
    for name in SETS:
        sites, cuts, peaks = (
            data / f"footprints/{name}.{part}.gz"
            for part in ("sites.bed", "cuts.bedGraph", "bound.bed")
        )
        given = {"cuts": cuts} | ({"genome": genome, "regions": regions} if "yeast" in name else {})
        study = epibind.footprint_train(sites, peaks=peaks, **given)
        bound, title = study.sites["bound"], name.replace("_", ", ")
        unsupervised = precision(epibind.footprint_train(sites, **given), bound=bound)
        precisions.append([*(precision(study, score) for score in SCORES), unsupervised])
        rows.append([title, f"{len(bound):,} ({bound.sum():,})", *decimals(precisions[-1])])

        mixed = study.sites.filter(np.random.default_rng(0).permutation(bound.to_numpy()))
        shuffled = epibind.footprint_train(sites, peaks=mixed, **given)
        within = {row["score"]: row for row in study.performance if row["sites"] == "open"}
        flr_and_ds = (
            "{:.3f}, {:.3f}".format(*(within[score][measure] for score in ("flr", "ds")))
            for measure in ("auroc", "sensitivity_at_1_percent")
        )
        gain = "{:.3f} ({:.3f} to {:.3f})".format(
            study.shape_gain.value, *study.shape_gain.interval
        )
        chance = f"{precision(shuffled):.3f} ({shuffled.sites['bound'].mean():.3f})"
        checks.append([title, gain, chance, *flr_and_ds])
    rows.append(["Mean", "", *decimals(np.mean(precisions, axis=0))])
    publish("footprints", ["Set", "Sites (bound)", *SCORES.values(), "Unsupervised"], rows)
    header = ["Set", "What the shape adds", "Shuffled labels (chance)", "AUROC: FLR, D-s"]
    publish("footprint-checks", [*header, "Found at 1% false positives: FLR, D-s"], checks)


def atac_factors(data, genome, reads):
    rows, scores = [], list(SCORES)[:3]
    for name in ("Reb1", "Rap1", "Abf1", "Cbf1"):
        sites = epibind.scan(data / f"yeast/{name}.jaspar", genome=genome).table
        peaks = data / f"yeast/{name}.narrowPeak"
        study = epibind.footprint_train(sites, cuts=reads, peaks=peaks, genome=genome)
        rows.append([name, *finding(study), *decimals(precision(study, each) for each in scores)])
    publish("footprints-atac", ["Factor", "Footprint", "Cut ratio", *map(SCORES.get, scores)], rows)


def false_motifs(fragments, genome, replicates, seed, scratch):
    """Deal real fragments at random to two conditions, and count the motifs that differ."""
    dealt = np.random.default_rng(seed).integers(2 * replicates, size=len(fragments))
    for number in range(2 * replicates):
        path = scratch / f"{number}.bed"
        fragments.filter(dealt == number).write_csv(path, separator="\t", include_header=False)
    rows = "".join(f"{'ab'[number % 2]},{number}.bed\n" for number in range(2 * replicates))
    (scratch / "sheet.csv").write_text("condition,reads\n" + rows)
    found = epibind.footprint_diff("jaspar:fungi", scratch / "sheet.csv", genome=genome)
    return len(found.significant)


def main(data, scratch):
    genome, reads, fragments, regions = yeast_atac(data)
    dnase_sets(data, genome, regions)
    atac_factors(data, genome, reads)
    published = load_bias(data / "footprints/bias/ohler_SeqBias_ATAC.txt.gz").tables[0]
    measured = epibind.footprint_bias(reads, genome=genome)["propensity"]
    agreement = np.corrcoef(np.log([measured, published]))[0, 1]
    rows = [["Log propensities against the Ohler lab's published table", f"r = {agreement:.2f}"]]
    for replicates, said in ((2, "two replicates"), (1, "one replicate")):
        counts = [false_motifs(fragments, genome, replicates, seed, scratch) for seed in range(10)]
        title = f"`diff` on reads dealt at random to two conditions of {said}"
        rows.append([title, f"{sum(counts)} motifs in {len(counts)} runs"])
    publish("footprints-null", ["Check", "Result"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
