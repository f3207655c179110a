"""Options that several commands share, declared once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

Motifs = Annotated[str, Parameter(help="motifs.json, another motif file, or jaspar:NAME_OR_ID.")]
_GENOME = Parameter(help="The genome: 2bit, or FASTA (plain or gzipped, indexed or not).")
Genome = Annotated[Path, _GENOME]
OptionalGenome = Annotated[Path | None, _GENOME]
Methylation = Annotated[
    list[Path] | None,
    Parameter(help="A stored methylome, or raw calls. Repeat the option to pool replicates."),
]
AlphabetName = Annotated[
    Literal["plain", "methyl"] | None,
    Parameter(help="Whether M and H in FASTA mark methylation, or are IUPAC codes (the default)."),
]
Manifest = Annotated[
    Path | None, Parameter(help="The array's manifest, from Illumina or the Zhou lab.")
]
OutputFolder = Annotated[Path, Parameter(alias="-o", help="The folder to write to.")]
OutputTable = Annotated[
    str,
    Parameter(
        alias="-o",
        help="A .tsv, .csv, .bed or .parquet file; by default, standard output.",
        show_default=False,
        allow_leading_hyphen=True,
    ),
]
NoReport = Annotated[bool, Parameter(help="Skip report.html and the plots.", show_default=False)]
Seed = Annotated[int, Parameter(help="The same seed gives the same result.")]
Threads = Annotated[int | None, Parameter(help="By default, every core this process may use.")]
Scheduler = Annotated[
    str | None, Parameter(help="Run on the Dask cluster at this address, such as tcp://host:8786.")
]
Quiet = Annotated[bool, Parameter(alias="-q", help="Print only errors.", show_default=False)]


@Parameter(name="*", group="Reads")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """
    Args:
        assay: By default, the cuts' own sequence bias decides.
        barcodes: Keep only these cells of a fragments file.
        group: Keep only the cells that --barcodes puts in this group.
        min_mapq: The least mapping quality.
        keep_duplicates: Count reads that are flagged as duplicates.
    """

    assay: Literal["dnase", "atac"] | None = None
    barcodes: Path | None = None
    group: str | None = None
    min_mapq: int = 10
    keep_duplicates: bool = False


USUAL = Reading()
