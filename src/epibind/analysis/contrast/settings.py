"""The choices that a user can make about a contrast."""

from dataclasses import dataclass

from epibind.analysis.discovery.settings import Settings
from epibind.runtime.errors import require_choice, require_range

NARROWEST, WIDEST = 6, 16
TYPICAL_BITS = 1.35
"""Per column, the mean of the vertebrate motifs in TRANSFAC, according to the paper."""

_FLOORED_COLUMNS = (8, 12)


@dataclass(frozen=True)
class ContrastSettings(Settings):
    model: str = "pwm"
    p_value: float = 0.01
    widths: tuple[int, ...] = (8, 10, 12)
    bits: float | None = None
    sites: str = "any"
    exhaustive: bool = False
    match: str | None = None
    keep_duplicates: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for width in self.widths:
            require_range("width", width, NARROWEST, WIDEST)
        require_range("bits", self.bits, 0.5, 2)
        require_choice("sites", self.sites, ("any", "one"))
        require_choice("match", self.match or "gc", ("gc", "gc-cpg"))

    def floor(self, width: int) -> float:
        """The bits of a whole matrix. By default a wide one may have uninformative columns."""
        if self.bits is not None:
            return self.bits * width
        return TYPICAL_BITS * min(max(width, _FLOORED_COLUMNS[0]), _FLOORED_COLUMNS[1])
