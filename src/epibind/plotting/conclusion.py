"""A result in plain words. The terminal, its report and a study's report all say the same."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Conclusion:
    headline: str
    """The finding, without a full stop."""
    lead: Sequence[str] = ()
    """The sentences that back it."""
    notes: Sequence[str] = ()
    """What the reader should take care of."""
    failure: str | None = None
    """Set if part of the work failed, which the exit status then shows."""

    def lines(self) -> list[str]:
        return [f"{self.headline}.", *self.lead, *self.notes]
