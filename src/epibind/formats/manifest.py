"""Array manifests (Illumina's, the Zhou lab's, or a plain table) and probe masks."""

import re
from pathlib import Path

import polars as pl

from epibind.formats.delimited import MISSING, Column, DelimitedFile, is_number
from epibind.formats.interval_layouts import CHROM_NAMES
from epibind.formats.text import FilePath, say_layout
from epibind.genome.arrays import Manifest, MatrixSource
from epibind.runtime.errors import InputError

PROBE = r"(?i)^(cg|ch\.|rs|nv|ctl)[-_.]?\w*\d"
_IDS = (
    "ilmnid",
    "probe_id",
    "probeid",
    "probe id",
    "ilmn id",
    "probe",
    "id",
    "id_ref",
    "name",
    "cpg",
    "",
)
_ISLANDS = ("relation_to_ucsc_cpg_island", "relation_to_island")
# The names of the contig and position columns, the first base's position, and the build.
_COORDINATES = (
    (("cpg_chrm",), ("cpg_beg",), 0, ""),
    (CHROM_NAMES, ("mapinfo", "pos_1based", "pos", "position"), 1, ""),
    (CHROM_NAMES, ("start",), 0, ""),
    (("chr_hg38",), ("start_hg38",), 0, "GRCh38"),
    (("chromosome_36",), ("coordinate_36",), 1, "NCBI36"),
)
_GENE_REGIONS = {r"^exon_1$": "1stexon", r"^exon_\d+$": "body", "'": ""}


def read_manifest(path: FilePath) -> Manifest:
    file = DelimitedFile.open(path, _is_probe_row, "a manifest, with each probe's name and place")
    named = {
        "probe": file.find(*_IDS) if any(re.match(PROBE, f) for f in file.sample[0]) else None,
        "build": file.find("genome_build"),
        "island": file.find(*_ISLANDS),
        "gene_region": file.find("ucsc_refgene_group"),
    }
    places = {name: at for name, at in named.items() if at is not None}
    systems = [
        (chrom, position, origin, build)
        for chroms, positions, origin, build in _COORDINATES
        if (chrom := file.find(*chroms)) is not None
        and (position := file.find(*positions)) is not None
    ]
    if not systems:
        raise InputError(
            "the manifest needs the columns CHR and MAPINFO, or CpG_chrm and CpG_beg.", path
        )
    places |= {f"column{at}": at for system in systems for at in system[:2]}
    # Read as text: control rows hold other things in these columns.
    table = file.read({name: Column(at) for name, at in places.items()})
    if "probe" not in places:
        table = table.with_columns(probe=_ordering(Path(path), len(table)))
    table = _with_annotations(table.with_columns(pl.col("probe").str.to_lowercase()))
    table = table.filter(pl.col("probe").str.starts_with("cg"))
    stated = next(iter(table["build"].drop_nulls()), None) if "build" in places else None
    builds: dict[str, pl.DataFrame] = {}
    for chrom, position, origin, build in systems:
        label = build or (f"build {stated}" if stated else "build not stated")
        builds.setdefault(
            label, _located(file, table, f"column{chrom}", f"column{position}", origin)
        )
    if not len(next(iter(builds.values()))):
        raise InputError("the manifest places no cg probe. Give the array's own manifest.", path)
    say_layout(path, f"an array's manifest ({', '.join(builds)})")
    return Manifest(str(path), builds)


def _is_probe_row(fields: list[str]) -> bool:
    has_probe = any(re.match(PROBE, field) for field in fields)
    unnamed = len(fields) == 4 and fields[2] in ("+", "-", "*", "NA")  # the Zhou lab's coord.tsv
    return unnamed or (len(fields) >= 3 and has_probe and any(map(is_number, fields)))


def _located(
    file: DelimitedFile, table: pl.DataFrame, chrom: str, position: str, origin: int
) -> pl.DataFrame:
    text = pl.col(position).fill_null("").str.to_lowercase()
    number = text.cast(pl.Float64, strict=False).cast(pl.Int32, strict=False)
    file.require(
        table,
        number.is_not_null() | text.is_in([*MISSING, "multi"]),
        "a position must be a whole number.",
    )
    mapped = table.filter(
        number > 0,
        ~pl.col(chrom).fill_null("").str.to_lowercase().is_in([*MISSING, "0", "chr0", "*"]),
    )
    annotations = [name for name in ("island", "gene_region") if name in table.columns]
    return mapped.select("probe", *annotations, chrom=chrom, position=number - origin).unique(
        "probe", keep="first", maintain_order=True
    )


def _with_annotations(table: pl.DataFrame) -> pl.DataFrame:
    """A probe's primary gene region is the first that the manifest lists."""
    if "island" in table.columns:
        relation = pl.col("island").str.to_lowercase().str.extract("(island|shore|shelf)")
        table = table.with_columns(relation.fill_null("open_sea"))
    if "gene_region" in table.columns:
        region = (
            pl.col("gene_region").str.to_lowercase().str.extract("^([^;]+)").replace("na", None)
        )
        for pattern, name in _GENE_REGIONS.items():
            region = region.str.replace(pattern, name)
        table = table.with_columns(region.fill_null("intergenic"))
    return table


def _ordering(coordinates: Path, rows: int) -> pl.Series:
    platform = coordinates.name.partition(".")[0]
    beside = [
        file
        for file in coordinates.parent.glob("*ordering.tsv*")
        if file.name.startswith((f"{platform}.", "ordering"))
    ]
    probes = _probe_list(beside[0])["probe"] if len(beside) == 1 else pl.Series([])
    if len(probes) != rows:
        raise InputError(
            "it names no probes. Put its platform's ordering.tsv.gz beside it.", coordinates
        )
    return probes


def _probe_list(path: FilePath) -> pl.DataFrame:
    name = re.compile(rf"{PROBE}[\w.-]*")  # a whole field, or any separator would do
    file = DelimitedFile.open(path, lambda row: any(map(name.fullmatch, row)), "probe names")
    at = next(at for at, field in enumerate(file.sample[0]) if name.fullmatch(field))
    flag = file.find("mask_general", "m_general", "mask")
    return file.read({"probe": Column(at)} | ({} if flag is None else {"masked": Column(flag)}))


def read_mask(path: FilePath) -> pl.Series:
    """Every probe listed or, if there is a MASK_general column, those that it flags."""
    table = _probe_list(path)
    if "masked" in table.columns:
        table = table.filter(pl.col("masked").str.to_lowercase().is_in(["true", "t", "1", "yes"]))
    return table["probe"].str.to_lowercase()


def manifest_of_places(matrix: MatrixSource) -> Manifest:
    """For a matrix whose rows are named by place, such as chr1:10469."""
    names = pl.concat(names for names, _ in matrix.batches(matrix.samples[:1])).to_frame("probe")
    parts = pl.col("probe").str.extract_groups(r"^(?<chrom>.+?)[:_.](?<position>\d+)(?:-\d+)?$")
    places = names.with_columns(parts.alias("parts")).unnest("parts").drop_nulls()
    if 2 * len(places) <= len(names) or places["probe"].str.contains(PROBE).all():
        raise InputError(
            "its rows are not named by place, as in chr1:10469. Give the array's --manifest.",
            matrix.name,
        )
    return Manifest(
        matrix.name,
        {
            "named by place": places.with_columns(
                pl.col("position").cast(pl.Int32, strict=False)
            ).drop_nulls()
        },
    )
