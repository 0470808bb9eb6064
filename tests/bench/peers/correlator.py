"""correlator against NumPy's matmul on complex64."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from race import Numbers, Race, compare_floats, in_threads
from threadpoolctl import ThreadpoolController

import xcorr


def compare(ours: Numbers, matrices: Numbers) -> str:
    n_channels, n_antennas = len(matrices), matrices.shape[1] // 2
    a, b = np.triu_indices(n_antennas)
    blocks = matrices.reshape(n_channels, n_antennas, 2, n_antennas, 2)
    return compare_floats(ours, blocks[:, a, :, b, :].reshape(ours.shape))


@contextmanager
def race(shape: tuple[int, int, int], precision: str | None) -> Iterator[Race]:
    """Without a precision, our side takes the samples as 8-bit integers."""
    n_antennas, n_channels, n_samples = shape
    parts = np.random.default_rng(1).integers(-128, 128, (*shape, 2, 2), np.int8)
    floats = parts.astype(np.float32).view(np.complex64)[..., 0]
    # NumPy gets the samples converted and sorted, free of charge.
    rows = floats.transpose(1, 0, 3, 2).reshape(n_channels, 2 * n_antennas, n_samples)
    rows = np.ascontiguousarray(rows)
    matrices = np.empty((n_channels, 2 * n_antennas, 2 * n_antennas), np.complex64)
    libraries = ThreadpoolController()

    def multiply(channel: int) -> None:
        np.matmul(rows[channel], rows[channel].conj().T, out=matrices[channel])

    def with_threads_of_blas() -> Numbers:
        for channel in range(n_channels):
            multiply(channel)
        return matrices

    def with_a_thread_for_each_channel() -> Numbers:
        with libraries.limit(limits=1, user_api="blas"):
            in_threads(multiply, range(n_channels))
        return matrices

    line = "correlator"
    volts: xcorr.Input = xcorr.describe(parts, format="ci8")
    if precision is not None:
        line += f" calculation-mode={precision}-precision-fp"
        volts = floats
    with xcorr.Pipeline(line, device="cpu") as pipeline:
        yield Race(
            lambda: np.asarray(pipeline.push(volts)[0]),
            {
                "matmul": with_threads_of_blas,
                "matmul by channel": with_a_thread_for_each_channel,
            },
            compare,
        )


RACES = {
    "correlate-28": partial(race, (28, 48, 4096), None),
    "correlate-256": partial(race, (256, 4, 2048), None),
    "correlate-28-cf32": partial(race, (28, 48, 4096), "single"),
    "correlate-256-cf32": partial(race, (256, 4, 2048), "single"),
    "correlate-28-cf32-double": partial(race, (28, 48, 4096), "double"),
    "correlate-256-cf32-double": partial(race, (256, 4, 2048), "double"),
}
