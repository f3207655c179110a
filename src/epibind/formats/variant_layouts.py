"""The layouts of variants and of lists of CpGs, and how a table shows which one it has."""

import re
from dataclasses import dataclass

from epibind.formats.interval_layouts import CHROM_NAMES
from epibind.formats.numbers import counts_in
from epibind.formats.table import Table, places_of
from epibind.genome.alleles import AlleleOrder

VARIANT_NAME = r"(?i)^(?P<chrom>[\w.]+?)[:_-](?P<start>\d+)[:_-](?P<ref>[ACGT]+)[:_/>-](?P<alt>[ACGT]+)(?:_b\d+)?$"
"""Such as chr1:100:A:G, or GTEx's chr1_100_A_G_b38."""
ALLELE_PAIR = r"(?i)^(?P<ref>[ACGT]+)[/>](?P<alt>[ACGT/]+)$"

_POSITIONS = ("pos", "position", "bp", "base_pair_location", "genpos", "chromStart", "start")
_OF_VARIANTS = {
    "chrom": ("snp_chr", "snp_chrom", "variant_chr", *CHROM_NAMES, "chr_name", "chr_id"),
    "start": ("snp_pos", "snp_position", "snp_bp", "variant_pos", *_POSITIONS, "chr_position", "chr_pos"),
    "id": ("id", "rsid", "snp", "snp_id", "variant_id", "variant", "marker_name", "name"),
}  # fmt: skip
_OF_CPGS = {
    "chrom": ("cpg_chr", "cpg_chrom", *CHROM_NAMES),
    "start": ("cpg_pos", "cpg_position", "mapinfo", *_POSITIONS),
    "id": ("id", "cpg", "cpg_id", "probe", "probe_id", "ilmnid", "name", "rsid", "snp"),
}
_REF = ("ref", "ref_allele", "reference", "reference_allele")
_ALT = ("alt", "alt_allele", "alternate", "alternate_allele", "alternative_allele")
_EFFECT = ("effect_allele", "ea", "a1", "allele1", "tested_allele", "risk_allele", "minor_allele")
_OTHER = ("other_allele", "non_effect_allele", "nea", "oa", "a2", "allele2", "a0", "allele0",
          "major_allele")  # fmt: skip
_VCF_HEADER = ["chrom", "pos", "id", "ref", "alt"]
_VCF = places_of("chrom start id ref alt")
_WITHOUT_HEADER = (
    ("PLINK's .bim", r".[t.]nntt", places_of("chrom id _ start alt ref"), AlleleOrder.EITHER),
    ("a table of alleles", r".ntt.*", places_of("chrom start ref alt"), AlleleOrder.STATED),
    ("a table of alleles", r".nntt.*", places_of("chrom start end ref alt"), AlleleOrder.STATED),
    ("a table of alleles", r".nn.tt.*", places_of("chrom start end id ref alt"), AlleleOrder.STATED),
    ("VCF", r".n.t[t.].*", _VCF, AlleleOrder.CERTAIN),
)  # fmt: skip


@dataclass(frozen=True)
class VariantLayout:
    name: str
    columns: dict[str, int]
    origin: int = 1
    order: AlleleOrder = AlleleOrder.STATED

    @property
    def has_alleles(self) -> bool:
        return bool(self.columns.keys() & {"ref", "alleles", "variant"})

    @property
    def is_vcf(self) -> bool:
        return self.order is AlleleOrder.CERTAIN


def variant_layout(table: Table) -> VariantLayout:
    """Tell variants from CpGs. A table that has alleles is never taken for a list of CpGs."""
    if table.header[:5] == _VCF_HEADER and table.names[1] == "POS":
        return VariantLayout("VCF", _VCF, order=AlleleOrder.CERTAIN)
    if layout := _by_header(table) or _by_rows(table):
        return layout
    if _alleles(table) or table.find(*_REF, *_ALT, *_EFFECT, *_OTHER) is not None:
        raise table.error(
            "it has alleles, but not a contig, a position and two alleles for each variant. Name "
            "those columns chrom, pos, and ref and alt (or A1 and A2, in either order)."
        )
    return _of_cpgs(table)


