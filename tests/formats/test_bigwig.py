"""Our bigWig code against files that other libraries wrote, and against brute force."""

import struct
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from epibind import InputError
from epibind.formats.bigwig import BigWig, BigWigSignal, bigbed_batches, write_bigwig
from epibind.formats.intervals import read_intervals

ELSEWHERE = Path(__file__).parent / "written_elsewhere"


def random_track(rng, contigs, steps):
    """Return the steps, the contigs' lengths, and each contig's value at every base."""
    track, dense = [], {}
    for number in rng.permutation(contigs):
        edges = np.cumsum(rng.integers(1, 6, steps + 1))
        kept = rng.random(steps) < 0.8
        values = rng.normal(size=steps).astype(np.float32)
        dense[f"c{number}"] = np.full(edges[-1] + 7, np.nan)
        dense[f"c{number}"][edges[0] : edges[-1]] = np.where(kept, values, np.nan).repeat(
            np.diff(edges)
        )
        track.append((f"c{number}", edges[:-1][kept], edges[1:][kept], values[kept]))
    return track, {name: len(values) for name, values in dense.items()}, dense


@pytest.mark.parametrize(("contigs", "steps"), [(2, 400_000), (700, 30)])
def test_what_we_write_reads_back_at_every_zoom(contigs, steps, tmp_path):
    track, lengths, dense = random_track(np.random.default_rng(0), contigs, steps)
    write_bigwig(track, lengths, path := tmp_path / "a.bigwig")
    file = BigWig.open(path)
    assert file.lengths == lengths
    for chrom, expected in dense.items():
        np.testing.assert_array_equal(file.values(chrom, 0, len(expected)), expected)

    # The summaries, unpacked as Kent et al. (2010) lay them out.
    data, values = path.read_bytes(), np.concatenate(list(dense.values()))
    (zooms,), (totals_at,) = struct.unpack_from("<H", data, 6), struct.unpack_from("<Q", data, 44)
    totals = np.isfinite(values).sum(), np.nanmin(values), np.nanmax(values), np.nansum(values)
    assert struct.unpack_from("<Qddd", data, totals_at) == pytest.approx(totals, abs=0.01)
    assert zooms
    for level in range(zooms):
        start, end = struct.unpack_from("<QQ", data, 72 + 24 * level)
        packed, unpacked = data[start + 4 : end], b""
        while packed:
            unpacked += (stream := zlib.decompressobj()).decompress(packed)
            packed = stream.unused_data
        rows = np.frombuffer(unpacked, "<u4, <u4, <u4, <u4, <f4, <f4, <f4, <f4")
        summed = rows["f3"].sum(), rows["f4"].min(), rows["f5"].max(), rows["f6"].sum(dtype=float)
        assert summed == pytest.approx(totals, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_any_windows_equal_brute_force(seed, tmp_path):
    rng = np.random.default_rng(seed)
    track, lengths, dense = random_track(rng, 3, 3000)
    write_bigwig(track, lengths, path := tmp_path / "a.bigwig")
    starts = rng.integers(-50, 9500, 60)
    chroms = rng.choice(["c0", "c1", "c2", "absent"], 60)
    windows = pl.DataFrame(
        {"chrom": chroms, "start": starts, "end": starts + rng.integers(0, 4000, 60)}
    )
    padded = {name: np.pad(np.nan_to_num(dense.get(name, [])), (50, 20_000)) for name in chroms}
    expected = [[*padded[chrom][50 + start : 50 + end], 0] for chrom, start, end in windows.rows()]
    signal = BigWigSignal(path, {name: name for name in lengths})
    np.testing.assert_array_equal(signal.along(windows), np.concatenate(expected))
    np.testing.assert_array_equal(BigWig.open(path).values("c1", 0, lengths["c1"]), dense["c1"])


def test_all_three_kinds_of_section_from_pybigwig():
    file = BigWig.open(ELSEWHERE / "three_kinds.bigwig")
    assert [row for chrom in file.lengths for batch in file.intervals(chrom) for row in batch.rows()] == [
        ("a", 0, 4, 0.5), ("a", 5, 8, 1), ("a", 20, 23, 2), ("a", 100, 102, 3), ("a", 110, 112, 4), ("b", 7, 9, -1),
    ]  # fmt: skip


def test_bigbed_from_pybigtools():
    expected = [(f"c{n // 1100}", n, n + 9, f"peak {n}", f"{n % 7}") for n in range(2400)]
    assert pl.concat(bigbed_batches(ELSEWHERE / "peaks.bb")).rows() == expected
    peaks = read_intervals(ELSEWHERE / "narrow.bb")
    assert peaks["start", "end", "summit"].rows() == [(100, 400, 220), (900, 1300, 930)]


def test_a_cut_file_is_refused(tmp_path, write):
    track, lengths, _ = random_track(np.random.default_rng(0), 2, 3000)
    write_bigwig(track, lengths, tmp_path / "a.bigwig")
    whole = (tmp_path / "a.bigwig").read_bytes()
    for size in np.linspace(5, len(whole) - 6, 25).astype(int):
        with pytest.raises(InputError, match="truncated or damaged"):
            BigWig.open(write(f"{size}.bigwig", whole[:size]))
