"""Motif files of any supported kind, told apart by their content."""

import re

from epibind.formats.motifs.jaspar import jaspar_motifs
from epibind.formats.text import FilePath, read_lines, say_layout
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError
lazy from epibind.formats.motifs.fasta_like import parse_fasta_like
lazy from epibind.formats.motifs.meme import parse_meme
lazy from epibind.formats.motifs.meme_xml import parse_meme_xml
lazy from epibind.formats.motifs.stored import read_stored
lazy from epibind.formats.motifs.tagged import parse_tagged

JASPAR_PREFIX = "jaspar:"


def read_motifs(source: FilePath) -> list[Motif]:
    """From a file, or from `jaspar:` followed by names, ids or taxonomic groups."""
    if isinstance(source, str) and source.lower().startswith(JASPAR_PREFIX):
        keys = source[len(JASPAR_PREFIX) :].split(",")
        return [motif for key in keys for motif in jaspar_motifs(key.strip())]
    layout, motifs = _read_file(source)
    if not motifs:
        raise InputError(
            "it holds no motif matrix. Give a motifs.json with motifs in it, or a JASPAR, MEME, "
            "TRANSFAC, HOMER, HOCOMOCO or CIS-BP file.",
            source,
        )
    say_layout(source, layout)
    return motifs


def _read_file(path: FilePath) -> tuple[str, list[Motif]]:
    lines = read_lines(path)
    text = "\n".join(lines).lstrip()
    if text.startswith("{"):
        return "epibind's motifs", read_stored(path)
    if re.match(r"<(\?xml|MEME|STREME|dreme)\b", text):
        return "MEME's XML", parse_meme_xml(text, path)
    if re.search(r"(?mi)^\s*(MEME version|letter-probability matrix)", text):
        return "MEME's text", parse_meme(lines, path)
    if re.search(r"(?mi)^\s*(P[0O]|Pos)\b|^(XX|//)\s*$", text):
        return "TRANSFAC or CIS-BP matrices", parse_tagged(lines, path)
    return "JASPAR, HOMER or HOCOMOCO matrices", parse_fasta_like(lines, path)
