"""The one way from bytes to lines: gzipped or not, in any common encoding, or in a workbook."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import IO, cast

from isal import igzip, isal_zlib
lazy import fastexcel
lazy import polars as pl
lazy from bs4.dammit import UnicodeDammit

from epibind.runtime.errors import InputError
from epibind.runtime.forks import require_threads_alive
from epibind.runtime.progress import announce, remark

FilePath = str | PathLike[str]

CHUNK_BYTES = 1 << 23
UNALIGNED = "FASTQ, whose reads are not aligned yet. Align them, and give the BAM file."
FASTQ_START = rb"@\S.*\n[A-Za-z.]*\r?\n\+"
_INDEX = "an index. Give the file that it belongs to."
_OTHER_KINDS = {
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed, but not by gzip. Decompress it.",
    rb"BAM\x01|CRAM[\x01-\x04]": "a file of aligned reads, which does not belong here.",
    rb"BCF\x02": "a file of variants, which does not belong here.",
    rb"(BAI|TBI|CSI)\x01": _INDEX,
    rb"\x26\xfc\x8f\x88": "a bigWig track, which does not belong here.",
    rb"\xeb\xf2\x89\x87": "a bigBed file, which does not belong here.",
    rb"\x43\x27\x41\x1a": "a 2bit genome, which does not belong here.",
    rb"PAR1[\0-\x1f]": "a Parquet table, which does not belong here.",
    rb"[^\0]{0,1023}\0": "not plain text. Save it as UTF-8 text.",
}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UTF16_STARTS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def existing_file(path: FilePath) -> Path:
    require_threads_alive()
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
    except EOFError, igzip.BadGzipFile, isal_zlib.error:
        raise _truncated(path) from None


def read_start(path: FilePath, size: int = 1 << 16) -> bytes:
    """Read the first bytes, to tell a file's kind by. A workbook and UTF-16 come as UTF-8."""
    with _open_content(path) as file:
        return file.read(size).removeprefix(codecs.BOM_UTF8)


def is_parquet(path: FilePath) -> bool:
    return read_start(path, 4) == b"PAR1"


def line_chunks(
    path: FilePath, size: int = CHUNK_BYTES, *, fastq: bool = False, wrap: bool = False
) -> Iterator[bytes]:
    """Yield UTF-8 in chunks that end with a newline, and hold no carriage return.

    With `wrap`, a line of megabytes is broken, so that a chromosome on one line takes no memory.
    """
    with _open_content(path) as file:
        chunk = file.read(size).removeprefix(codecs.BOM_UTF8)
        if Path(path).suffix == ".crai":  # which is a table of numbers, like many inputs
            raise InputError(f"this is {_INDEX}", path)
        for start, kind in (_OTHER_KINDS | ({} if fastq else {FASTQ_START: UNALIGNED})).items():
            if re.match(start, chunk):
                raise InputError(f"this is {kind}", path)
        while chunk:
            chunk += file.readline(CHUNK_BYTES if wrap and b"\r" not in chunk else -1)
            if not chunk.isascii():
                chunk = _as_utf8(chunk)
            if b"\r" in chunk:
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield chunk if chunk.endswith(b"\n") else chunk + b"\n"
            announce_share_read(file, path)
            chunk = file.read(size)


def announce_share_read(file: IO[bytes], path: FilePath) -> None:
    """Show the progress through a large file by its bytes on disk, which may be compressed."""
    if (size := Path(path).stat().st_size) > 4 * CHUNK_BYTES and not isinstance(file, io.BytesIO):
        announce(f"Reading {Path(path).name}", os.lseek(file.fileno(), 0, os.SEEK_CUR) / size)


def read_lines(path: FilePath) -> list[str]:
    return decode_lines(b"".join(line_chunks(path)))


def decode_lines(chunk: bytes) -> list[str]:
    return chunk.decode(errors="replace").split("\n")[:-1]


def say_layout(path: FilePath, layout: str) -> None:
    remark(f"{path}: read as {layout}.")


@contextmanager
def _open_content(path: FilePath) -> Iterator[IO[bytes]]:
    with open_bytes(path) as file:
        start = file.read(4)
        file.seek(0)
        if start in _WORKBOOK_STARTS:
            yield io.BytesIO(_first_worksheet(file.read(), str(path)))
        elif start.startswith(_UTF16_STARTS):
            yield io.BytesIO(_as_utf8(file.read()))
        else:
            yield file


def _as_utf8(text: bytes) -> bytes:

    decoded = UnicodeDammit(text, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return (decoded or "").encode()


@lru_cache(2)  # a file is opened several times to tell its kind
def _first_worksheet(workbook: bytes, path: str) -> bytes:
    """Write the cells as tab-separated text, with a line for each row."""

    try:
        sheet = fastexcel.read_excel(workbook).load_sheet(
            0, header_row=None, skip_rows=0, dtypes="string"
        )
    except fastexcel.FastExcelError:
        raise InputError(
            "this is a zip archive or a damaged workbook. Unpack it, or save it again.", path
        ) from None
    cells = sheet.to_polars().select(pl.all().str.replace_all(r"[\t\r\n]+", " "))
    return cells.write_csv(include_header=False, separator="\t", quote_style="never").encode()


def _truncated(path: FilePath) -> InputError:
    return InputError("the compressed file is truncated or damaged. Download it again.", path)
