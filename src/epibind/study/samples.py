"""What a study is made of."""

import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from epibind.formats.sheet import SheetRow

UNNAMED_FACTOR = "factor"
ONLY_CONDITION = "sample"


class Assay(Enum):
    """Each value is a pattern for its names. The first assay that fits a name counts."""

    CONTROL = r"input|control|\bctrl|igg|mock|\bwce\b|no ?antibody"
    ARRAY = r"array|450 ?k|850 ?k|epic|bead ?chip|infinium"
    OTHER = r"histone|mint|medip|mbd|\brna|rna ?seq"
    CHIP = r"chip|^cut|cut ?(and|n)? ?(run|tag)|chec|nexus|\bexo\b"
    ATAC = r"atac"
    DNASE = r"dnase|\bdhs\b"
    METHYLATION = r"meth|bisul|(wg|rr|ox|\b)bs|\bem ?seq|\btaps\b|pbat|5mc|nanopore|\bont\b|pacbio"

    @classmethod
    def named(cls, name: str) -> Assay:
        words = re.sub(r"[\W_]+", " ", name.lower())
        return next((assay for assay in cls if re.search(assay.value, words)), cls.OTHER)

    @property
    def is_accessibility(self) -> bool:
        return self in (Assay.ATAC, Assay.DNASE)


@dataclass(frozen=True, eq=False)
class Sample:
    """A row, with its condition and factor spelled as where the sheet first names them."""

    row: SheetRow
    assay: Assay | None
    """None where the sheet does not say; its reads are then what the command asks for."""
    name: str | None
    condition: str | None
    factor: str | None
    replicate: str | None

    @property
    def cell_name(self) -> str:
        return self.condition or ONLY_CONDITION

    def has(self, column: str) -> bool:
        return column in self.row.fields

    def is_of(self, factor: str | None) -> bool:
        return factor is None or (self.factor or UNNAMED_FACTOR).lower() == factor.lower()


@dataclass(eq=False)
class ReadSet:
    """One replicate: the reads of all its rows, and what goes with them."""

    name: str
    condition: str
    fields: dict[str, str] = field(default_factory=dict)
    """Those of its first row, for a design."""
    reads: list[Path] = field(default_factory=list)
    controls: list[Path] = field(default_factory=list)
    spike_ins: list[Path] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    @property
    def is_exo(self) -> bool:
        return re.search(r"(?i)exo|nexus", self.fields.get("assay", "")) is not None


@dataclass(frozen=True, eq=False)
class PeakSet:
    """One experiment's peaks, with the methylation of its cell type."""

    sample: Sample
    peaks: Path
    methylation: tuple[Path, ...]
    array: tuple[Path, ...]

    @property
    def factor(self) -> str:
        return self.sample.factor or UNNAMED_FACTOR

    @property
    def condition(self) -> str:
        return self.sample.condition or ""


@dataclass(frozen=True, eq=False)
class CellData:
    """All that a sheet has on one factor in one cell type."""

    name: str
    peaks: list[Path]
    relaxed_peaks: list[Path]
    accessibility: list[Path]
    methylation: list[Path]
