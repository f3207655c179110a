"""The choices that a user can make about discovery."""

from dataclasses import dataclass

from epibind.motifs.models import MAX_ORDER, MODEL_KINDS
from epibind.runtime.errors import require_choice, require_range

NEGATIVE_KINDS = ("gc", "uniform", "shuffled")
NARROWEST = 4
WIDEST = 50


@dataclass(frozen=True)
class Settings:
    model: str = "lslim"
    order: int = 1
    distance: int = 5
    width: int | None = None
    """None adapts the width to each motif."""
    max_motifs: int = 3
    negatives: str | None = None
    """None takes GC-matched windows if there is a genome, and shuffles if not."""
    p_value: float = 1e-3
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODEL_KINDS)
        require_choice("negatives", self.negatives or "gc", NEGATIVE_KINDS)
        require_range("order", self.order, 0, MAX_ORDER)
        require_range("distance", self.distance, 1, WIDEST)
        require_range("width", self.width, NARROWEST, WIDEST)
        require_range("max-motifs", self.max_motifs, 1, 100)
        require_range("p-value", self.p_value, 0, 1)
        require_range("seed", self.seed, 0)
