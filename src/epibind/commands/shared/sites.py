"""One motif's sites, out of a table that may hold several motifs'."""

import polars as pl

from epibind.analysis.footprints.training import LEAST_SITES
from epibind.commands.shared.cuts import TableInput
from epibind.commands.shared.inputs import load_intervals, path_of
from epibind.motifs.models import MAX_WIDTH
from epibind.motifs.motif import is_called
from epibind.runtime.errors import InputError


def load_sites(sites: TableInput, motif: str | None) -> tuple[pl.DataFrame, int]:
    """One motif's sites, and their width."""
    table, path = load_intervals(sites), path_of(sites)
    if motif is not None:
        own = [label for label in table["name"].unique() if is_called(label, motif)]
        table = table.filter(pl.col("name").is_in(own))
    if not len(table):
        raise InputError(
            "there is no site" + (f" named {motif!r}. Check --motif." if motif else "."), path
        )
    widths, names = table["end"] - table["start"], table["name"].unique(maintain_order=True)
    # A motif's id holds a digit and recurs, unlike a site's own name or its letters.
    ids = names.str.contains(r"\d") & (table["name"].unique_counts() >= LEAST_SITES)
    if ids.sum() > 1 or (widths.n_unique() > 1 and len(names) > 1):
        raise InputError(
            f"these are the sites of several motifs ({', '.join(names.head(5))}). A footprint "
            "belongs to one: choose it with --motif.",
            path,
        )
    if (width := max(widths.mode().min(), 1)) > MAX_WIDTH:  # type: ignore[type-var,operator]
        raise InputError(
            f"these intervals are {width!r} bp wide. Give motif sites, as `epibind scan` finds "
            "them.",
            path,
        )
    return table, int(width)  # type: ignore[arg-type]
