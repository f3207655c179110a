"""A sheet of data sets whose motifs and methylation effects are planted."""

import polars as pl

from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak

SHEET = """\
factor,condition,peaks,methylation
Averse,liver,data/inhibits.bed,data/inhibits.cov.gz
Drawn,lung,data/promotes.bed,data/promotes.cov.gz
Indirect,liver,data/noise.bed,
"""


def write_batch(folder, sites=700):
    """Returns the sheet and the genome."""
    (folder / "data").mkdir()
    for seed, effect in enumerate(("inhibits", "promotes")):
        cell = simulate_cell_type(sites=sites, effect=effect, seed=seed)
        write_bismark(cell.calls, folder / "data" / f"{effect}.cov.gz")
        write_narrowpeak(cell.peaks, folder / "data" / f"{effect}.bed")
    beside = cell.peaks.with_columns(pl.col("start", "end", "summit") + 400).head(150)
    write_narrowpeak(beside, folder / "data" / "noise.bed")
    write_genome(cell.genome, folder / "genome.fa.gz")
    (folder / "sheet.csv").write_text(SHEET)
    return folder / "sheet.csv", folder / "genome.fa.gz"


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
