"""Our bigWig code against another implementation, and against brute force."""

import numpy as np
import polars as pl
import pytest

from epibind import InputError
from epibind.formats.bigwig import BigWig, BigWigSignal, bigbed_batches, write_bigwig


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
def test_another_library_reads_what_we_write(contigs, steps, tmp_path):
    pybigtools = pytest.importorskip("pybigtools")
    track, lengths, dense = random_track(np.random.default_rng(0), contigs, steps)
    write_bigwig(track, lengths, tmp_path / "a.bigwig")
    with pybigtools.open(str(tmp_path / "a.bigwig")) as file:
        assert file.chroms() == lengths
        summary = file.info()["summary"]
        assert summary["basesCovered"] == sum(np.isfinite(each).sum() for each in dense.values())
        for chrom, expected in dense.items():
            np.testing.assert_array_equal(file.values(chrom, fillna=None), expected)
            for zoom in file.zooms()[:3]:
                records = [summary for _, _, summary in file.zoom_records(zoom, chrom)]
                assert sum(each["sum"] for each in records) == pytest.approx(
                    np.nansum(expected), abs=0.1
                )
                assert max(each["max_val"] for each in records) == np.nanmax(expected)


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


def test_a_real_track_reads_as_another_library_has_it(real_data):
    pybigtools = pytest.importorskip("pybigtools")
    for path in (
        real_data / "formats/reads/encode_fc_signal.bigwig",
        real_data / "yeast/atac.bigwig",
    ):
        ours = BigWig.open(path)
        with pybigtools.open(str(path)) as theirs:
            assert ours.lengths == theirs.chroms()
            for chrom in list(ours.lengths)[:3]:
                rows = [row[1:] for batch in ours.intervals(chrom) for row in batch.rows()]
                assert rows == list(theirs.records(chrom))


def test_bigbed_from_another_library(tmp_path):
    pybigtools = pytest.importorskip("pybigtools")
    rows = [(f"c{n // 2000}", n, n + 9, f"peak {n}\t{n % 7}") for n in range(5000)]
    pybigtools.open(str(tmp_path / "a.bb"), "w").write(
        {f"c{n}": 9000 for n in range(3)}, iter(rows)
    )
    expected = [(*row[:3], *row[3].split("\t")) for row in rows]
    assert pl.concat(bigbed_batches(tmp_path / "a.bb")).rows() == expected


def test_a_cut_file_is_refused(tmp_path, write):
    track, lengths, _ = random_track(np.random.default_rng(0), 2, 3000)
    write_bigwig(track, lengths, tmp_path / "a.bigwig")
    whole = (tmp_path / "a.bigwig").read_bytes()
    for size in np.linspace(5, len(whole) - 6, 25).astype(int):
        with pytest.raises(InputError, match="truncated or damaged"):
            BigWig.open(write(f"{size}.bigwig", whole[:size]))
