from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from matplotlib.figure import Figure

import epibind
from epibind.plotting.figure import panels, plot


@plot
def lines(count):
    figure, axes = panels([1.0] * count)
    for panel in axes:
        panel.plot([0, 1], [1, 3])
        panel.set_title("100% of a_b")
    return figure


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.pdf", b"%PDF"), ("a.png", b"\x89PNG")]
)
def test_any_format_survives_the_users_latex(name, start, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        lines(2).save(tmp_path / name)
        assert matplotlib.rcParams["text.usetex"]
    assert (tmp_path / name).read_bytes().startswith(start)


def test_threads_draw_alike_and_leave_the_settings_alone():
    with matplotlib.rc_context({"font.size": 31}):
        before = dict(dict.items(matplotlib.rcParams))
        with ThreadPoolExecutor(2) as pool:
            drawn = set(pool.map(lambda _: lines(1).svg, range(6)))
        assert dict.items(matplotlib.rcParams) == before.items()
    assert drawn == {lines(1).svg}


def test_plots_draw_on_the_users_axes():
    figure = Figure()
    single, double, logo = figure.subplots(3)
    assert lines(1)(single) is lines(2)(double) is figure
    assert (len(single.lines), [len(each.lines) for each in double.child_axes]) == (1, [1, 1])
    (motif,) = epibind.load_motifs("jaspar:MA0139")
    assert motif.plot(logo) is logo
    assert logo.get_xlim() == (-0.5, motif.width - 0.5)
    assert len(logo.patches) >= 4
