"""The tutorial, run as it is written."""

import json
import re
import shlex
from pathlib import Path

from epibind.formats.intervals import read_intervals
from epibind.genome.intervals import overlaps_any


def test_the_tutorial_gives_what_it_promises(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*arguments)
        else:
            status, _, errors = run(*arguments)
            assert status == 0, errors

    def summary(folder):
        return json.loads(Path(folder, "summary.json").read_text())

    assert 1150 < len(read_intervals("events/sample.narrowPeak")) < 1250
    (motif,) = summary("motif")["motifs"]
    assert "TGACGTCA" in motif["consensus"]
    assert motif["methylation_effect"] == "inhibits"
    assert summary("footprints")["footprint_found"]
    predicted, truth = map(read_intervals, ("predicted/peaks.narrowPeak", "other_truth.narrowPeak"))
    assert overlaps_any(predicted, truth).mean() > 0.85
    assert overlaps_any(truth, predicted).mean() > 0.6
