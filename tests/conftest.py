import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.cli.main import main
from epibind.commands.shared import outputs
from epibind.commands.shared.outputs import report_of
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak
from epibind.runtime import parallel
from epibind.runtime.record import Record

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
_shown = set()

if "PYTEST_XDIST_WORKER" in os.environ:
    # The test processes fill the cores already. Tests of threads ask for them by number.
    parallel.usable_cores = lambda: 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real_data" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("EPIBIND_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("real data are not shipped; point EPIBIND_DATA at them")
    return folder


@pytest.fixture(scope="session")
def cell():
    return simulate_cell_type(sites=1500)


@pytest.fixture(scope="session")
def cell_files(cell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell type")
    write_genome(cell.genome, folder / "genome.fa.gz")
    write_bismark(cell.calls, folder / "calls.cov")
    write_narrowpeak(cell.peaks, folder / "peaks.narrowPeak")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.fixture
def run(capsys):
    """Run the command in this process; returns its exit status, output and errors."""

    def run(*arguments):
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def every_report_also_suits_a_notebook(monkeypatch):
    """The first result of each kind that any test draws is also shown without its run's record."""

    def checked(result):
        report = report_of(result)
        if type(result) not in _shown:
            _shown.add(type(result))
            assert "&lt;h1&gt;" in replace(report, record=Record(""))._repr_html_()
        return report

    monkeypatch.setattr(outputs, "report_of", checked)
