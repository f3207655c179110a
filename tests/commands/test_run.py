"""A whole study: its plan, its reuse, and its failures."""

import json
import shlex
import shutil
from xml.etree import ElementTree

import pytest

import epibind
from epibind import InputError
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak

SHEET = """condition,factor,peaks,methylation
+dox,CREB1,peaks.narrowPeak,calls.cov
lung,CREB1,lung.narrowPeak,lung.cov
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for seed, (calls, peaks) in enumerate((("calls", "peaks"), ("lung", "lung"))):
        cell = simulate_cell_type(sites=600, seed=seed)
        write_bismark(cell.calls, folder / f"{calls}.cov")
        write_narrowpeak(cell.peaks, folder / f"{peaks}.narrowPeak")
    write_genome(cell.genome, folder / "genome.fa.gz")
    (folder / "sheet.csv").write_text(SHEET)
    epibind.run(folder / "sheet.csv", genome=folder / "genome.fa.gz", output=folder / "out")
    return folder


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    """A copy of the finished study, as the working directory."""
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "moved"))
    return tmp_path / "moved"


def again(**options):
    result = epibind.run("sheet.csv", genome="genome.fa.gz", output="out", **options)
    return dict(result.steps.select("output", "status").rows())


def those(statuses, wanted):
    return {folder for folder, status in statuses.items() if status == wanted}


def test_the_report_leads_with_the_findings(finished):
    summary = json.loads((finished / "out/summary.json").read_text())
    assert [step["name"] for step in summary["steps"]] == [
        *["methylome"] * 2,
        *["discover", "learn"] * 2,
        "contrast",
        "explain",
    ]
    assert {step["status"] for step in summary["steps"]} == {"done"}
    page = (finished / "out/report.html").read_text()
    assert "<h1>CREB1 in +dox and lung</h1>" in page
    assert (
        page.index("inhibits") < page.index("Methylation across data sets") < page.index("Quality")
    )
    assert "Grau J" in (finished / "out/methods.txt").read_text()
    tracks = ElementTree.parse(finished / "out/igv_session.xml").findall(".//Resource")
    assert tracks
    assert all((finished / "out" / track.get("path")).is_file() for track in tracks)


@pytest.mark.slow
def test_a_steps_command_line_gives_its_tables(finished, run, tmp_path):
    steps = json.loads((finished / "out/summary.json").read_text())["steps"]
    for step in (
        step
        for step in steps
        if step["output"] == "discover/CREB1_lung" or step["name"] == "explain"
    ):
        words, alone = shlex.split(step["command_line"])[1:], tmp_path / step["name"]
        words[words.index("--output") + 1] = alone
        assert run(*words, "--no-report")[0] == 0
        tables = list(alone.glob("*.tsv"))
        assert len(tables) > 1
        for table in tables:
            assert (
                table.read_bytes() == (finished / "out" / step["output"] / table.name).read_bytes()
            )


@pytest.mark.slow
def test_only_what_depends_on_a_change_runs_again(study):
    assert set(again().values()) == {"reused"}
    peaks = study / "lung.narrowPeak"
    peaks.write_text("".join(peaks.read_text().splitlines(keepends=True)[5:]))
    (study / "out/learn/CREB1_+dox/model.json").unlink()
    assert those(again(), "reused") == {"methylome/lung", "methylome/+dox", "discover/CREB1_+dox"}
    assert those(again(seed=1, dry_run=True), "reused") == {"methylome/lung", "methylome/+dox"}


@pytest.mark.slow
def test_a_failed_step_stops_only_those_that_need_it(study, run):
    with (study / "lung.cov").open("a") as calls:
        calls.write("chr1\tlate\tdamage\t1\t1\t1\n")
    status, _, message = run("run", "sheet.csv", "--genome", "genome.fa.gz", "-o", "out", "-q")
    assert status == 1
    assert "lung.cov, line" in message
    steps = json.loads((study / "out/summary.json").read_text())["steps"]
    statuses = {step["output"]: step["status"] for step in steps}
    assert those(statuses, "failed") == {"methylome/lung"}
    assert those(statuses, "skipped") == {
        "discover/CREB1_lung",
        "learn/CREB1_lung",
        "explain/CREB1_+dox_vs_lung",
    }
    assert all(step["reason"] for step in steps if step["status"] != "reused")


def test_a_dry_run_says_what_would_be_done_and_writes_nothing(study, run):
    status, _, message = run(
        "run", "sheet.csv", "--genome", "genome.fa.gz", "-o", "new", "--dry-run"
    )
    assert status == 0
    assert "Motif: CREB1 in lung (discover)" in message
    assert "ATAC-seq or DNase-seq for +dox, lung would add footprints" in message
    assert not (study / "new").exists()


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("a,ChIP,peaks.narrowPeak,\nb,ChIP,absent.bed,", "line 3: no such file"),
        ("a,ChIP,peaks.narrowPeak,\nb,ChIP,foreign.bed,", "line 3: .*contigs"),
        ("a,ChIP,peaks.narrowPeak,\nb,ChIP,,prose.txt", "line 3: .*prose.txt"),
        ("a,RNA-seq,,calls.cov", "line 2: nothing can be done"),
    ],
)
def test_a_bad_sheet_is_refused_before_any_work(rows, fault, study):
    (study / "foreign.bed").write_text("chrZ\t1\t500\n")
    (study / "prose.txt").write_text("No reads here.\n")
    (study / "bad.csv").write_text(f"condition,assay,peaks,reads\n{rows}\n")
    with pytest.raises(InputError, match=fault):
        epibind.run("bad.csv", genome="genome.fa.gz", output="new")
    assert not (study / "new").exists()
