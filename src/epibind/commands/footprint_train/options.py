"""Options that the footprint commands share."""

from typing import Annotated, Literal

from epibind.commands.options import Table
from epibind.runtime.options import Help

Blacklist = Annotated[Table, Help("Leave out whatever overlaps these intervals.")]
Background = Annotated[
    Literal["site", "bias", "de-novo", "flat"] | None,
    Help("An unbound site's profile. By default site with a genome, and de-novo without."),
]
SampleName = Annotated[
    str | None, Help("What the report calls the sample; by default, the names of its files.")
]
Overdispersion = Annotated[bool, Help("Let counts vary more than a multinomial, unlike the paper.")]
