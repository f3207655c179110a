"""Every example of the manual, run as it is written on the demo's files."""

import csv
import json
import re
import shlex
import shutil
from fnmatch import fnmatch
from pathlib import Path

import pytest

import epibind
from epibind.commands import command_names, declaration_of, function_named
from epibind.commands.shared.outputs import file_names_of
from epibind.formats.intervals import read_intervals
from epibind.genome.intervals import overlaps_any

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = {
    each.name: each for each in (declaration_of(function_named(name)) for name in command_names())
}
# The examples of cluster.md start servers; tests/runtime/test_cluster.py does as they do.
PAGES = [
    page.name
    for page in sorted(DOCS.glob("*.md"))
    if page.name not in ("cluster.md", "tutorial.md")
    and re.search("```(sh|python)", page.read_text())
]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    with pytest.MonkeyPatch.context() as patch:  # the tutorial runs at the full size
        patch.setattr("epibind.commands.demo.files._SITES", 600)
        epibind.demo(folder, reads=True, report=False)
    return folder / "simulated"


@pytest.fixture
def follow(run, monkeypatch):
    def follow(page):
        names = {}
        for language, title, code in re.findall(
            r'(?s)```(\w+)(?: title="(.*?)")?\n(.*?)```', (DOCS / page).read_text()
        ):
            assert language in ("sh", "python", "csv"), page
            if language == "csv":
                Path(title).write_text(code)
            elif language == "python":
                exec(code, names)
            for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
                program, *arguments = shlex.split(line, comments=True)
                if program == "cd":
                    monkeypatch.chdir(*arguments)
                else:
                    status, _, errors = run(*arguments)
                    assert status == 0, errors
        assert not undocumented(Path.cwd())
        return names

    return follow


def undocumented(folder):
    """List the files and columns that were written, but that the reference does not name."""
    missing = []
    for path in folder.rglob("summary.json"):
        summary = json.loads(path.read_text())
        writes = COMMANDS[summary["command"]].writes
        for name in summary["files"]:
            if "/" in name or name == "report.html":
                continue
            entries = [
                text
                for key, text in writes.items()
                if any(fits(name, each) for each in re.split(", | and ", key))
            ]
            if not entries:
                missing.append((summary["command"], name))
            elif name.endswith(".tsv") and not re.search("`[A-Z]+`", " ".join(entries)):
                known = " ".join(re.findall("`(.*?)`", " ".join(writes.values()))).split()
                with (path.parent / name).open() as table:
                    header = next(csv.reader(table, delimiter="\t"), [])
                missing += [
                    (summary["command"], name, column)
                    for column in header
                    if not any(fits(column, each) for each in known)
                ]
    return missing


def fits(name, pattern):
    """Upper case stands for a part that varies."""
    return fnmatch(name, re.sub("[A-Z]{2,}", "*", pattern))


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run(page, simulated, follow, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(simulated, tmp_path / "here"))
    follow(page)
    assert len(list(Path.cwd().iterdir())) > len(list(simulated.iterdir()))


@pytest.mark.slow
def test_the_tutorial_gives_what_it_promises(follow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("tutorial.md")

    def summary(folder):
        return json.loads(Path(folder, "summary.json").read_text())

    assert {step["status"] for step in summary("study")["steps"]} == {"done"}
    assert (
        Path("study/call-peaks/CREB1/liver.narrowPeak").read_text()
        == Path("events/sample.narrowPeak").read_text()
    )
    assert 1200 < len(read_intervals("events/sample.narrowPeak")) < 1350
    for folder in ("motif", "study/discover/CREB1_liver"):
        motif = summary(folder)["motifs"][0]
        assert "TGACGTCA" in motif["consensus"]
        assert motif["methylation_effect"] == "inhibits"
    assert summary("footprints")["footprint_found"]
    predicted, truth = map(read_intervals, ("predicted/peaks.narrowPeak", "other_truth.narrowPeak"))
    assert overlaps_any(predicted, truth).mean() > 0.85
    assert overlaps_any(truth, predicted).mean() > 0.6


def test_the_reference_names_every_fixed_file():
    for command in COMMANDS.values():
        if command.writes_folder and not command.saves_itself:
            keys = [each for key in command.writes for each in re.split(", | and ", key)]
            for name in set(file_names_of(command.package)) - {"summary.json", "report.html"}:
                assert any(fits(name, key) for key in keys), (command.name, name)
