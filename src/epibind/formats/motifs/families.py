"""JASPAR's classes and families, for its own matrices and for other libraries' by factor name."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from epibind.formats.motifs.jaspar import FOLDER
from epibind.genome.contigs import canonical
from epibind.motifs.comparison import Library
from epibind.motifs.families import Lineage, factor_key, factor_name
from epibind.motifs.motif import Motif

_TABLE = FOLDER / "families.tsv"
_GROUP_BY_CONTIG = {
    **dict.fromkeys(["2l", "2r", "3l", "3r"], "insects"),
    **dict.fromkeys(["pt", "pltd", "chloroplast"], "plants"),
}
_GROUP_BY_LENGTH = {
    1_531_933: "fungi",  # S. cerevisiae IV
    5_579_133: "fungi",  # S. pombe I
    15_072_434: "nematodes",  # C. elegans I, in ce11
    15_072_423: "nematodes",  # in ce10
    23_513_712: "insects",  # D. melanogaster 2L, in dm6
    30_427_671: "plants",  # A. thaliana 1
    43_270_923: "plants",  # O. sativa 1
}
_LONGEST_CONTIGS = 20
"""Among thousands of scaffolds, one may have a telling length by chance."""


class _Entry(NamedTuple):
    group: str
    lineage: Lineage


def classified(motifs: Sequence[Motif], source: str = "") -> Library:
    """Make a library that knows its motifs' families, wherever JASPAR has the matrix or factor."""
    by_id, by_name = _entries()
    entries = (
        by_id.get(motif.id.partition(".")[0]) or by_name.get(factor_key(factor_name(motif)))
        for motif in motifs
    )
    return Library(motifs, [entry.lineage if entry else Lineage() for entry in entries], source)


def jaspar_group_of(factor: str) -> str | None:
    """Name the first taxonomic group, from vertebrates on, that has a matrix for the factor."""
    entry = _entries()[1].get(factor_key(factor))
    return entry.group if entry else None


def jaspar_group_for(lengths: Mapping[str, int]) -> str | None:
    """Recognise a genome that is not a vertebrate's by its contigs' names or lengths."""
    longest = sorted(lengths.values())[-_LONGEST_CONTIGS:]
    by_length = map(_GROUP_BY_LENGTH.get, longest)
    by_name = (_GROUP_BY_CONTIG.get(canonical(name)) for name in lengths)
    return next(filter(None, chain(by_length, by_name)), None)


@cache
def _entries() -> tuple[dict[str, _Entry], dict[str, _Entry]]:
    by_id: dict[str, _Entry] = {}
    by_name: dict[str, _Entry] = {}
    for line in _TABLE.read_text("utf-8").splitlines()[1:]:
        id, name, group, structural_class, family = line.split("\t")
        entry = by_id[id.partition(".")[0]] = _Entry(group, Lineage(structural_class, family))
        by_name.setdefault(factor_key(name), entry)
    return by_id, by_name
