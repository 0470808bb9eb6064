"""fftcorrelate against scipy.fft on the padded array."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from race import THREADS, Numbers, Race, compare_floats, in_threads, make_noise
from scipy import fft

import xcorr


@contextmanager
def race(n_templates: int, side: int, shape: tuple[int, ...]) -> Iterator[Race]:
    rank = len(shape)
    templates = make_noise((n_templates, *[side] * rank), 1, is_complex=False)
    image = make_noise(shape, 2, is_complex=False)
    spectrum = fft.rfftn(image)
    maps = [image] * n_templates

    def correlate(workers: int, index: int) -> None:
        product = fft.rfftn(templates[index], shape, workers=workers)
        np.conjugate(product, out=product)
        product *= spectrum
        maps[index] = fft.irfftn(product, shape, overwrite_x=True, workers=workers)

    def with_workers() -> list[Numbers]:
        for index in range(n_templates):
            correlate(THREADS, index)
        return maps

    def with_a_thread_for_each_template() -> list[Numbers]:
        in_threads(partial(correlate, 1), range(n_templates))
        return maps

    line = f"fftcorrelate rank={rank}"
    with xcorr.Pipeline(line, device="cpu", reference=image) as pipeline:
        yield Race(
            lambda: np.asarray(pipeline.push(templates)[0]),
            {
                "scipy.fft": with_workers,
                "scipy.fft by template": with_a_thread_for_each_template,
            },
            lambda ours, theirs: compare_floats(ours, np.stack(theirs)),
        )


RACES = {
    "fftcorr-64-1024": partial(race, 32, 64, (1024, 1024)),
    "fftcorr-512-4096": partial(race, 2, 512, (4096, 4096)),
    "fftcorr-384-k2": partial(race, 2, 384, (3710, 3838)),
    "fftcorr-64-256-3d": partial(race, 2, 64, (256, 256, 256)),
}