def _found(table: Table, names: dict[str, tuple[str, ...]]) -> dict[str, int]:
    found = {role: table.find(*aliases) for role, aliases in names.items()}
    return {role: at for role, at in found.items() if at is not None}


def _by_header(table: Table) -> VariantLayout | None:
    places, alleles = _found(table, _OF_VARIANTS), _alleles(table)
    if {"chrom", "start"} <= places.keys() and alleles:
        order = AlleleOrder.EITHER if table.find(*_REF) is None else AlleleOrder.STATED
        used = " and ".join(table.names[at] for at in alleles.values())
        origin = _origin(table, places["start"], table.find("end", "chromEnd"))
        return VariantLayout(f"a table with the alleles {used}", places | alleles, origin, order)
    named = (at for at in range(len(table.shape)) if _mostly(table, at, VARIANT_NAME))
    if table.names and (at := next(named, None)) is not None:
        return VariantLayout("variants named like chr1:100:A:G", {"variant": at, "id": at})
    return None


def _alleles(table: Table) -> dict[str, int]:
    """Find the alleles' columns by their names or, failing that, by their letters."""
    for names in ({"ref": _REF, "alt": _ALT}, {"ref": _OTHER, "alt": _EFFECT}):
        if len(found := _found(table, names)) == 2:
            return found
    for at in range(len(table.shape)):
        if _mostly(table, at, ALLELE_PAIR):
            return {"alleles": at}
        if _mostly(table, at, "(?i)[ACGT]$") and _mostly(table, at + 1, "(?i)[ACGT]$"):
            return {"ref": at, "alt": at + 1}
    return {}


def _by_rows(table: Table) -> VariantLayout | None:
    if table.find(*_OF_CPGS["start"]) is not None:
        return None
    for name, shape, places, order in _WITHOUT_HEADER:
        if re.fullmatch(shape, table.shape) and _fits(table, places, order):
            columns = {role: at for role, at in places.items() if role != "end"}
            return VariantLayout(
                name, columns, _origin(table, places["start"], places.get("end")), order
            )
    if _mostly(table, 0, VARIANT_NAME):
        return VariantLayout("variants named like chr1:100:A:G", {"variant": 0, "id": 0})
    return None


def _fits(table: Table, places: dict[str, int], order: AlleleOrder) -> bool:
    if "end" in places and not _spans(table, places["start"], places["end"]):
        return False  # which a VCF's numeric ids would not
    roles = (
        ("ref",) if order is AlleleOrder.CERTAIN else ("ref", "alt")
    )  # a VCF's ALT may be a symbol
    return all(_mostly(table, places[role], "(?i)[ACGTN,]+$") for role in roles)


def _spans(table: Table, start: int, end: int) -> list[int]:
    """List the rows' lengths, unless some are not those of alleles."""
    spans = [last - first for first, last in counts_in(table.sample, start, end)]
    return spans if all(0 <= span <= 10_000 for span in spans) else []


def _origin(table: Table, start: int, end: int | None) -> int:
    """A position counts from 1, and so does a start that equals its end; BED's count from 0."""
    spans = [] if end is None else _spans(table, start, end)
    return 0 if spans and min(spans) > 0 else 1


def _of_cpgs(table: Table) -> VariantLayout:
    places = _found(table, _OF_CPGS)
    if not {"chrom", "start"} <= places.keys():
        if not re.match(".n", table.shape):
            raise table.error("expected VCF, or a table with the columns chrom and pos.")
        places = {"chrom": 0, "start": 1} | ({"id": 3} if re.match(".nn.", table.shape) else {})
    return VariantLayout("a list of CpGs", places, origin=0)


def _mostly(table: Table, at: int, pattern: str) -> bool:
    values = table.values(at)
    return 2 * sum(re.match(pattern, value) is not None for value in values) > len(values)
