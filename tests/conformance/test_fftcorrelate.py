"""fftcorrelate against NumPy and SciPy, on real images."""

import numpy as np
import pytest
from scipy import signal

MOTORCYCLE = (500, 741)
PARTICLES = (2, 320, 320)


def tail_of(path, dtype, shape):
    """The array that a file with a header ends in."""
    size = np.prod(shape) * np.dtype(dtype).itemsize
    return np.frombuffer(path.read_bytes()[-size:], dtype).reshape(shape)


def rms(values):
    return np.sqrt(np.mean(np.abs(values) ** 2))


@pytest.fixture
def correlate(launch, tmp_path):
    def run(templates, reference, settings=""):
        np.save(tmp_path / "templates.npy", templates)
        np.save(tmp_path / "reference.npy", reference)
        launch(
            f"fftcorrelate name=c {settings} ! arraysink location=maps.npy "
            "arraysrc location=templates.npy ! c.sink "
            "arraysrc location=reference.npy ! c.reference"
        )
        return np.load(tmp_path / "maps.npy")

    return run


@pytest.fixture
def photograph(data):
    return tail_of(data / "images/motorcycle_left.pgm", "u1", MOTORCYCLE)


@pytest.fixture
def particles(data):
    return tail_of(data / "images/empiar10076_2particles.mrc", "<f4", PARTICLES)


@pytest.mark.parametrize(
    ("function", "part", "settings"),
    [
        (signal.correlate, "valid", "lags=valid"),
        (signal.correlate, "same", "size=linear origin=centre lags=0:83x0:337"),
        (signal.correlate, "full", "size=linear lags=-19:83x-30:337"),
        (signal.convolve, "valid", "mode=convolve lags=valid"),
        (signal.convolve, "full", "mode=convolve size=103x368"),
    ],
)
def test_radar_patch(data, correlate, function, part, settings):
    first, second = (
        tail_of(data / f"images/s1_vv_{date}_84x338.c64", "<c8", (84, 338))
        for date in (20230319, 20230331)
    )
    patch = first[30:50, 100:131]
    expected = function(second.astype(complex), patch.astype(complex), part)
    actual = correlate(patch, second, settings)
    assert actual.shape == expected.shape
    assert rms(actual - expected) < 1e-6 * rms(expected)


def test_density_map(data, correlate):
    volume = tail_of(data / "images/EMD-3197.map", "<f4", (20, 20, 20))
    block = volume[3:10, 5:14, 2:13]
    expected = signal.correlate(volume.astype(float), block.astype(float), "valid")
    assert rms(correlate(block, volume, "lags=valid") - expected) < 1e-6 * rms(expected)


def test_zncc_of_a_photograph(photograph, correlate):
    patch = photograph[200:215, 300:321]
    windows = np.lib.stride_tricks.sliding_window_view(photograph, patch.shape)
    actual = correlate(patch, photograph, "lags=valid normalize=zncc")
    assert actual.shape == windows.shape[:2]
    assert np.unravel_index(actual.argmax(), actual.shape) == (200, 300)
    assert np.abs(actual).max() <= 1

    sample = windows[::7, ::5].astype(float)
    sample -= sample.mean(axis=(2, 3), keepdims=True)
    centred = patch - patch.mean()
    expected = np.einsum("yxij,ij->yx", sample, centred) / (
        np.linalg.norm(sample, axis=(2, 3)) * np.linalg.norm(centred)
    )
    assert np.abs(actual[::7, ::5] - expected).max() < 1e-4


def test_phase_correlation_finds_a_shift(photograph, correlate):
    first, second = photograph[20:420, 30:630], photograph[13:413, 41:641]
    actual = correlate(first, second, "mode=phase lags=-20:20")
    assert np.unravel_index(actual.argmax(), actual.shape) == (20 + 7, 20 - 11)


def whitening_filter(image):
    n = image.shape[0]
    radius = n * np.hypot(*np.meshgrid(np.fft.fftfreq(n), np.fft.fftfreq(n)))
    shells = np.rint(radius).astype(int).ravel()
    shells = np.minimum(shells, shells.max() - 2)
    power = np.abs(np.fft.fft2(image)).ravel() ** 2 / image.size
    means = np.bincount(shells, power)[1:] / np.bincount(shells)[1:]
    logarithms = np.interp(radius, 1 + np.arange(len(means)), np.log(means))
    return (radius > 0) * np.exp(-logarithms / 2)


@pytest.mark.parametrize("source", ["particles", "photograph"])
def test_whitened_scores(particles, photograph, correlate, source):
    if source == "photograph":
        particles = np.stack([photograph[:320, :320], photograph[180:, 400:720]])
    template = particles[1, 112:208, 112:208]
    image = particles[0].astype(float)
    image[np.abs(image - image.mean()) > 3 * image.std()] = image.mean()
    gains = whitening_filter(image)
    spectrum = np.fft.fft2(template.astype(float), image.shape) * gains
    expected = np.fft.ifft2(np.fft.fft2(image) * gains * spectrum.conj()).real
    expected /= rms(spectrum)

    actual = correlate(
        template, particles[0], "clip-sigma=3 whiten=both normalize=noise"
    )
    assert rms(actual - expected) < 1e-5
    if source == "particles":  # which, unlike a photograph, are mostly noise
        assert actual.std() == pytest.approx(1, abs=0.1)
