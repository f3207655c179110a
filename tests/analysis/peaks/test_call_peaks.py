import numpy as np
import polars as pl
import pytest
from simulated_reads import LENGTH, nearest, reads_around, write_bed, write_experiment

import epibind
from epibind.analysis.peaks import regions
from epibind.formats.intervals import read_intervals
from epibind.genome.alphabet import PLAIN
from epibind.genome.source import MemoryGenome

SITES = np.arange(200) * 14_000 + 9_000
EVEN = np.full(200, 60.0)


@pytest.fixture
def call(tmp_path):
    def call(conditions, simulation=(), **options):
        sheet = write_experiment(tmp_path, np.random.default_rng(0), conditions, **dict(simulation))
        return epibind.call_peaks(sheet, **{"genome": tmp_path / "sizes"} | options)

    return call


def test_the_command_finds_events_and_their_differences(tmp_path, run):
    first, second, moved = EVEN.copy(), EVEN.copy(), SITES.copy()
    first[:20], second[20:40], moved[40:50] = 0, 0, moved[40:50] + 150
    conditions = {"a": (SITES, first), "b": (moved, second)}
    sheet, out = write_experiment(tmp_path, np.random.default_rng(0), conditions), tmp_path / "out"
    assert run("call-peaks", sheet, "--genome", tmp_path / "sizes", "-o", out)[0] == 0

    def within(name, truth):
        return nearest(truth, read_intervals(out / name)["start"])[1] <= 30

    peaks = read_intervals(out / "a.narrowPeak")
    assert len(peaks) == pytest.approx(180, abs=3)
    assert nearest(SITES[20:], peaks["summit"])[1].mean() < 4
    assert within("a.specific.bed", SITES[20:40]).all()
    assert within("b.specific.bed", SITES[:20]).all()
    assert within("shifted.bed", SITES[40:50]).sum() >= 8
    assert within("shared.bed", SITES[50:]).mean() > 0.5
    assert not within("shared.bed", SITES[:40]).any()
    assert not within("shifted.bed", SITES[50:]).any()
    listed = pl.read_csv(out / "events.ucsc.bed", separator="\t", has_header=False)
    _, starts, _, names, scores, _ = listed
    assert starts.filter(names == "a").equals(
        read_intervals(out / "a.specific.bed")["start"], check_dtypes=False
    )
    assert scores.dtype.is_integer()
    assert 0 <= scores.min() < scores.max() == 1000
    assert "binding events in a and b" in (out / "report.html").read_text()
    assert (out / "plots" / "heat_map.svg").exists()


@pytest.mark.parametrize(
    "options", [{}, {"shared_prior": False}, {"sparse_prior": False}, {"design": "donor"}]
)
def test_alike_conditions_have_no_differences(call, options):
    calls = call(dict.fromkeys("abc", (SITES, EVEN)), **options)
    assert (nearest(SITES, calls.events["position"])[1] <= 20).all()
    assert len(calls.events) <= 210
    assert calls.differential["q_value"].min() > 0.01
    assert (calls.events["any_difference_p_value"] < 0.05).mean() < 0.1


def test_noise_has_no_events_and_still_gets_a_report(call, tmp_path):
    calls = call(dict.fromkeys("ab", (SITES, 0 * EVEN)), output=tmp_path / "out")
    assert len(calls.events) == 0
    assert (tmp_path / "out" / "report.html").exists()


def test_close_pairs_are_resolved(call):
    sites = np.append(SITES, SITES[:30] + 110)
    calls = call({"a": (sites, np.full(230, 100.0))})
    assert (nearest(sites, calls.events["position"])[1] <= 30).mean() > 0.97


def test_a_shape_is_learned_from_few_events(call):
    calls = call({"a": (SITES[:8], EVEN[:8])})
    assert len(calls.events) == 8
    assert calls.shapes[0].argmax() - 300 == pytest.approx(-50, abs=20)


