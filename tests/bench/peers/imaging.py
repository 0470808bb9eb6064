"""gridder ! imager against ducc0, both in float32 and asked for the same accuracy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from ducc0.wgridder import vis2dirty
from race import THREADS, Numbers, Race, find_error

import xcorr

ACCURACY = 1e-4
SIZE = 1024
PIXEL_ARCSEC = 60
PIXEL = np.radians(PIXEL_ARCSEC / 3600)
FREQUENCY, CHANNEL_WIDTH = 150e6, 80e3
SPEED_OF_LIGHT = 299792458.0
N_CHECKED = 24

# Where a race leaves w out, it does so on both sides.
warnings.filterwarnings("ignore", ".*the w that is left", xcorr.PipelineWarning)


def simulate(n_antennas: int, n_channels: int) -> xcorr.Array:
    """A condensed array that looks 20 degrees from the zenith, so that w matters."""
    return xcorr.run(
        f"skysimsrc content=visibility antennas={n_antennas} layout=condensed "
        "array-radius-m=750 phase-centre=141,20 point-sources=142,21,1 dumps=1 "
        f"polarisations=1 autocorrelations=false sign=1 channels={n_channels} "
        f"frequency-hz={FREQUENCY} channel-width-hz={CHANNEL_WIDTH}",
        device="cpu",
    )


def sum_pixel(values: Numbers, uvw: Numbers, y: int, x: int, has_w: bool) -> float:
    """By the definition, with `uvw` in wavelengths for each value."""
    east, north = (SIZE // 2 - x) * PIXEL, (y - SIZE // 2) * PIXEL
    depth = np.sqrt(1 - east**2 - north**2) - 1 if has_w else 0
    return float(
        (values * np.exp(-2j * np.pi * (uvw @ [east, north, depth]))).real.mean()
    )


@contextmanager
def race(n_antennas: int, n_channels: int, w_correction: str) -> Iterator[Race]:
    has_w = w_correction == "stack"
    visibilities = simulate(n_antennas, n_channels)
    values = np.asarray(visibilities)[:, :, 0, 0]
    weights = np.asarray(visibilities["weights"])[:, :, 0, 0]
    uvw = np.asarray(visibilities["uvw"])
    frequencies = FREQUENCY + CHANNEL_WIDTH * np.arange(n_channels)
    # ducc0's first axis is then our y, and its second our x.
    turned = np.ascontiguousarray(uvw[:, [1, 0, 2]] * [-1, 1, 1])
    image = np.empty((SIZE, SIZE), np.float32)

    def with_ducc() -> Numbers:
        vis2dirty(
            uvw=turned,
            freq=frequencies,
            vis=values,
            wgt=weights,
            dirty=image,
            pixsize_x=PIXEL,
            pixsize_y=PIXEL,
            epsilon=ACCURACY,
            do_wgridding=has_w,
            divide_by_n=False,
            nthreads=THREADS,
        )
        return image

    def compare(ours: Numbers, sums: Numbers) -> str:
        images = ours[0, 0], sums / weights.sum(dtype=float)
        find_error(*images, most=3 * ACCURACY)

        pixels = np.random.default_rng(1).integers(0, SIZE, (2, N_CHECKED))
        scaled = uvw[:, None] * frequencies[:, None] / SPEED_OF_LIGHT
        exact = np.array([sum_pixel(values, scaled, y, x, has_w) for y, x in pixels.T])
        errors = [find_error(each[*pixels], exact, most=ACCURACY) for each in images]
        return "errors {:.0e} and {:.0e}".format(*errors)

    line = (
        f"gridder size={SIZE} pixel-arcsec={PIXEL_ARCSEC} accuracy={ACCURACY} "
        f"w-correction={w_correction} combine-channels=true arrays-per-image=1 ! imager"
    )
    with xcorr.Pipeline(line, device="cpu") as pipeline:
        yield Race(
            lambda: np.asarray(pipeline.push(visibilities)[0]),
            {"ducc0": with_ducc},
            compare,
        )


RACES = {
    "image-1ch": partial(race, 512, 1, "none"),
    "image-16ch": partial(race, 512, 16, "none"),
    "image-stack": partial(race, 128, 32, "stack"),
}
