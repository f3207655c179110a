"""Motif files of any supported kind, told apart by their content."""

import re
from functools import cache
from pathlib import Path

from epibind.formats.motifs.fasta_like import parse_fasta_like
from epibind.formats.motifs.meme import parse_meme
from epibind.formats.motifs.meme_xml import parse_meme_xml
from epibind.formats.motifs.stored import read_stored
from epibind.formats.motifs.tagged import parse_tagged
from epibind.formats.text import FilePath, read_lines, say_layout
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError

JASPAR_PREFIX = "jaspar:"
_JASPAR = Path(__file__).parent / "jaspar2024"


def read_motifs(source: FilePath) -> list[Motif]:
    """From a file, or from `jaspar:` followed by names, ids or taxonomic groups."""
    if isinstance(source, str) and source.lower().startswith(JASPAR_PREFIX):
        keys = source[len(JASPAR_PREFIX) :].split(",")
        return [motif for key in keys for motif in _from_jaspar(key.strip())]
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


def _from_jaspar(key: str) -> list[Motif]:
    """A name is looked up in vertebrates first, since groups reuse names."""
    groups = sorted(file.name.partition(".")[0] for file in _JASPAR.glob("*.gz"))
    if key.lower() in groups:
        return _jaspar_group(key.lower())
    for group in ["vertebrates", *groups]:
        if found := [motif for motif in _jaspar_group(group) if motif.answers_to(key)]:
            return found
    raise InputError(
        f"JASPAR 2024 CORE has no current matrix {key!r}. Give a name (CTCF), an id (MA0139 or "
        f"MA0139.2) or a group ({', '.join(groups)})."
    )


@cache
def _jaspar_group(group: str) -> list[Motif]:
    return _read_file(_JASPAR / f"{group}.jaspar.gz")[1]
