"""The layouts of peaks and sites, and how a table shows which one it has."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from epibind.formats.numbers import counts_in
from epibind.formats.table import Table, places_of

CHROM_NAMES = ("chrom", "chr", "chromosome", "seqnames", "seqname", "contig", "chromosome_name")
REGION = (
    r"^(?P<chrom>[\w.]+?)[:_-](?P<start>\d[\d,]*)(?:[:_-]|\.\.)(?P<end>\d[\d,]*)"
    r"(?:[:(](?P<strand>[+.-])\)?)?$"
)
"""A name such as chr1:100-500, chr1-100-500 or chr1_100_500, perhaps with a strand."""
POINT = r"^(?P<chrom>[\w.]+):(?P<start>\d+)(?::(?P<strand>[+*-]))?$"

Rows = list[list[str]]


class Summit(Enum):
    OFFSET = auto()
    """Counted from the start, as in narrowPeak."""
    POSITION = auto()


@dataclass(frozen=True)
class IntervalLayout:
    name: str
    pattern: str
    """Over the header's squeezed names, joined by tabs; or, without a header, over the shape."""
    columns: dict[str, int] = field(default_factory=dict)
    """Where each column is, unless the header says."""
    origin: int = 0
    """What the first base of a contig, or of a peak, is numbered."""
    summit: Summit | None = None
    zero_is_forward: bool = False
    """Whether strands may be 0 and 1, rather than 1 and -1."""
    fits: Callable[[Rows], bool] | None = None
    """What most rows must also show, where the shape does not rule other layouts out."""


_NAMES = {
    "chrom": (*CHROM_NAMES, "sequence_name", "genoName", "chromosome/scaffold name", "chr1"),
    "start": ("start", "chromStart", "txStart", "genoStart", "start_position", "gene start (bp)",
              "start1"),
    "end": ("end", "chromEnd", "stop", "txEnd", "genoEnd", "end_position", "gene end (bp)", "stop1"),
    "name": ("name", "id", "peakid", "motif_id", "pattern name", "geneid"),
    "score": ("score", "peak score"),
    "strand": ("strand",),
    "signal": ("signal", "signalValue", "fold_enrichment", "normalized tag count", "fc", "sig.value1"),
    "summit": ("summit", "abs_summit", "relSummit"),
}  # fmt: skip
_WITH_HEADER = (
    IntervalLayout("MACS 1.4's table", r"\tsummit\ttags\t", origin=1, summit=Summit.OFFSET),
    IntervalLayout("MACS's table", r"\t(abssummit|pileup)\t", origin=1, summit=Summit.POSITION),
    IntervalLayout("HOMER's peaks", r"^(peakid|name ?\(cmd)[^\t]*\tchr\tstart\tend\tstrand",
                   {"name": 0}, origin=1, zero_is_forward=True),
    IntervalLayout("FIMO's matches", r"^motifid\tmotifaltid\tsequencename\t", {"alias": 1}, origin=1),
    IntervalLayout("FIMO's matches", r"^patternname\tsequencename\t", origin=1),
    IntervalLayout("IDR's pairs of peaks", r"chr1\tstart1\tstop1\tsigvalue1\t"),
    IntervalLayout("narrowPeak with a header", r"\t(qvalue\tpeak|relsummit)\b", summit=Summit.OFFSET),
    IntervalLayout("featureCounts' features", r"^geneid\tchr\tstart\tend\tstrand", origin=1),
    IntervalLayout("BioMart's table", r"chromosomename|chromosome/scaffoldname", origin=1),
    IntervalLayout("a table of GRanges", r"\bseqnames\b", origin=1),
    IntervalLayout("a table with named columns", ""),
)  # fmt: skip


def is_region(text: str) -> bool:
    return re.match(REGION, text) is not None


def is_point(text: str) -> bool:
    return re.match(POINT, text) is not None


def _most(test: Callable[[list[str]], bool]) -> Callable[[Rows], bool]:
    """Let a bad row be refused later, by its line, rather than hide the layout."""
    return lambda rows: 2 * sum(map(test, rows)) > len(rows)


def _ascending(*fields: str) -> bool:
    rows = counts_in([list(fields)], *range(len(fields))) if fields else []
    return any(list(row) == sorted(row) for row in rows)


def _has_blocks(row: list[str]) -> bool:
    if row[9] in ("0", ".") and row[10:12] == [".", "."]:  # a peak without any
        return True
    return row[9] == str(len(row[10].rstrip(",").split(","))) and row[11].split(",")[0] == "0"


def _has_thick_range(rows: Rows) -> bool:
    return all(_ascending(row[1], row[6], row[7], row[2]) for row in rows)


def _has_summit(row: list[str]) -> bool:
    inside = (offset <= end - start for start, end, offset in counts_in([row], 1, 2, 9))
    return row[9] in ("-1", "-1.0") or any(inside)


