"""Aligned reads of any supported kind, told apart by their content."""

import re

from epibind.formats.bigwig import is_bigwig
from epibind.formats.reads.alignments import AlignmentFile
from epibind.formats.reads.sam import SAM_START
from epibind.formats.reads.tabular import ReadTable
from epibind.formats.reads.tracks import is_bedgraph
from epibind.formats.text import FilePath, read_start, say_layout
from epibind.genome.reads import ReadSource
from epibind.runtime.errors import InputError


def is_alignment(path: FilePath) -> bool:
    return re.match(rb"BAM\x01|CRAM[\x01-\x04]|" + SAM_START, read_start(path, 4096)) is not None


def is_track(path: FilePath) -> bool:
    return is_bigwig(path) or (not is_alignment(path) and is_bedgraph(ReadTable.open(path)))


def open_reads(path: FilePath, min_mapq: int, keep_flagged: bool) -> ReadSource:
    """Open reads. `keep_flagged` keeps the reads that are flagged as duplicates."""
    if is_alignment(path):
        return AlignmentFile.open(path, min_mapq, keep_flagged)
    if is_bigwig(path) or is_bedgraph(table := ReadTable.open(path)):
        raise InputError("this is a track of values. Give the aligned reads themselves.", path)
    say_layout(path, table.layout.value)
    return table
