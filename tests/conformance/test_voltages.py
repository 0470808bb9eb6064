"""guppisrc, guppisink and dadasrc against real files and the baseband package."""

import re

import astropy.units as u
import numpy as np
import pytest
from astropy.time import Time
from baseband import dada, guppi

# The element, baseband's reader, and the exact XX, YY and XY of each channel.
RECORDINGS = {
    "sample_puppi.raw": (
        "guppisrc",
        guppi,
        [1349920, 1329702, 1321171, 1357213],
        [1758148, 1730437, 1715533, 1738763],
        [34023 - 42039j, 28618 - 49827j, 13606 + 20436j, 35082 - 41866j],
    ),
    "sample.dada": ("dadasrc", dada, [328042], [295054], [5091 - 3187j]),
}


def read_with_baseband(reader, path):
    """Gives [chan][time][pol] samples, their start and their period in seconds."""
    with reader.open(path, "rs", squeeze=False) as stream:
        samples = stream.read().transpose(2, 0, 1)
        return samples, stream.start_time, (1 / stream.sample_rate).to_value(u.s)


@pytest.fixture
def play(launch, tmp_path):
    """Gives a source's [chan][time][pol] samples and the numbers in its caps."""

    def run(source):
        output = launch(f"-v {source} ! arraysink location=x.npy").stdout
        fields = re.findall(r"([a-z-]+)=\((?:int|gint64|double)\)([-+.e\d]+)", output)
        (samples,) = np.load(tmp_path / "x.npy")
        if samples.ndim == 4:
            samples = samples[..., 0] + 1j * samples[..., 1]
        return samples, {name: float(value) for name, value in fields}

    return run


def assert_same(played, read, skipped=0):
    samples, fields = played
    expected, start, period_s = read
    np.testing.assert_array_equal(samples, expected)
    assert samples.shape == expected.shape
    assert fields["sample-period-s"] == pytest.approx(period_s, rel=1e-15, abs=0)

    since_epoch_s = (
        fields["epoch-fraction-s"]
        + (fields["first-sample"] - skipped) * fields["sample-period-s"]
    )
    ours = Time(fields["epoch-s"], format="unix") + since_epoch_s * u.s
    assert abs(ours - start) < 1 * u.ns


@pytest.mark.parametrize("name", RECORDINGS)
@pytest.mark.parametrize("slab_size", [0, 77])
def test_samples_and_times_equal_basebands(data, play, name, slab_size):
    element, reader, *_ = RECORDINGS[name]
    path = data / "radio" / name
    assert_same(
        play(f"{element} location='{path}' slab-size={slab_size}"),
        read_with_baseband(reader, path),
    )


def test_a_selection_is_that_part_of_basebands_stream(data, play):
    path = data / "radio" / "sample_puppi.raw"
    samples, start, period_s = read_with_baseband(guppi, path)
    played = play(
        f"guppisrc location='{path}' skip-channels=1 channels=2 "
        "skip-samples=1000 samples=2000"
    )
    assert_same(played, (samples[1:3, 1000:3000], start, period_s), skipped=1000)
    assert played[1]["frequency-hz"] == 355.125e6
    assert played[1]["channel-width-hz"] == 3.125e6


@pytest.mark.parametrize("name", RECORDINGS)
def test_sums_are_exact(data, launch, tmp_path, name):
    element, reader, xx, yy, xy = RECORDINGS[name]
    path = data / "radio" / name
    launch(
        f"{element} location='{path}' ! correlator integration-rate=0 "
        "! arraysink location=vis.npy"
    )
    sums = np.load(tmp_path / "vis.npy").reshape(len(xx), 4)
    np.testing.assert_array_equal(sums.T, [xx, xy, np.conj(xy), yy])

    samples = read_with_baseband(reader, path)[0].astype(np.complex128)
    products = np.einsum("ctp,ctq->cpq", samples, samples.conj())
    np.testing.assert_array_equal(sums, products.reshape(-1, 4))


def test_an_obsbw_that_disagrees_gives_a_warning(data, launch):
    result = launch(f"guppisrc location='{data}/radio/sample_puppi.raw' ! fakesink")
    assert "OBSBW is 0.001" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "blocsize", "present"),
    [("sample_vegas.raw", 132186112, 7920), ("sample_blc.raw", 134217728, 0)],
)
def test_no_whole_block_is_an_error(data, launch, name, blocsize, present):
    result = launch(f"guppisrc location='{data}/radio/{name}' ! fakesink", check=False)
    assert result.returncode != 0
    assert f"BLOCSIZE is {blocsize}, but only {present} bytes" in result.stderr


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "block-samples=256",
        "block-samples=256 directio=true",
        "block-samples=128 blocks-per-file=7",
    ],
)
def test_baseband_reads_what_guppisink_writes(data, launch, tmp_path, settings):
    path = data / "radio" / "sample_puppi.raw"
    launch(
        f"guppisrc location='{path}' skip-samples=64 "
        f"! guppisink location=copy.0000.raw {settings}"
    )
    files = sorted(str(file) for file in tmp_path.glob("copy.*.raw"))
    samples, start, period_s = read_with_baseband(guppi, path)
    copy, copy_start, copy_period_s = read_with_baseband(guppi, files)
    np.testing.assert_array_equal(copy, samples[:, 64:])
    assert copy_period_s == period_s
    assert abs(copy_start - (start + 64 * period_s * u.s)) < 1 * u.ns


def test_baseband_reads_a_last_partial_block_with_zeros(data, launch, tmp_path):
    path = data / "radio" / "sample_puppi.raw"
    launch(f"guppisrc location='{path}' ! guppisink location=a.raw block-samples=1000")
    samples = read_with_baseband(guppi, path)[0]
    copy = read_with_baseband(guppi, tmp_path / "a.raw")[0]
    np.testing.assert_array_equal(copy, np.pad(samples, [(0, 0), (0, 96), (0, 0)]))


def test_baseband_reads_a_plain_array_from_guppisink(launch, tmp_path):
    parts = np.random.default_rng(1).integers(-128, 128, (1, 3, 50, 2, 2), np.int8)
    np.save(tmp_path / "in.npy", parts)
    launch("arraysrc location=in.npy complex=true ! guppisink location=a.raw")
    copy = read_with_baseband(guppi, tmp_path / "a.raw")[0]
    np.testing.assert_array_equal(copy, parts[0, ..., 0] + 1j * parts[0, ..., 1])


@pytest.mark.parametrize(
    ("source", "writer", "header"),
    [
        ("guppisrc", guppi, {"pktfmt": "1SFA", "pktsize": 256}),
        ("guppisrc", guppi, {"pktfmt": "SIMPLE", "pktsize": 256}),
        ("dadasrc order=TPF", dada, {"complex_data": True, "bps": 8}),
        ("dadasrc order=TPF", dada, {"complex_data": False, "bps": 8}),
    ],
)
def test_what_baseband_writes_is_read(play, tmp_path, source, writer, header):
    parts = np.random.default_rng(2).integers(-128, 128, (2, 512, 2, 4))
    samples = parts[0] + 1j * parts[1] if header.get("complex_data", True) else parts[0]
    path = tmp_path / "made"
    with writer.open(
        path,
        "ws",
        sample_rate=2 * u.MHz,
        samples_per_frame=128 if writer is guppi else 512,
        npol=2,
        nchan=4,
        time=Time("2024-02-12T08:00:00.123456789"),
        **header,
    ) as stream:
        stream.write(samples)
    assert_same(play(f"{source} location=made"), read_with_baseband(writer, path))
