"""Motif sites, out of a table that may hold several motifs'."""

import polars as pl

from epibind.analysis.footprints.training import LEAST_SITES
from epibind.commands.shared.cuts import TableInput
from epibind.commands.shared.inputs import load_intervals, path_of
from epibind.motifs.models import MAX_WIDTH
from epibind.motifs.motif import is_called
from epibind.runtime.errors import InputError


def load_sites(sites: TableInput, motif: str | None) -> tuple[pl.DataFrame, int]:
    """Load one motif's sites, and give their width."""
    table, path = load_intervals(sites), path_of(sites)
    if motif is not None:
        labels = [label for label in table["name"].unique() if is_called(label, motif)]
        table = table.filter(pl.col("name").is_in(labels))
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
            "belongs to one: choose it with --motif, or train them all with `footprint batch`.",
            path,
        )
    return table, site_width(table, path)


def site_width(sites: pl.DataFrame, path: str | None) -> int:
    """Give the commonest width, and refuse one that no motif has."""
    width: int = max((sites["end"] - sites["start"]).mode().sort()[0], 1)
    if width > MAX_WIDTH:
        raise InputError(
            f"these intervals are {width} bp wide. Give motif sites, as `epibind scan` finds them.",
            path,
        )
    return width
