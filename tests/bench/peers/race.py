"""One job, as we do it and as the peers do."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[Any]
Item = TypeVar("Item")

THREADS = int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))
_pool = ThreadPoolExecutor(THREADS)


@dataclass(frozen=True)
class Race:
    """Only the calls are timed; `compare` takes their results, ours first."""

    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    compare: Callable[[Any, Any], str]


class MismatchError(Exception):
    """The two sides did not compute the same thing."""


def in_threads(work: Callable[[Item], object], items: Iterable[Item]) -> None:
    list(_pool.map(work, items))


def make_noise(shape: tuple[int, ...], seed: int, *, is_complex: bool) -> Numbers:
    random = np.random.default_rng(seed)
    if not is_complex:
        return random.standard_normal(shape, np.float32)
    return random.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


def find_error(actual: Numbers, expected: Numbers, *, most: float) -> float:
    """The RMS of the difference, over that of `expected`."""
    if actual.shape != expected.shape:
        raise MismatchError(f"the shapes are {actual.shape} and {expected.shape}")
    error = float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
    if not error <= most:
        raise MismatchError(f"the results differ by {error:.1e}, over {most:.0e}")
    return error


def compare_floats(ours: Numbers, theirs: Numbers) -> str:
    return f"differ by {find_error(ours, theirs, most=1e-5):.0e}"