def _is_homers(rows: Rows) -> bool:
    """Its peaks have names of their own, and a strand."""
    strands = ("+", "-", "0", "1") if rows[0][0].isdecimal() else ("+", "-", "0", "1", ".")
    named = 2 * len({row[0] for row in rows}) > len(rows)
    return named and _most(lambda row: row[4] in strands)(rows)


_BED6 = "chrom start end name score strand"
_BED = (
    IntervalLayout("SEACR's peaks", r".nnnnt", places_of("chrom start end signal _ highest"),
                   fits=_most(lambda row: is_region(row[5]))),
    IntervalLayout("gappedPeak", r".nn..[s.][n.]{2}.[n.]..[n.]nn", places_of(_BED6, signal=12),
                   fits=_most(_has_blocks)),
    IntervalLayout("BED12", r".nn....{3}n.{2,}", places_of(_BED6), fits=_most(_has_blocks)),
    IntervalLayout("BED", r".nn...nn.+", places_of(_BED6), fits=_has_thick_range),
    IntervalLayout("IDR's pairs of peaks", r".nn\.nnn\.nnn[s.]",
                   places_of("chrom start end _ signal start2 end2", strand=11)),
    IntervalLayout("IDR's broad peaks", r".nn.n[s.]n{11}", places_of(f"{_BED6} signal"),
                   fits=lambda rows: not all(map(_has_summit, rows))),
    IntervalLayout("IDR's BED", r".nn.n[s.]n{8}", places_of(_BED6),
                   fits=lambda rows: not all(map(_has_summit, rows))),
    IntervalLayout("IDR's narrow peaks", r".nn.n[s.]n{14}", places_of(f"{_BED6} signal", summit=9),
                   summit=Summit.OFFSET, fits=_most(_has_summit)),
    IntervalLayout("matches from scan", r".nn.ns[n.]t.*", places_of(_BED6)),
    IntervalLayout("narrowPeak", r".nn...n..n", places_of(f"{_BED6} signal", summit=9), summit=Summit.OFFSET),
    IntervalLayout("narrowPeak", r".nn..[s.]n[n.]{2}n.+", places_of(f"{_BED6} signal", summit=9),
                   summit=Summit.OFFSET, fits=lambda rows: all(map(_has_summit, rows))),
    IntervalLayout("broadPeak", r".nn..[s.]n[n.]{2}.*", places_of(f"{_BED6} signal")),
    IntervalLayout("BED", r".nn.*", places_of(_BED6)),
)  # fmt: skip
_CONTIG_LATER = (
    IntervalLayout("GFF", r".[t.]tnn[n.][s.][n.].?", places_of("chrom _ name start end score strand"), origin=1),
    IntervalLayout("FIMO's matches", r".[t.].nnsnn.*", places_of("name alias chrom start end strand score"), origin=1),
    IntervalLayout("UCSC's genes", r"nt.snn.*", places_of("_ name chrom strand start end")),
    IntervalLayout("HOMER's peaks", r"..nn.+", places_of("name chrom start end strand signal"), origin=1,
                   zero_is_forward=True, fits=_is_homers),
)  # fmt: skip


def interval_layout(table: Table) -> IntervalLayout:
    """Tell a table's layout by its header or, failing that, by its rows."""
    if layout := _by_header(table) or _by_rows(table) or _by_region_names(table):
        return layout
    raise table.error(
        "expected a contig, a start and an end, as in BED. Name those columns chrom, start and end."
    )


def _by_header(table: Table) -> IntervalLayout | None:
    found = {role: table.find(*names) for role, names in _NAMES.items()}
    if table.find("sig.value1") is not None:
        found |= {"start2": table.find("start2"), "end2": table.find("stop2")}
    if table.find("Parent files") is not None:  # of mergePeaks; DESeq2's stat is no signal
        found["signal"] = table.find("Stat")
    if found["summit"] is None and table.find("qValue") is not None:
        found["summit"] = table.find("peak")
    places = {role: at for role, at in found.items() if at is not None}
    if not {"start", "end"} <= places.keys():
        return _of_points(table)
    if "chrom" not in places and not places["start"]:
        return None
    header = "\t".join(table.header) + "\t"
    layout = next(layout for layout in _WITH_HEADER if re.search(layout.pattern, header))
    places = {"chrom": places["start"] - 1} | places | layout.columns
    layout = replace(layout, columns=_usable(places, table))
    layout = replace(layout, origin=_origin(table, layout))
    return replace(layout, summit=layout.summit or _summit_kind(table, layout.columns))


