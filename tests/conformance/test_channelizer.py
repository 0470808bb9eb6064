"""channelizer on real recordings, against a filter bank in NumPy."""

import h5py
import numpy as np
import pytest
from baseband import dada, guppi
from numpy.lib.stride_tricks import sliding_window_view

RECORDINGS = {"sample_puppi.raw": ("guppisrc", guppi), "sample.dada": ("dadasrc", dada)}
ONE_DISH = """
telescope_name = "One dish"
latitude = 50.5
longitude = 6.9
altitude = 400
[[antennas]]
name = "dish"
number = 0
position = [0, 0, 0]
"""


def read(reader, path):
    """Gives [chan][pol][time] samples, and the times of their starts and their end."""
    with reader.open(path, "rs", squeeze=False) as stream:
        return stream.read().transpose(2, 1, 0), stream.start_time, stream.stop_time


def filter_bank(samples, n_channels, n_taps):
    """Gives [chan][time][pol]: every n_taps-th bin of each window's whole transform."""
    count = n_channels * n_taps
    hann = np.hanning(2 * count + 1)[1::2]
    weights = hann * np.sinc((np.arange(count) + 0.5) / n_channels - n_taps / 2)
    windows = sliding_window_view(samples, count, axis=-1)[..., ::n_channels, :]
    spectra = np.fft.fft(windows * weights / np.linalg.norm(weights))[..., ::n_taps]
    spectra = np.fft.fftshift(spectra, axes=-1).transpose(0, 3, 2, 1)
    return spectra.reshape(-1, *spectra.shape[2:])


@pytest.mark.parametrize("name", RECORDINGS)
@pytest.mark.parametrize(("n_channels", "n_taps"), [(64, 16), (25, 3), (256, 4)])
def test_spectra_are_numpys(data, launch, tmp_path, name, n_channels, n_taps):
    element, reader = RECORDINGS[name]
    path = data / "radio" / name
    launch(
        f"{element} location='{path}' slab-size=333 "
        f"! channelizer channels={n_channels} taps={n_taps} ! arraysink location=x.npy"
    )
    (spectra,) = np.load(tmp_path / "x.npy")
    expected = filter_bank(read(reader, path)[0], n_channels, n_taps)
    assert spectra.shape == expected.shape
    np.testing.assert_allclose(spectra, expected, atol=1e-6 * np.abs(expected).max())


def test_a_uvh5_file_has_the_spectrum_with_its_band_and_time(data, launch, tmp_path):
    path = data / "radio" / "sample.dada"
    (tmp_path / "dish.toml").write_text(ONE_DISH)
    launch(
        f"dadasrc location='{path}' telescope=dish.toml ! channelizer "
        "! correlator integration-rate=0 ! uvh5sink location=x.uvh5"
    )
    samples, start, stop = read(dada, path)
    power = (np.abs(filter_bank(samples, 64, 16)) ** 2).sum(axis=1)
    with h5py.File(tmp_path / "x.uvh5") as file:
        header = file["Header"]
        np.testing.assert_allclose(header["freq_array"], 312e6 + 250e3 * np.arange(64))
        middle = start + (stop - start) / 2
        assert abs(header["time_array"][0] - middle.utc.jd) * 86400 < 1e-4
        np.testing.assert_allclose(file["Data/visdata"][0][:, [0, 3]], power, rtol=1e-5)
