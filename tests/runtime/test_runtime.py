import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest

import epibind
from epibind.genome.sequences import Sequences
from epibind.runtime.atomic import atomic_file, atomic_folder
from epibind.runtime.parallel import ordered_map, started, workers


def nested_sum(count):
    return sum(ordered_map(abs, range(count)))


def test_results_keep_their_order_and_nested_maps_do_not_deadlock():
    with workers(2):
        assert list(ordered_map(nested_sum, range(50))) == [sum(range(n)) for n in range(50)]


def test_a_started_task_runs_beside_its_caller():
    meeting = threading.Barrier(2, timeout=30)
    with workers(2):
        result = started(meeting.wait)
        assert {meeting.wait(), result()} == {0, 1}


def test_work_in_flight_is_bounded():
    partitions = iter(range(1000))
    with workers(2):
        next(ordered_map(abs, partitions))
    assert next(partitions) < 10


@pytest.mark.slow
def test_partitions_survive_a_spawned_process_pool(cell, cell_files):
    options = {"genome": cell_files / "genome.fa.gz", "methylation": cell_files / "calls.cov"}
    serial = epibind.discover(cell.peaks, max_motifs=1, threads=1, **options)
    scorer, sequences = (
        serial.motifs[0].scorer(),
        Sequences.concatenate([serial.peaks.sequences] * 9),
    )
    with (
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool,
        workers(executor=pool),
    ):
        pooled = epibind.discover(cell.peaks, max_motifs=1, **options)
        scores = scorer.best_sites(sequences).score
    assert pooled.motifs[0].to_dict() == serial.motifs[0].to_dict()
    assert (scores == scorer.best_sites(sequences).score).all()


def fail_after_writing(scratch):
    scratch.write_text("new")
    raise ZeroDivisionError


def test_a_failed_write_leaves_things_as_they_were(write, tmp_path):
    earlier = write("result.tsv", "old")
    with pytest.raises(ZeroDivisionError), atomic_file(earlier) as scratch:
        fail_after_writing(scratch)
    with pytest.raises(ZeroDivisionError), atomic_folder(tmp_path / "a" / "b") as scratch:
        fail_after_writing(scratch / "file")
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_text() == "old"


def _try_a_command(queue):
    try:
        epibind.score("jaspar:CTCF", ["ACGT" * 20])
    except epibind.EpibindError as error:
        queue.put(str(error))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_raises_where_it_would_hang():
    epibind.score("jaspar:CTCF", ["ACGT" * 20])
    context = multiprocessing.get_context("fork")
    child = context.Process(target=_try_a_command, args=(queue := context.Queue(),), daemon=True)
    child.start()
    assert "spawn" in queue.get(timeout=60)


def test_a_default_pool_works_in_a_script_that_imports_polars(write):
    script = """
import multiprocessing, polars, epibind

def width(name):
    return epibind.load_motifs(name)[0].width

if __name__ == "__main__":
    print(multiprocessing.Pool(1).apply(width, ["jaspar:MA0139"]))
"""
    done = subprocess.run(
        [sys.executable, write("pool.py", script)], capture_output=True, text=True, timeout=120
    )
    assert done.stdout == "15\n", done.stderr
