"""Time whole processes."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

EPIBIND = [sys.executable, "-m", "epibind"]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.wall:.2f} s, {self.cpu:.2f} CPU s, {self.megabytes:.0f} MB"


def measure(*command, repeats=1, **environment):
    """The run with the median wall time."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command], stdout=subprocess.DEVNULL, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        cpu = usage.ru_utime + usage.ru_stime
        costs.append(Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024))
    return sorted(costs)[len(costs) // 2]


def side_by_side(*commands, repeats=3):
    """Each command's median run. They take turns, since a shared machine's speed drifts."""
    turns = [[measure(*command) for command in commands] for _ in range(repeats)]
    return [sorted(costs)[repeats // 2] for costs in zip(*turns, strict=True)]


def apart(function, *arguments):
    """In a process of its own, whose memory would otherwise count against the commands timed."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


@contextmanager
def uncompiled():
    """The environment in which a copy of the package runs that holds no compiled kernels."""
    with tempfile.TemporaryDirectory() as folder:
        source, unkept = Path(find_spec("epibind").origin).parent, shutil.ignore_patterns("*.nbc")
        compileall.compile_dir(shutil.copytree(source, f"{folder}/epibind", ignore=unkept), quiet=1)
        yield {"NUMBA_CACHE_DIR": f"{folder}/kernels", "PYTHONPATH": folder}


@contextmanager
def scratch_folder():
    """The folder named on the command line, or else a temporary one."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(sys.argv[1] if sys.argv[1:] else temporary)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
