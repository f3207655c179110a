"""The choices that a user can make about learning a sequence model."""

from dataclasses import dataclass
from typing import Annotated

from epibind.runtime.errors import OptionError
from epibind.runtime.options import Range

LONGEST_MODEL_WINDOW = 1000


@dataclass(frozen=True)
class LearningSettings:
    """How a sequence model is learned.

    Args:
        length: The bases that one score sees. By default, 200 about a summit.
        left_flank: The constant letters before each read of a selection experiment.
        right_flank: The constant letters after each read.
        seed: The same seed gives the same result.
    """

    length: Annotated[int, Range(16, LONGEST_MODEL_WINDOW)] | None = None
    left_flank: str = ""
    right_flank: str = ""
    seed: Annotated[int, Range(0)] = 0

    def __post_init__(self) -> None:
        if others := set((self.left_flank + self.right_flank).upper()) - set("ACGT"):
            raise OptionError(f"A flank takes the letters ACGT, not {min(others)!r}.")
