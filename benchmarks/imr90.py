"""The Methyl-score on IMR-90's chr22, from WGBS and from WGBS sampled at the 450K's positions.

Usage: python benchmarks/imr90.py HG19_FOLDER [OUTPUT_FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
from tables import publish

import epibind

COVERED = pl.DataFrame({"chrom": ["chr22"], "start": [23_641_221], "end": [38_469_989]})
AT = {"methylation": "", "array": ", at 450K positions"}
FACTORS = ("CTCF", "CEBPB", "MAFK")


def main(data, scratch):
    genome, calls = (
        epibind.load_genome(data / "chr22_partial.fa.gz"),
        data / "IMR90_WGBS_chr22_part.cov.gz",
    )
    sites = epibind.scan("jaspar:MA0139,MA0466,MA0496", genome=genome, regions=COVERED).table
    manifest = data / "HM450_probes_chr20-22.tsv.gz"
    probes = pl.read_csv(manifest, separator="\t").select(
        "probe", chrom="chr", position=pl.col("pos_1based") - 1
    )
    levels = (
        epibind.load_methylome(calls)
        .table.filter(pl.col("depth") >= 10)
        .cast({"chrom": pl.String, "position": pl.Int64})
    )
    probes.join(levels, ["chrom", "position"]).select("probe", "level").write_csv(
        scratch / "450k.csv"
    )
    tables = []
    for columns in (["methylation"], ["array"]):
        files = {"methylation": str(calls.resolve()), "array": "450k.csv"}
        peaks = [
            str((data / "peaks" / f"IMR-90.{factor}.conservative.narrowPeak.gz").resolve())
            for factor in FACTORS
        ]
        sheet = pl.DataFrame(
            {"factor": FACTORS, "condition": "IMR-90", "peaks": peaks}
            | {c: files[c] for c in columns}
        )
        sheet.write_csv(scratch / "sheet.csv")
        options = {"manifest": manifest, "islands": data / "cpg_islands.bed.gz", "window": 100}
        result = epibind.methyl_score_benchmark(
            sites, sheet=scratch / "sheet.csv", output=scratch / "out", **options
        )
        overall = result.areas.filter(analysis="overall")
        table = overall.pivot("predictor", index=["factor", "sites", "bound"], values="auroc")
        tables.append(table.with_columns(pl.col("factor") + AT[columns[0]]))
    rows = [
        [factor, f"{sites:,} ({bound})", *(f"{area:.3f}" for area in areas)]
        for table in tables
        for factor, sites, bound, *areas in table.rows()
        if None not in areas
    ]
    publish(
        "methyl-score", ["Factor", "Sites (bound)", "Motif score", "Methyl-score", "Trained"], rows
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else name))
