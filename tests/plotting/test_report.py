"""Reports in a real browser."""

import os
import re
import shutil
import subprocess

import pytest
from markupsafe import Markup

import epibind
from epibind.plotting.report import Report


@pytest.fixture
def browse(tmp_path):
    """Open a page, fail on any script error, and return the page as its scripts left it."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (browser := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium is installed")

    def browse(html, then=""):
        page = tmp_path / "page.html"
        page.write_text(html.replace("</body>", f'<script type="module">{then}</script></body>'))
        flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        flags += ["--disable-component-update", "--disable-sync", "--enable-logging=stderr"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        done = subprocess.run(
            [
                browser,
                *flags,
                f"--user-data-dir={tmp_path / 'profile'}",
                "--dump-dom",
                page.as_uri(),
            ],
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )
        assert not re.findall(r"CONSOLE.*", done.stderr)
        return done.stdout

    return browse


def test_a_report_opens_without_a_script_error(browse, cell_files):
    found = epibind.discover(cell_files / "peaks.narrowPeak", genome=cell_files / "genome.fa.gz")
    assert f"<h1>{found.report().headline}</h1>" in browse(found.report().html())
    with pytest.raises(AssertionError, match="Uncaught"):
        browse(found.report().html(), "missing()")


def test_long_tables_sort_and_filter(browse):
    rows = "".join(f"<tr><td>row {n}</td><td>{n**3:,}</td></tr>" for n in range(12))
    table = Markup(f"<table><tr><th>Name</th><th>Cube</th></tr>{rows}</table>")
    page = browse(
        Report("brief.html", {}, {"hint": table}).html(),
        """const cube = document.querySelectorAll("th")[1], filter = document.querySelector("input");
        cube.click(); cube.click(); filter.value = "ROW 1"; filter.oninput();""",
    )
    assert re.findall(r"<tr><td>row (\d+)", page) == ["11", "10", "1"]