def _of_points(table: Table) -> IntervalLayout | None:
    if table.header[:2] == ["chrom", "position"]:
        return IntervalLayout("a table of events", "", places_of("chrom start"))
    if table.header[:1] in (["position"], ["point"]) and all(map(is_point, table.values(0)[:1])):
        places = {"point": 0} | ({"signal": 1} if table.is_numeric(1) else {})
        return IntervalLayout("GEM's or MultiGPS's events", "", places)
    return None


def _origin(table: Table, layout: IntervalLayout) -> int:
    """Let a column of widths decide, if there is one that agrees with either origin."""
    if (width := table.find("width", "length")) is None:
        return layout.origin
    places = (layout.columns["start"], layout.columns["end"], width)
    excess = {stated - (end - start) for start, end, stated in counts_in(table.sample, *places)}
    return excess.pop() if excess in ({0}, {1}) else layout.origin


def _summit_kind(table: Table, columns: dict[str, int]) -> Summit | None:
    if "summit" not in columns:
        return None
    rows = counts_in(table.sample, columns["start"], columns["summit"], columns["end"])
    inside = [start <= summit <= end for start, summit, end in rows]
    fits_as_offset = all(summit <= end - start for start, summit, end in rows)
    return Summit.OFFSET if fits_as_offset and not all(inside) else Summit.POSITION


def _by_rows(table: Table) -> IntervalLayout | None:
    if not table.shape:
        return None
    if table.names[:1] == [""] or table.find("Unnamed: 0") == 0:
        return None if _names_regions(table, 0) else _matching(_BED, table, after="row names")
    if not _contig_comes_later(table):
        # A table of counts by region, or sites on sequences that are named after regions.
        ordered = all(_ascending(*row[1:3]) for row in table.sample)
        counts = _names_regions(table, 0) and (bool(table.names) or not ordered)
        return None if counts else _matching(_BED, table)
    if layout := _matching(_CONTIG_LATER, table):
        return layout
    if re.match("n.nn", table.shape):
        return _matching(_BED, table, after="UCSC's bins or row numbers")
    if re.match("..nn", table.shape) and not _names_regions(table, 0):
        raise table.error(
            "the rows may be HOMER's peaks, which count from 1, or BED after a column of names, "
            "which counts from 0. Add a header: name, chrom, start and end are read from 0."
        )
    return None


def _contig_comes_later(table: Table) -> bool:
    if table.shape[1:2] != "n":
        return True
    # Contigs may be numbers too, but few and small ones, and the names before them never repeat.
    first, second = table.values(0), table.values(1)
    numbered = all(len(value) <= 2 for value in second) and 2 * len(set(second)) <= len(second)
    rows = [row for row in table.sample if row[3:]]
    ordered = len(rows) >= 2 and all(_ascending(row[2], row[3]) for row in rows)
    return numbered and ordered and len(set(first)) == len(first)


def _matching(
    layouts: tuple[IntervalLayout, ...], table: Table, after: str = ""
) -> IntervalLayout | None:
    """Find the first layout that fits the columns, or those `after` the first."""
    skipped = 1 if after else 0
    rows = [row[skipped:] for row in table.sample if len(row) >= len(table.shape)]
    for layout in layouts:
        shaped = re.fullmatch(layout.pattern, table.shape[skipped:])
        if shaped and (layout.fits is None or layout.fits(rows)):
            places = {role: at + skipped for role, at in layout.columns.items()}
            name = f"{layout.name}, after a column of {after}" if after else layout.name
            columns = _usable(places, table)
            if "strand" in columns and not _holds_strands(table, columns["strand"], layout):
                del columns["strand"]
            return replace(layout, name=name, columns=columns)
    return None


def _holds_strands(table: Table, at: int, layout: IntervalLayout) -> bool:
    """Without a header, 1 may be a count, unless -1 occurs too."""
    if table.shape[at : at + 1] != "n" or layout.zero_is_forward:
        return True
    return {"-1"} <= set(table.values(at)) <= {"1", "+1", "-1", "0"}


def _by_region_names(table: Table) -> IntervalLayout | None:
    at = next((at for at in range(len(table.shape)) if _names_regions(table, at)), None)
    if at is None:
        return None
    found = {role: table.find(*_NAMES[role]) for role in ("score", "strand", "signal")}
    places = {role: place for role, place in found.items() if place is not None}
    name = "regions named like chr1:100-500, counted from 0"
    return IntervalLayout(name, "", _usable(places, table) | {"region": at})


def _names_regions(table: Table, at: int) -> bool:
    values = table.values(at)
    return 2 * sum(map(is_region, values)) > len(values)


def _usable(places: dict[str, int], table: Table) -> dict[str, int]:
    """Leave out the columns that the rows lack, or fill with text where numbers belong."""
    width = max(len(table.names), len(table.shape))
    return {
        role: at
        for role, at in places.items()
        if at < width
        and (role not in ("score", "signal") or table.shape[at : at + 1] not in ("t", "s"))
    }
