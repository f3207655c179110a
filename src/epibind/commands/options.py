"""Options that several commands share, declared once."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any, Literal

from epibind.runtime.errors import OptionError
from epibind.runtime.options import Destination, Group, Help, Input, Range
lazy from epibind.commands.shared.cuts import ReadsInput, TableInput
lazy from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    RegionsInput,
)

MOST_THREADS = 1024
"""Above any one machine's cores."""

_Path = str | PathLike[str]
File = Annotated[_Path, Input()]
Files = Annotated[_Path | Sequence[_Path], Input(many=True, spaced=True)]
Table = Annotated["TableInput", Input()]
SequenceSet = Annotated["RegionsInput", Input()]
Sheet = File
Genome = Annotated[
    "GenomeInput", Input(), Help("The genome: 2bit, or FASTA (plain or gzipped, indexed or not).")
]
Methylation = Annotated[
    "MethylationInput",
    Input(many=True),
    Help("A stored methylome, or raw calls. Several files of calls are pooled."),
]
Motifs = Annotated[
    "MotifsInput",
    Input(is_text=True),
    Help("motifs.json, another motif file, or jaspar:NAME_OR_ID."),
]
ReadFiles = Annotated[
    "ReadsInput",
    Input(many=True, spaced=True),
    Help("BAM, CRAM, BED, tagAlign, fragments, or cuts as bedGraph or bigWig. Several are pooled."),
]
Accessibility = Annotated[
    ReadFiles, Help("DNase or ATAC: a bigWig or bedGraph, or reads or fragments.")
]
Manifest = Annotated[File, Help("The array's manifest, from Illumina or the Zhou lab.")]
BiasTable = Annotated[Table, Help("A table of 6-mer propensities, ours or published.")]
OpenRegions = Annotated[Table, Help("Open regions; by default they are found.")]
MotifSites = Annotated[Table, Help("One motif's sites: BED, or a table from scan.")]
AlphabetName = Annotated[
    Literal["plain", "methyl"],
    Help("Whether M and H in FASTA mark methylation, or are IUPAC codes (the default)."),
]
Chroms = Annotated[str | Sequence[str], Help("Only these contigs, separated by commas.")]

OutputFolder = Annotated[_Path | None, Destination.FOLDER, Help("The folder to write to.")]
OutputTable = Annotated[
    _Path | None,
    Destination.TABLE,
    Help("A .tsv, .csv, .bed or .parquet file; on the command line by default standard output."),
]
OutputFile = Annotated[_Path | None, Destination.FILE]
WithReport = Annotated[bool, Help("Write report.html and its plots.")]
PlotFormat = Annotated[Literal["svg", "pdf", "png"], Help("The format of the files under plots/.")]
Seed = Annotated[int, Range(0), Help("The same seed gives the same result.")]
Threads = Annotated[
    int | None, Range(1, MOST_THREADS), Help("By default, every core this process may use.")
]
Scheduler = Annotated[
    str | None, Help("Run on the Dask cluster at this address, such as tcp://host:8786.")
]


@dataclass(frozen=True)
class CutOptions:
    """How reads become cuts.

    Args:
        assay: By default, the cuts' own sequence bias decides.
        barcodes: Keep only these cells of a fragments file.
        group: Keep only the cells that --barcodes puts in this group.
        min_mapq: The least mapping quality.
        keep_duplicates: Count reads that are flagged as duplicates.
    """

    assay: Literal["dnase", "atac"] | None = None
    barcodes: File | None = None
    group: str | None = None
    min_mapq: Annotated[int, Range(0, 255)] = 10
    keep_duplicates: bool = False

    def __post_init__(self) -> None:
        if self.group is not None and self.barcodes is None:
            raise OptionError("--group needs --barcodes: a table of barcodes and their groups.")


Reading = Annotated[Any, Group(CutOptions, "Reads")]
