"""`--scheduler`, against a real Dask scheduler and two workers on loopback."""

import json
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from simulated_reads import reads_around, write_bed
from simulated_sheet import contents, write_batch

import epibind
from epibind.formats.intervals import read_intervals
from epibind.genome.source import MemoryGenome
from epibind.runtime import cluster, payloads
from epibind.runtime.parallel import broadcast, cluster_map, ordered_map, workers

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Dask:
    """Its processes have a working directory of their own, as on another machine."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, *arguments):
        paths = [
            str(Path(__file__).parents[2]),
            str(Path(__file__).parents[1] / "support"),
            *filter(None, [os.environ.get("PYTHONPATH")]),
        ]
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "TMPDIR": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def start_scheduler(self):
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", "file.json")
        file, deadline = self.folder / "file.json", time.monotonic() + 60
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def start_workers(self, count):
        for _ in range(count):
            self.start("worker", self.address, "--nthreads", "1", "--no-nanny")

    def ask(self, question):
        with Client(self.address, set_as_default=False) as client:
            return question(client)

    def tasks_done(self):
        """By worker."""
        return self.ask(
            lambda client: client.run(lambda dask_worker: dask_worker.state.executed_count)
        )


@contextmanager
def running_dask(folder, worker_count):
    dask = Dask(folder)
    try:
        dask.start_scheduler()
        dask.start_workers(worker_count)
        if worker_count:
            dask.ask(lambda client: client.wait_for_workers(worker_count, timeout=60))
        yield dask
    finally:
        for process in dask.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with running_dask(tmp_path_factory.mktemp("dask"), 2) as dask:
        yield dask


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_batch(folder := tmp_path_factory.mktemp("shared disk"), sites=3000)
    summits = read_intervals(folder / "data/inhibits.bed")["summit"].to_numpy()
    rng = np.random.default_rng(0)
    for name in ("a", "b"):
        write_bed(reads_around(rng, summits, np.full(len(summits), 40.0)), folder / f"{name}.bed")
    (folder / "reads.csv").write_text("condition,reads\na,a.bed\nb,b.bed\n")
    (folder / "few.bed").write_text("".join(list((folder / "data/inhibits.bed").open())[:150]))
    (folder / "one.csv").write_text("condition,peaks,methylation\na,few.bed,data/inhibits.cov.gz")
    given = {"accessibility": "a.bed", "methylation": "data/inhibits.cov.gz", "peaks": "few.bed"}
    given |= {"genome": "genome.fa.gz", "output": "model"}
    files = {name: folder / path for name, path in given.items()}
    epibind.predict_train(motifs="jaspar:MA0018", report=False, **files)
    return folder


def results(folder):
    """A worker names the files in its remarks by their whole paths."""
    files = contents(folder)
    for name in [name for name in files if name.endswith("summary.json")]:
        files[name] = summary = json.loads(files[name])
        summary["remarks"] = {note.replace(f"{Path.cwd()}/", "") for note in summary["remarks"]}
    return files


@pytest.fixture
def here(folder, monkeypatch):
    """Every path that a test gives is relative."""
    monkeypatch.chdir(folder)
    return Path()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "scan jaspar:CREB1,CTCF --p-value 0.02 -o {}/hits.parquet",
        "evaluate one.csv --folds 2 --no-report -o {}",
        "call-peaks reads.csv --no-report -o {}",
        "predict apply model/model.json --accessibility a.bed --methylation data/inhibits.cov.gz -o {}",
    ],
)
def test_a_command_writes_the_same_files_as_it_does_locally(command, dask, here, run):
    name, before = command.split()[0], sum(dask.tasks_done().values())
    for out, options in ((f"{name}1", ()), (f"{name}2", ("--scheduler", dask.address))):
        status, _, errors = run(*command.format(out).split(), "--genome", "genome.fa.gz", *options)
        assert status == 0, errors
    assert results(here / f"{name}1") == results(here / f"{name}2") != {}
    assert sum(dask.tasks_done().values()) > before + 3


@pytest.mark.slow
def test_a_scan_in_python_uses_the_cluster_when_its_hits_are_asked_for(dask, here):
    scan = partial(epibind.scan, "jaspar:CREB1", genome="genome.fa.gz")
    found, before = scan(scheduler=dask.address), sum(dask.tasks_done().values())
    assert found.table.equals(scan().table)
    assert sum(dask.tasks_done().values()) > before + 2


def total_of(genome):
    return os.getpid(), int(genome.contigs["a"].sum())


@pytest.mark.slow
def test_a_broadcast_object_is_sent_once(dask, monkeypatch):
    genome, sizes = broadcast(MemoryGenome({"a": np.ones(1_000_000, np.uint8)})), []
    monkeypatch.setattr(payloads.Payload, "_keep", spying(payloads.Payload._keep, sizes))
    with workers(scheduler=dask.address):
        seen = {each for _ in range(2) for each in cluster_map(total_of, [genome] * 20)}
    assert sizes == [1_000_000]
    assert {(pid == os.getpid(), total) for pid, total in seen} == {(False, 1_000_000)}


def spying(keep, sizes):
    return lambda payload, buffer: sizes.append(buffer.raw().nbytes) or keep(payload, buffer)


@pytest.mark.slow
def test_a_workers_error_is_the_usual_one(dask, here, run):
    (here / "bad.bed").write_text((here / "a.bed").read_text() + "chr1\t9\t5\t.\t0\t+\n")
    arguments = "bad.bed", "--genome", "genome.fa.gz", "-o", "out", "--scheduler", dask.address
    status, _, errors = run("call-peaks", *arguments)
    assert (status, "the start must lie between 0 and the end" in errors) == (1, True)
    assert not (here / "out").exists()


@pytest.mark.slow
def test_a_sheet_gives_the_same_files_when_a_worker_is_killed_midway(dask, here, tmp_path):
    rows = "".join(f"F{n},liver,few.bed,data/inhibits.cov.gz\n" for n in range(5))
    (here / "many.csv").write_text("factor,condition,peaks,methylation\n" + rows)
    discover = partial(
        epibind.discover, "many.csv", genome="genome.fa.gz", model="pwm", max_motifs=1, report=False
    )
    busy_when_killed = []

    def kill_a_busy_worker(step, done):
        if step == "Discovering motifs" and done and not busy_when_killed:
            busy = dask.ask(lambda client: [w for w, tasks in client.processing().items() if tasks])
            busy_when_killed.append(busy[0])
            pid = dask.ask(lambda client: client.run(os.getpid, workers=busy[:1]))[busy[0]]
            next(process for process in dask.processes if process.pid == pid).kill()

    with epibind.reporting_to(kill_a_busy_worker):
        discover(output=tmp_path / "cluster", scheduler=dask.address)
    discover(output=tmp_path / "local")
    assert results(tmp_path / "cluster") == results(tmp_path / "local")
    assert len(dask.tasks_done()) == len(busy_when_killed) == 1


@pytest.mark.slow
def test_no_worker_and_then_no_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with running_dask(tmp_path, 0) as dask:
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.2)
            with pytest.raises(epibind.EpibindError, match="no free worker"):
                epibind.scan("jaspar:CTCF", genome="never read", scheduler=dask.address)
        dask.start_workers(1)  # and one that is late is waited for
        with workers(scheduler=dask.address):
            results = cluster_map(time.sleep, [0, 30, 30])
            next(results)
            dask.scheduler.kill()
            with pytest.raises(epibind.EpibindError, match="has gone"):
                next(results)


@pytest.mark.slow
def test_a_worker_without_epibind_is_named_as_the_cause(tmp_path):
    with running_dask(tmp_path, 0) as dask:
        (tmp_path / "epibind.py").write_text("raise ImportError('No module named epibind')")
        dask.start_workers(1)
        with pytest.raises(epibind.EpibindError, match=r"cannot run epibind \(No module"):
            epibind.scan("jaspar:CTCF", genome="never read", scheduler=dask.address)


@pytest.mark.slow
def test_a_single_data_set_has_nothing_to_spread(dask, here, run):
    status, _, errors = run("discover", "few.bed", "-o", "out", "--scheduler", dask.address)
    assert (status, "data sets of a sheet" in errors) == (2, True)


@pytest.mark.slow
def test_a_studys_steps_give_the_same_tables_as_they_do_locally(dask, here):
    Path("study.csv").write_text(
        "condition,factor,peaks,methylation\nliver,CREB1,few.bed,data/inhibits.cov.gz\n"
    )
    tables, before = [], sum(dask.tasks_done().values())
    for scheduler in (None, dask.address):
        out = Path(f"study{len(tables)}")
        done = epibind.run(
            "study.csv", genome="genome.fa.gz", output=out, report=False, scheduler=scheduler
        )
        assert done.steps["status"].to_list() == ["done"] * 3
        tables.append({path.relative_to(out): path.read_bytes() for path in out.rglob("*.tsv")})
    assert tables[0] == tables[1] != {}
    assert sum(dask.tasks_done().values()) >= before + 3


@pytest.mark.slow
def test_an_unreachable_scheduler_and_a_missing_extra(here, run, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        options = "--genome", "genome.fa.gz", "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}"
        status, _, errors = run("scan", "jaspar:CTCF", *options)
        assert (status, "No Dask scheduler answers" in errors) == (1, True)
        monkeypatch.setitem(sys.modules, "distributed", None)
        status, _, errors = run("scan", "jaspar:CTCF", *options)
        assert (status, "epibind[cluster]" in errors) == (2, True)


def test_a_worker_that_cannot_see_the_decoded_genome_decodes_its_own(write):
    genome = epibind.load_genome(write("genome.fa", ">a\nAC\n>b\nGGT\n"))
    packed, temporary = pickle.dumps(genome), genome.path
    assert pickle.loads(packed).path == genome.path
    del genome
    assert not temporary.exists()
    assert pickle.loads(packed).fetch("b", 1, 3).tolist() == [2, 3]
    assert pickle.loads(packed) is pickle.loads(packed)


def test_a_worker_says_if_it_lacks_a_file_or_has_another_version(write):
    payload = payloads.Payload([path := write("reads.bed", "")], lambda _: None)
    path.unlink()
    with pytest.raises(epibind.InputError, match="all machines share"):
        payload.open({})
    payload.version = "0.0.1"
    with pytest.raises(epibind.EpibindError, match=r"not 0\.0\.1"):
        payload.open({})


def test_an_error_stops_the_partitions_that_are_running():
    started, steps = threading.Event(), []

    def work(fails):
        if fails:
            started.wait()
            raise ZeroDivisionError
        started.set()
        steps.extend(ordered_map(time.sleep, [0.01] * 3000))

    with pytest.raises(ZeroDivisionError), workers(2):
        list(ordered_map(work, [True, False]))
    assert len(steps) < 3000
