"""Tiny jobs, each a process that is timed from its start to its exit."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from race import make_noise

PIPELINES = Path(__file__).resolve().parents[3] / "pipelines"


@contextmanager
def job(*command: str | Path) -> Iterator[Callable[[], object]]:
    with tempfile.TemporaryDirectory() as folder:
        for seed, name in enumerate(["a.npy", "b.npy"]):
            np.save(Path(folder, name), make_noise((64, 64), seed, is_complex=True))
        yield partial(
            subprocess.run, command, cwd=folder, check=True, capture_output=True
        )


def launch(line: str) -> list[str]:
    return ["gst-launch-1.0", "-q", *line.split()]


JOBS = {
    "start-corrmap": partial(
        job,
        *launch(
            "corrmap name=m ! arraysink location=map.npy "
            "arraysrc location=a.npy ! m.sink arraysrc location=b.npy ! m.reference"
        ),
    ),
    "start-correlator": partial(
        job, *launch("skysimsrc samples=1024 ! correlator ! uvh5sink location=v.uvh5")
    ),
    "start-script": partial(job, PIPELINES / "coherence", "a.npy", "b.npy"),
}
