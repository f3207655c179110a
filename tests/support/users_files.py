"""Writers of the binary formats that users bring, independent of the readers."""

import re
import struct

import numpy as np
import pysam

from epibind.formats.bigwig import write_bigwig


def twobit(records, order="<", version=0):
    """As UCSC describes the format."""

    def numbers(*values):
        return struct.pack(f"{order}{len(values)}I", *values)

    def runs(pattern, text):
        spans = [match.span() for match in re.finditer(pattern, text)]
        return numbers(len(spans), *(a for a, _ in spans), *(b - a for a, b in spans))

    index, bodies, wide = b"", b"", "IQ"[version]
    first = 16 + sum(1 + len(name) + 4 * (1 + version) for name, _ in records)
    for name, text in records:
        index += bytes([len(name)]) + name.encode() + struct.pack(order + wide, first + len(bodies))
        digits = text.upper().translate(str.maketrans("TCAGN", "01230")) + "000"
        packed = bytes(int(digits[at : at + 4], 4) for at in range(0, len(text), 4))
        bodies += numbers(len(text)) + runs("[Nn]+", text) + runs("[a-z]+", text) + numbers(0)
        bodies += packed
    return numbers(0x1A412743, version, len(records), 0) + index + bodies


def write_track(path, length, rows, chrom="chr1"):
    """From rows of start, end and value."""
    write_bigwig([(chrom, *map(np.array, zip(*rows, strict=True)))], {chrom: length}, path)
    return path


def bgzipped(path):
    pysam.tabix_compress(str(path), f"{path}.bgz", force=True)
    return path.with_name(f"{path.name}.bgz")
