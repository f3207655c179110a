"""CRAM's alignments, without their bases, so that no reference genome is needed."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
lazy import pysam

from epibind.runtime.atomic import discard, temporary
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

_PLACES_ONLY = ["required_fields=0x1FE", "decode_md=0"]


def header_lengths(path: str) -> dict[str, int]:
    """Read the contigs of a BAM or CRAM file."""
    with _opened(path) as file:
        return dict(zip(file.references, file.lengths, strict=True))


def cram_records(path: str, lengths: Mapping[str, int]) -> Iterator[Array]:
    """Yield rows of contig, start, end, flag, mapping quality and template length."""
    with _blank_reference(lengths) as reference, _opened(path, str(reference)) as file:
        rows = (
            (
                read.reference_id,
                read.reference_start,
                read.reference_end or 0,
                read.flag,
                read.mapping_quality,
                read.template_length,
            )
            for read in file.fetch(until_eof=True)
        )
        while batch := list(islice(rows, 100_000)):
            yield np.array(batch, np.int64)


def damaged(path: str) -> InputError:
    return InputError(
        "the alignments are truncated or damaged, or have no header. Copy or make the file again.",
        path,
    )


@contextmanager
def _blank_reference(lengths: Mapping[str, int]) -> Iterator[Path]:
    """Make an indexed FASTA in which every contig is the same run of empty bytes.

    htslib loads the reference for a slice that spans several contigs, even though it decodes no
    base, and looks for a contig that it lacks at the header's address or on the network. This one
    has them all, and takes no room on disk.
    """
    folder = Path(tempfile.mkdtemp(prefix="epibind-cram-"))
    temporary.add(folder)
    try:
        reference = folder / "blank.fa"
        with reference.open("wb") as file:
            file.truncate(max(lengths.values(), default=0) + 1)
        index = (f"{name}\t{size}\t0\t{size}\t{size + 1}\n" for name, size in lengths.items())
        (folder / "blank.fa.fai").write_text("".join(index), encoding="utf-8")
        yield reference
    finally:
        discard(folder)


@contextmanager
def _opened(path: str, reference: str | None = None) -> Iterator[Any]:

    verbosity = pysam.set_verbosity(0)
    try:
        # As an absolute path, which htslib cannot take for an address.
        with pysam.AlignmentFile(
            str(Path(path).absolute()), format_options=_PLACES_ONLY, reference_filename=reference
        ) as file:
            yield file
    except OSError, ValueError:
        raise damaged(path) from None
    finally:
        pysam.set_verbosity(verbosity)
