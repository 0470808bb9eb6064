"""Times the CPU back end beside other libraries. docs/cpu.md has the method."""

import argparse
import ctypes
import os
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeAlias

import correlator
import corrmap
import fftcorrelate
import imaging
import pairs
from race import THREADS, MismatchError, Race
from startup import JOBS

Clock: TypeAlias = Callable[[], float]

RACES: dict[str, Callable[[], AbstractContextManager[Race]]] = {
    **correlator.RACES,
    **corrmap.RACES,
    **pairs.RACES,
    **fftcorrelate.RACES,
    **imaging.RACES,
}
ROW = "{:26} {:>8} {:>8} {:>6}  {:22} {}"
# Idle threads of OpenMP and OpenBLAS spin for a while, and would slow the next side.
SETTLING_S = 0.2


def keep_freed_memory() -> None:
    """Our pipelines keep their buffers. This spares the peers their page faults too."""
    trim_threshold, mmap_max, arena_max = -1, -4, -8
    for option, value in (trim_threshold, -1), (mmap_max, 0), (arena_max, 1):
        ctypes.CDLL(None).mallopt(option, value)


def measure(call: Callable[[], Any], clock: Clock, n_rounds: int) -> tuple[float, Any]:
    """The median in milliseconds after a call that warms up, and the last result."""
    times = []
    time.sleep(SETTLING_S)
    for _ in range(1 + n_rounds):
        result = None  # so that its memory can serve again
        start = clock()
        result = call()
        times.append(1000 * (clock() - start))
    return statistics.median(times[1:]), result


def run_race(race: Race, clock: Clock, n_rounds: int) -> list[str]:
    """The cells of a row, with the fastest peer. Every peer's result is checked."""
    our_ms, ours = measure(race.ours, clock, n_rounds)
    finishes = []
    for peer, call in race.peers.items():
        ms, theirs = measure(call, clock, n_rounds)
        finishes.append((ms, peer, race.compare(ours, theirs)))
    ms, peer, check = min(finishes)
    return [f"{our_ms:.1f}", f"{ms:.1f}", f"{ms / our_ms:.2f}", peer, check]


def name_cpu() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.split(": ")[1] for line in lines if line.startswith("model name"))
    return next(names, os.uname().machine)


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run peers", description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="an id, or its start")
    parser.add_argument("--rounds", type=int, default=5, help="timed calls of a side")
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="race by processor time; for one thread on a busy machine",
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error(f"--rounds is {arguments.rounds}, but it must be at least 1")

    known = [*RACES, *JOBS]
    for start in arguments.ids:
        if not any(name.startswith(start) for name in known):
            parser.error(f"no id starts with {start!r}; there are {', '.join(known)}")
    starts = tuple(arguments.ids) or ""
    arguments.ids = [name for name in known if name.startswith(starts)]
    return arguments


def main() -> None:
    arguments = read_arguments()
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    keep_freed_memory()
    print(f"{name_cpu()}; threads: {THREADS}")
    print(ROW.format("id", "ms", "peer", "ratio", "fastest peer", "check"))
    for name in arguments.ids:
        if name in JOBS:
            with JOBS[name]() as job:
                ms, _ = measure(job, time.perf_counter, arguments.rounds)
            cells = [f"{ms:.1f}", "", "", "", ""]
        else:
            try:
                with RACES[name]() as race:
                    cells = run_race(race, clock, arguments.rounds)
            except MismatchError as error:
                sys.exit(f"{name}: {error}")
        print(ROW.format(name, *cells).rstrip(), flush=True)


main()
