"""What `contributions` says and writes."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from epibind.analysis.learning.contributions import Contributions
from epibind.commands.shared.outputs import Content, Presentation
from epibind.formats.bigwig import Steps, write_bigwig
from epibind.plotting.conclusion import Conclusion


def _conclusion(result: Contributions) -> Conclusion:
    count, likely = len(result.scores), int((result.scores["score"] > 0).sum())
    looks = "looks" if likely == 1 else "look"
    lead = [
        f"The model gives {'it' if count == 1 else 'each'} the score of its best "
        f"{result.model.window} bp; above zero, that is more like a bound than an unbound sequence."
    ]
    sites = result.matches.sort("contribution", descending=True, maintain_order=True)
    if len(sites) and (site := sites.row(0, named=True))["contribution"] > 0:
        lead.append(
            f"The match that contributes most is of {site['motif']}, at {site['chrom']}:"
            f"{site['start'] + 1:,}-{site['end']:,}."
        )
    notes = [
        f"{number:,} regions are left out: {why}." for why, number in result.regions.skipped.items()
    ]
    regions = f"{likely:,} of {count:,} region{'s' * (count != 1)}"
    return Conclusion(f"{result.model.name}: {regions} {looks} bound", lead, notes)


def _track(result: Contributions) -> Content:
    """FASTA records have no places on a genome, and so get no track."""
    if (genome := result.regions.genome) is None:
        return None
    return partial(write_bigwig, _steps(result), genome.lengths)


def _steps(result: Contributions) -> Iterator[Steps]:
    """Where regions overlap, a base has the largest of its contributions, by size."""
    contribution = pl.col("contribution")
    bases = result.bases.filter(pl.col("base") != "N")
    bases = bases.sort("chrom", "start", -contribution.abs(), maintain_order=True)
    bases = bases.unique(["chrom", "start"], keep="first", maintain_order=True)
    for (chrom,), part in bases.group_by("chrom", maintain_order=True):
        starts = part["start"].to_numpy()
        yield str(chrom), starts, starts + 1, part["contribution"].to_numpy()


OUTPUT = Presentation(
    Contributions,
    conclusion=_conclusion,
    report="report:contributions_report",
    files={
        "contributions.tsv": lambda result: result.bases,
        "scores.tsv": lambda result: result.scores,
        "matches.tsv": lambda result: result.matches,
        "contributions.bigwig": _track,
    },
)
