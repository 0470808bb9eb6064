"""corrmap against the box filters of OpenCV and SciPy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np
from race import Numbers, Race, compare_floats, in_threads, make_noise
from scipy import ndimage

import xcorr

SIZE = 4096

# The mean over a window, with zeros beyond the borders.
Box: TypeAlias = Callable[[Numbers], Numbers]
Formula: TypeAlias = Callable[[Box, Numbers, Numbers, Numbers], Numbers]


def box_of_opencv(window: int, image: Numbers) -> Numbers:
    return cv2.blur(image, (window, window), borderType=cv2.BORDER_CONSTANT)


def box_of_scipy(window: int, image: Numbers) -> Numbers:
    means: Numbers = ndimage.uniform_filter(image, window, mode="constant", axes=(0, 1))
    return means


def magnitude(box: Box, a: Numbers, b: Numbers, _: Numbers) -> Numbers:
    parts = (a * b.conj()).view(np.float32).reshape(*a.shape, 2)
    norm = box(a.real**2 + a.imag**2)
    norm *= box(b.real**2 + b.imag**2)
    result = box(parts).view(np.complex64)[..., 0]
    result *= 1 / np.sqrt(norm, out=norm)
    return result


def zncc(box: Box, a: Numbers, b: Numbers, scale: Numbers) -> Numbers:
    mean_a, mean_b = box(a), box(b)
    scaled_a, scaled_b = mean_a * scale, mean_b * scale
    norm = box(a * a) - scaled_a * mean_a
    norm *= box(b * b) - scaled_b * mean_b
    result: Numbers = box(a * b) - scaled_a * mean_b
    result /= np.sqrt(norm, out=norm)
    return result


@contextmanager
def race(formula: Formula, window: int) -> Iterator[Race]:
    is_complex = formula is magnitude
    a, b = (make_noise((SIZE, SIZE), seed, is_complex=is_complex) for seed in (1, 2))
    # Undoes the zeros in the windows that cross a border.
    scale = 1 / box_of_opencv(window, np.ones(a.shape, np.float32))
    result = np.empty_like(a)

    def in_strips(box: Box, height: int) -> Numbers:
        """Strips stay in the cache, and let every step use all threads."""

        def map_strip(start: int) -> None:
            top = max(start - window // 2, 0)
            rows = slice(top, start + height + window // 2)
            strip = formula(box, a[rows], b[rows], scale[rows])
            result[start : start + height] = strip[start - top :][:height]

        in_threads(map_strip, range(0, SIZE, height))
        return result

    cv2.setNumThreads(1)
    opencv, scipy = partial(box_of_opencv, window), partial(box_of_scipy, window)
    line = f"corrmap window={window}x{window} normalize={formula.__name__}"
    with xcorr.Pipeline(line, device="cpu") as pipeline:
        yield Race(
            lambda: np.asarray(pipeline.push(a, reference=b)[0]),
            {
                "OpenCV, 64 rows": partial(in_strips, opencv, 64),
                "OpenCV, 256 rows": partial(in_strips, opencv, 256),
                "SciPy": partial(in_strips, scipy, 128),
            },
            compare_floats,
        )


RACES = {
    "corrmap-5": partial(race, magnitude, 5),
    "corrmap-31": partial(race, magnitude, 31),
    "corrmap-zncc-9": partial(race, zncc, 9),
    "corrmap-zncc-31": partial(race, zncc, 31),
}
