"""The simulated files that the demo, the tutorial and the manual's examples run on."""

from pathlib import Path

import numpy as np
import polars as pl

from epibind.analysis.simulate.cell_type import CHROM, CellType, simulate_cell_type
from epibind.analysis.simulate.reads import atac_fragments, chip_reads
from epibind.commands.shared.folders import OutputDirectory
from epibind.commands.shared.outputs import file_names_of
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak
from epibind.formats.summary import earlier_run
from epibind.formats.tables import write_table
from epibind.genome.alphabet import decode
from epibind.runtime.atomic import check_destination
from epibind.runtime.errors import OptionError
from epibind.runtime.record import Record

_SHEET = """\
condition,factor,assay,reads,methylation
liver,CREB1,ChIP-seq,chip.bed.gz,
liver,,ATAC-seq,atac.bed.gz,
liver,,WGBS,,methylation.cov.gz
lung,,ATAC-seq,other_atac.bed.gz,
lung,,WGBS,,other_methylation.cov.gz
"""
_NOTICE = "Simulated by epibind demo, which replaces these files when it runs again.\n"
_SITES, _VARIANTS, _DONORS = 3000, 12, 6


def require_room(folder: Path) -> None:
    """Refuse, before anything is simulated, to replace files that no demo wrote."""
    check_destination(folder, folder=True)
    OutputDirectory(folder.parent, Record("discover")).claim(file_names_of("discover"))
    is_ours = (folder / "README.txt").is_file() or earlier_run(folder.parent)[0]
    if not is_ours and any(folder.glob("*")):
        raise OptionError(f"{folder} is in the way, and no demo wrote it. Choose another folder.")


def write_simulation(folder: Path, with_reads: bool, seed: int) -> None:
    cell = simulate_cell_type(sites=_SITES, genome_seed=seed, seed=seed)
    (folder / "README.txt").write_text(_NOTICE)
    write_genome(cell.genome, folder / "genome.fa")
    write_bismark(cell.calls, folder / "methylation.cov.gz")
    write_narrowpeak(cell.peaks, folder / "peaks.narrowPeak")
    if not with_reads:
        return
    other = simulate_cell_type(sites=_SITES, genome_seed=seed, seed=seed + 1)
    fragments = 400 * _SITES // 3
    write_table(chip_reads(cell, seed=seed), folder / "chip.bed.gz")
    write_table(chip_reads(other, seed=seed + 1), folder / "other_chip.bed.gz")
    write_table(atac_fragments(cell, fragments, seed), folder / "atac.bed.gz")
    write_table(atac_fragments(other, fragments // 2, seed + 1), folder / "other_atac.bed.gz")
    write_bismark(other.calls, folder / "other_methylation.cov.gz")
    for name in ("other_peaks", "other_truth"):  # as ChIP data, and to check a prediction by
        write_narrowpeak(other.peaks, folder / f"{name}.narrowPeak")
    (folder / "sheet.csv").write_text(_SHEET)
    _write_sequence_files(cell, folder)
    _write_cohort({"liver": cell, "lung": other}, folder, np.random.default_rng(seed))


def _write_sequence_files(cell: CellType, folder: Path) -> None:
    letters, summits = decode(cell.genome.contigs[CHROM]), cell.peaks["summit"].to_list()
    records = (f">peak{n}\n{letters[at - 100 : at + 100]}\n" for n, at in enumerate(summits, 1))
    (folder / "peaks.fa").write_text("".join(records))

    # Every other variant lies in a bound site.
    starts = cell.sites.filter("bound")["start"].head(_VARIANTS)
    places = [start + 2 + 100 * (number % 2) for number, start in enumerate(starts)]
    variants = (
        f"{CHROM}\t{at + 1}\tsnp{number}\t{letters[at]}\t{'C' if letters[at] == 'A' else 'A'}\t.\t.\t.\n"
        for number, at in enumerate(places, 1)
    )
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    (folder / "variants.vcf").write_text(header + "".join(variants))

    genes = (
        f'{CHROM}\tsimulated\tgene\t{start + 100}\t{start + 2000}\t.\t+\t.\tgene_id "gene{number}";\n'
        for number, start in enumerate(cell.sites["start"].gather_every(10), 1)
    )
    (folder / "genes.gtf").write_text("".join(genes))


def _write_cohort(cells: dict[str, CellType], folder: Path, rng: np.random.Generator) -> None:
    """Write noisy copies of each cell type's levels, as arrays of several donors would give."""
    betas, level = None, pl.col("methylated") / (pl.col("methylated") + pl.col("unmethylated"))
    for name, cell in cells.items():
        calls = cell.calls.gather_every(4) if betas is None else cell.calls
        levels = calls.select(
            probe=pl.format("{}:{}", "chrom", pl.col("position") + 1), level=level
        )
        noisy = levels["level"].to_numpy()[:, None] + rng.normal(0, 0.05, (len(levels), _DONORS))
        donors = pl.DataFrame(noisy.clip(0, 1).round(2), [f"{name}{n + 1}" for n in range(_DONORS)])
        table = levels.select("probe").hstack(donors)
        betas = table if betas is None else betas.join(table, "probe", maintain_order="left")
    assert betas is not None
    write_table(betas, folder / "betas.tsv.gz")
    samples = pl.DataFrame({"sample": betas.columns[1:]})
    write_table(
        samples.with_columns(condition=pl.col("sample").str.head(-1)), folder / "samples.csv"
    )
