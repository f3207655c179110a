"""Reading text files, gzipped or not, in chunks of whole lines."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, cast

from isal import igzip, isal_zlib

from epibind.runtime.errors import InputError

FilePath = str | PathLike[str]

CHUNK_BYTES = 1 << 23
UNALIGNED = "FASTQ, whose reads are not aligned yet. Align them, and give the BAM file."
_INDEX = "an index. Give the file that it belongs to."
_OTHER_KINDS = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or zip archive. Save it as CSV, or unpack it.",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed, but not by gzip. Decompress it.",
    rb"BAM\x01|CRAM[\x01-\x04]": "a file of aligned reads, which does not belong here.",
    rb"(BAI|TBI|CSI)\x01": _INDEX,
    rb"\x26\xfc\x8f\x88": "a bigWig track, which does not belong here.",
    rb"\xeb\xf2\x89\x87": "bigBed. Give the same data as BED (bigBedToBed makes it).",
    rb"\x43\x27\x41\x1a": "a 2bit genome, which does not belong here.",
    rb"@\S.*\n[A-Za-z.]+\r?\n\+": UNALIGNED,
    rb"[^\0]{0,1023}\0": "not plain text. Save it as UTF-8 text.",
}
_BOM = b"\xef\xbb\xbf"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def existing_file(path: FilePath) -> Path:
    file = Path(path)
    if not file.is_file():
        problem = "this is not a regular file" if file.exists() else "no such file"
        raise InputError(f"{problem}. Give the path of a file on disk.", path)
    return file


def is_gzip(path: FilePath) -> bool:
    """Also refuses bgzip cut off between two blocks, which would decompress without complaint."""
    with existing_file(path).open("rb") as file:
        start = file.read(16)
        if start[:4] == _BGZF_END[:4] and start[12:14] == b"BC":
            file.seek(max(file.seek(0, io.SEEK_END) - len(_BGZF_END), 0))
            if file.read() != _BGZF_END:
                raise _truncated(path)
    return start[:2] == b"\x1f\x8b"


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    try:
        with igzip.IGzipFile(path) if is_gzip(path) else Path(path).open("rb") as file:
            yield cast(IO[bytes], file)
    except (EOFError, igzip.BadGzipFile, isal_zlib.error):
        raise _truncated(path) from None


def read_start(path: FilePath, size: int = 1 << 16) -> bytes:
    with open_bytes(path) as file:
        return file.read(size).removeprefix(_BOM)


def is_parquet(path: FilePath) -> bool:
    return read_start(path, 4) == b"PAR1"


def line_chunks(path: FilePath, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """Each chunk ends with a newline, and holds no carriage return."""
    with open_bytes(path) as file:
        chunk = file.read(size).removeprefix(_BOM)
        if Path(path).suffix == ".crai":  # which is a table of numbers, like many inputs
            raise InputError(f"this is {_INDEX}", path)
        for start, kind in _OTHER_KINDS.items():
            if re.match(start, chunk):
                raise InputError(f"this is {kind}", path)
        while chunk:
            chunk += file.readline()
            if b"\r" in chunk:
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield chunk if chunk.endswith(b"\n") else chunk + b"\n"
            chunk = file.read(size)


def read_lines(path: FilePath) -> list[str]:
    return decode_lines(b"".join(line_chunks(path)))


def decode_lines(chunk: bytes) -> list[str]:
    return chunk.decode(errors="replace").split("\n")[:-1]


def _truncated(path: FilePath) -> InputError:
    return InputError("the compressed file is truncated or damaged. Download it again.", path)
