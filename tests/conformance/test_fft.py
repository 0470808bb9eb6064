"""ffttransposer against numpy.fft, on noise and on real cryo-EM files."""

import shlex

import mrcfile
import numpy as np
import pytest

INVERSE = "ffttransposer direction=inverse"


@pytest.fixture
def through(launch, tmp_path):
    """Sends an array, or a file, through some elements."""

    def run(source, elements, settings=""):
        if isinstance(source, np.ndarray):
            np.save(tmp_path / "in.npy", source)
            source = "in.npy"
        launch(
            f"arraysrc location={shlex.quote(str(source))} {settings} ! {elements}"
            " ! arraysink location=out.npy"
        )
        return np.load(tmp_path / "out.npy")

    return run


def noise(shape, is_real):
    parts = np.random.default_rng(shape).standard_normal((2, *shape), "f4")
    return parts[0] if is_real else parts[0] + 1j * parts[1]


def widened(array):
    return array.astype(np.result_type(array, "f8"))


def assert_close(actual, expected, tolerance=1e-6):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


def text(sizes):
    return "x".join(map(str, sizes))


@pytest.mark.parametrize("is_real", [True, False])
@pytest.mark.parametrize(
    ("shape", "size", "norm"),
    [
        ((3, 1000), (4093,), "backward"),
        ((2, 100, 77), (372, 225), "ortho"),
        ((13, 20, 9), (13, 32, 30), "forward"),
    ],
)
def test_both_directions_are_numpys(through, shape, size, norm, is_real):
    array = noise(shape, is_real)
    axes = range(-len(size), 0)
    forward = np.fft.rfftn if is_real else np.fft.fftn
    spectrum = forward(widened(array), size, axes, norm)
    settings = f"size={text(size)} scaling={norm}"

    transposed = spectrum.swapaxes(-1, -2) if len(size) > 1 else spectrum
    assert_close(through(array, f"ffttransposer {settings}"), transposed)
    natural = f"{settings} layout=natural"
    exact = through(array, f"ffttransposer {natural} precision=f64")
    assert_close(exact, spectrum, 1e-13)
    crop = text(shape[-len(size) :])
    assert_close(through(spectrum, f"{INVERSE} {natural} crop={crop}"), array, 1e-13)


def test_the_origin_is_that_of_fftshift(through):
    array = noise((15, 22), False)
    expected = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(widened(array))))
    settings = "input-offset=origin output-offset=origin layout=natural"
    assert_close(through(array, f"ffttransposer {settings}"), expected)


def test_interpolation_passes_through_the_samples(through):
    array = noise((12, 10), True)
    line = f"ffttransposer scaling=forward ! {INVERSE} size=36x20"
    assert_close(through(array, line)[::3, ::2], array)


@pytest.mark.parametrize("slab_axis", ["d0", "d1", "d3"])
def test_a_batch_that_outgrows_a_slab(through, slab_axis):
    """Nine spectra of 64 MiB are more than one slab takes."""
    array = noise((3, 3, 4, 5), True)
    line = f"ffttransposer size=4096x4096 ! {INVERSE} crop=4x5"
    assert_close(through(array, line, f"slab-axis={slab_axis}"), array, 1e-5)


@pytest.mark.parametrize(
    ("name", "shape", "rank"),
    [
        ("EMD-3197.map", (20, 20, 20), 3),
        ("EMD-3001.map", (25, 43, 73), 3),
        ("empiar10076_2particles.mrc", (2, 320, 320), 2),
    ],
)
def test_real_mrc_files(through, data, name, shape, rank):
    path = data / "images" / name
    array = mrcfile.read(path)
    assert array.shape == shape
    spectrum = np.fft.rfftn(widened(array), axes=range(-rank, 0))

    forward = f"ffttransposer rank={rank}"
    assert_close(through(path, forward), spectrum.swapaxes(-1, -2))
    assert_close(through(path, f"{forward} ! {INVERSE}"), array)
    halves = f"{forward} format=f16 scaling=ortho ! {INVERSE}"
    assert_close(through(path, halves), array, 1e-3)


@pytest.mark.parametrize(
    ("name", "crop", "factor"),
    [("EMD-3197.map", "10x10x10", 2), ("empiar10076_2particles.mrc", "80x80", 4)],
)
def test_a_fourier_crop_keeps_the_mean_and_widens_the_pixel(
    launch, tmp_path, data, name, crop, factor
):
    path = data / "images" / name
    launch(
        f"arraysrc location={shlex.quote(str(path))}"
        f" ! ffttransposer crop={crop} scaling=forward ! {INVERSE}"
        " ! arraysink location=small.mrc"
    )
    with mrcfile.open(path) as whole, mrcfile.open(tmp_path / "small.mrc") as small:
        assert small.data.shape[-1] * factor == whole.data.shape[-1]
        assert small.data.mean() == pytest.approx(whole.data.mean(), abs=1e-5)
        assert small.voxel_size.x == pytest.approx(factor * whole.voxel_size.x)
