"""Aligned reads of any supported kind, told apart by their content."""

import re

from epibind.formats.reads.alignments import AlignmentFile
from epibind.formats.reads.tabular import ReadTable
from epibind.formats.text import FilePath, read_start
from epibind.genome.reads import ReadSource


def is_alignment(path: FilePath) -> bool:
    return re.match(rb"BAM\x01|CRAM|@(HD|SQ)\t", read_start(path, 4)) is not None


def open_reads(path: FilePath, min_mapq: int, keep_flagged: bool) -> ReadSource:
    """`keep_flagged` keeps the reads that are flagged as duplicates."""
    if is_alignment(path):
        return AlignmentFile.open(path, min_mapq, keep_flagged)
    return ReadTable.open(path)
