"""corrmap and the ready-made pipelines, on real radar and stereo images."""

import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

PIPELINES = Path(__file__).resolve().parents[2] / "pipelines"
SCRIPT_TIMEOUT_S = 300

SENTINEL_1 = (
    "s1_vv_20230319_84x338.c64",
    "s1_vv_20230331_84x338.c64",
    "cf32",
    "84x338",
)
ALOS = (
    "alos_reflector_hh_100x50.c32",
    "alos_reflector_vv_100x50.c32",
    "cf16",
    "100x50",
)
# Rounding each part to half precision moves a value of up to 1 by this much.
HALF_ROUNDING = 2**-12 * np.sqrt(2)


@pytest.fixture
def script(tmp_path):
    """Runs a script of pipelines/ in the test's folder."""

    def run(name, *arguments):
        subprocess.run(
            [PIPELINES / name, *arguments],
            cwd=tmp_path,
            check=True,
            timeout=SCRIPT_TIMEOUT_S,
        )

    return run


@pytest.fixture(params=["launch line", "script"])
def coherence(request, data, tmp_path, launch, script):
    """Gives the 5x5 map of a pair as it is stored, made in either way."""

    def run(first, second, number_format, shape):
        a, b = (str(data / "images" / name) for name in (first, second))
        if request.param == "script":
            raw = ["--format", number_format, "--shape", shape]
            script("coherence", *raw, "--values", "complex", a, b)
        else:
            source = f"arraysrc format={number_format} shape={shape} location="
            launch(
                "corrmap name=m window=5x5 normalize=magnitude "
                "! arraysink location=coherence.npy "
                f"{source}{shlex.quote(a)} ! m.sink "
                f"{source}{shlex.quote(b)} ! m.reference"
            )
        return np.load(tmp_path / "coherence.npy")

    return run


def read_pgm(path):
    """For 8-bit files without comments."""
    contents = path.read_bytes()
    columns, rows = (int(word) for word in contents.split(maxsplit=3)[1:3])
    return np.frombuffer(contents[-rows * columns :], np.uint8).reshape(rows, columns)


def test_sentinel_1_check_values(coherence):
    y = coherence(*SENTINEL_1)

    assert (y.dtype, y.shape) == (np.complex64, (84, 338))
    assert np.abs(y).mean(dtype=np.float64) == pytest.approx(0.7524974, abs=1e-6)
    assert y[0, 0] == pytest.approx(-0.1527712 - 0.2332753j, abs=1e-6)
    assert y[42, 169] == pytest.approx(0.2470374 + 0.8530242j, abs=1e-6)


def test_alos_check_values_from_half_precision(coherence):
    y = coherence(*ALOS)

    assert (y.dtype, y.shape) == (np.float16, (100, 50, 2))
    magnitude = np.linalg.norm(y.astype(np.float64), axis=-1)
    assert magnitude.mean() == pytest.approx(0.5893270, abs=1e-5)
    assert magnitude.max() == pytest.approx(0.9922230, abs=HALF_ROUNDING)


@pytest.mark.parametrize(("pair", "mean"), [(SENTINEL_1, 0.7524974), (ALOS, 0.5893270)])
def test_the_script_writes_magnitudes_by_default(pair, mean, data, script, tmp_path):
    files = [data / "images" / name for name in pair[:2]]
    script("coherence", "--format", pair[2], "--shape", pair[3], *files)
    magnitude = np.load(tmp_path / "coherence.npy")

    assert magnitude.dtype == np.float32
    assert magnitude.mean(dtype=np.float64) == pytest.approx(mean, abs=1e-5)
    assert (tmp_path / "coherence.png").read_bytes().startswith(b"\x89PNG")


def test_stereo_finds_the_motorcycle_within_a_pixel(data, script, tmp_path):
    images = data / "images"
    script("stereo", images / "motorcycle_left.pgm", images / "motorcycle_right.pgm")
    truth = read_pgm(images / "motorcycle_disp_x4.pgm") / 4
    errors = np.abs(np.load(tmp_path / "stereo.npy") - truth)[truth > 0]

    share = np.mean(errors <= 1)
    print(f"{share:.1%} of {errors.size} known disparities are within one pixel")
    assert share >= 0.75
