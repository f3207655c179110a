"""Ctrl-C and a cluster's SIGTERM end a command at once, whatever it is in the middle of.

Python would act on them only once the main thread is back from a kernel or a library, and would
then wait for the workers. So a thread of its own cleans up and ends the process.
"""

import os
import signal
import sys
import threading

from epibind.runtime.atomic import abandon_all

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SHOW_CURSOR = b"\x1b[?25h\n"


def stop_promptly() -> None:
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    # One that is ignored, as under nohup, stays ignored.
    stops = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    for number in stops:
        signal.signal(number, lambda *_: None)
    threading.Thread(target=_watch, args=(reading, stops), daemon=True).start()


def _watch(pipe: int, stops: list[signal.Signals]) -> None:
    while (number := os.read(pipe, 1)[0]) not in stops:
        pass
    try:
        abandon_all()
        os.write(2, _SHOW_CURSOR * sys.stderr.isatty() + b"epibind: error: Interrupted.\n")
    finally:
        os._exit(128 + number)