def test_exo_stays_sharp_and_unclipped_beside_chip_seq(tmp_path, write):
    rng = np.random.default_rng(0)
    files = [
        write_bed(reads_around(rng, SITES, 3 * EVEN, exo=exo), tmp_path / f"{exo}.bed")
        for exo in (True, False)
    ]
    calls = epibind.call_peaks(files, genome=write("sizes", f"chr1\t{LENGTH}\n"))
    assert len(calls.events) == 200
    assert nearest(SITES, calls.events["position"])[1].mean() < 0.5
    assert calls.counts["True"].mean() == pytest.approx(180, rel=0.05)
    assert calls.shapes[0].max() > 10 * calls.shapes[1].max()


def test_artefacts_are_not_events(tmp_path, write):
    """The control shares ten, the blacklist covers ten, and one is a PCR tower."""
    rng = np.random.default_rng(0)
    reads = reads_around(rng, SITES, EVEN)
    chip = write_bed(pl.concat([reads, *[reads[-1]] * 200]), tmp_path / "chip.bed")
    control = write_bed(reads_around(rng, SITES[:10], EVEN[:10]), tmp_path / "control.bed")
    banned = pl.DataFrame({"chrom": "1", "start": SITES[10:20] - 400, "end": SITES[10:20] + 400})
    calls = epibind.call_peaks(
        chip, control=control, blacklist=banned, genome=write("sizes", f"chr1\t{LENGTH}\n")
    )
    called = nearest(SITES, calls.events["position"])[1] < 1000
    assert called[:10].sum() <= 1  # the two libraries' strengths vary independently
    assert not called[10:20].any()
    assert called[20:].all()
    assert len(calls.events) == called.sum()
    assert calls.replicates["control_scale"][0] == pytest.approx(1, abs=0.05)


def test_the_motif_prior_puts_events_on_their_sites(call):
    letters = np.random.default_rng(1).integers(4, size=LENGTH, dtype=np.uint8)
    letters[SITES[:, None] + np.arange(-5, 6)] = PLAIN.encode("ATTGCGCAACG")
    genome = MemoryGenome({"chr1": letters})
    found = [call({"a": (SITES, EVEN / 3)}, genome=genome, motif_prior=on) for on in (False, True)]
    without, with_prior = (nearest(SITES, calls.events["position"])[1] for calls in found)
    assert np.median(without) > 2
    assert (with_prior <= 1).mean() > 0.95
    marked = [calls.peaks("a")["name"].str.ends_with("_on_motif").mean() for calls in found]
    assert marked[0] == 0
    assert marked[1] > 0.95


def test_a_knockout_loses_its_events_under_defaults(call):
    calls = call({"wild": (SITES, EVEN), "knockout": (SITES, 0 * EVEN)})
    assert "as strong in wild as in knockout" in calls.notes[0]
    assert len(calls.peaks("knockout")) <= 2
    assert (calls.events["wild_q_value"] >= calls.events["wild_p_value"]).all()
    assert (calls.events["specific_to"] == "wild").sum() >= 198


def test_threads_do_not_change_the_result(call, monkeypatch):
    monkeypatch.setattr(regions, "_READS_PER_PATCH", 2000)
    one, two = (call({"a": (SITES, EVEN)}, threads=threads).events for threads in (1, 2))
    assert one.equals(two)


def test_real_ctcf_events_lie_on_motif_matches(real_data):
    chip, control = (
        real_data / "hg19" / f"GM12878_{name}_chr20_chr22.bed.gz" for name in ("CTCF", "Input")
    )
    calls = epibind.call_peaks(
        chip, control=control, genome=real_data / "hg19" / "chr20.fa.gz", motif_prior=False
    )
    matches = read_intervals(real_data / "hg19" / "CTCF_motifs_chr20.bed.gz")
    near = (
        nearest(calls.events["position"].to_numpy(), (matches["start"] + matches["end"]) // 2)[1]
        <= 50
    )
    assert near.sum() >= 808
    assert near.mean() >= 0.82


def test_real_input_has_few_events_without_a_control(real_data, write):
    """MACS3 finds 45 peaks in these reads."""
    reads = real_data / "hg19" / "GM12878_Input_chr20_chr22.bed.gz"
    assert len(epibind.call_peaks(reads, genome=write("sizes", "chr20\t63025520\n")).events) <= 45
