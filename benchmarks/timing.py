"""Time whole processes."""

import os
import subprocess
import sys
import time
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
