"""pyuvdata reads what uvh5sink writes, and finds the sources where they are."""

import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pytest
from astropy.constants import c as speed_of_light
from astropy.time import Time
from pyuvdata import UVData

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLE_ARRAY = Path(__file__).parents[2] / "examples" / "array.toml"
ATA_FILE = "ata.LoA.C0352.uvh5_60647_62965_9760406_3c286_0001.uvh5"
CENTRE = (150.0, 25.0)
SOURCE = (150.2, 25.1)
FLUX_JY = 10
SAMPLES = 4096
# One source and no noise, for so short a time that untracked fringes stay sharp.
SKY = (
    f"point-sources={SOURCE[0]},{SOURCE[1]},{FLUX_JY} sefd-jy=0 scale=10"
    f" channels=6 channel-width-hz=5e6 samples={4 * SAMPLES} sample-period-s=1e-5"
)
TRACK = f"phase-centre={CENTRE[0]},{CENTRE[1]}"
CORRELATE = f"correlator integration-samples={SAMPLES}"
SINK = "uvh5sink location=out.uvh5"
# Polar motion, which we leave out, moves a baseline by up to 3 mm in 1 km. That
# is this many radians at 21 cm on the longest baseline.
PHASE_TOLERANCE = 0.045


@pytest.fixture(autouse=True)
def _example_array(tmp_path):
    shutil.copy(EXAMPLE_ARRAY, tmp_path)


@pytest.fixture
def observe(launch, tmp_path):
    """Runs a line that writes out.uvh5 without a warning, and reads the file."""

    def run(line):
        result = launch(line)
        assert "WARNING" not in result.stdout
        assert result.stderr == ""
        return read(tmp_path / "out.uvh5")

    return run


def sky(*changes):
    """A skysimsrc with the settings of SKY, less those that are given anew."""
    settings = dict(word.split("=") for word in " ".join([SKY, *changes]).split())
    return " ".join(["skysimsrc", *map("=".join, settings.items())])


def read(path):
    uv = UVData.from_file(path, strict_uvw_antpos_check=True, fix_autos=False)
    assert uv.check(strict_uvw_antpos_check=True, check_autos=True)
    return uv


def parallel_hands(uv):
    """XX and YY between different antennas, as [row][channel][product]."""
    crosses = uv.data_array[uv.ant_1_array != uv.ant_2_array]
    return crosses[:, :, np.isin(uv.polarization_array, [-5, -6])]


def phased(uv, direction):
    uv = uv.copy()
    ra, dec = np.radians(direction)
    uv.phase(ra=ra, dec=dec, cat_name="target")
    return uv


def assert_source_is_found(uv):
    assert np.abs(np.angle(parallel_hands(uv))).max() > 2
    values = parallel_hands(phased(uv, SOURCE))
    assert np.abs(np.angle(values)).max() < PHASE_TOLERANCE
    assert np.abs(values).mean() / (100 * SAMPLES) == pytest.approx(FLUX_JY, rel=0.02)


def assert_geometry_is_pyuvdatas(uv):
    theirs = uv.copy()
    centre = uv.phase_center_catalog[0]
    if centre["cat_type"] == "unprojected":
        theirs.set_uvws_from_antenna_positions(update_vis=False)
        assert np.abs(uv.phase_center_app_ra - uv.lst_array).max() < 1e-6
    else:
        theirs = phased(uv, np.degrees([centre["cat_lon"], centre["cat_lat"]]))
    cos_dec = np.cos(uv.phase_center_app_dec)
    for name, scale in [("app_ra", cos_dec), ("app_dec", 1), ("frame_pa", cos_dec)]:
        name = f"phase_center_{name}"
        assert np.abs(scale * (getattr(uv, name) - getattr(theirs, name))).max() < 3e-6
    errors = np.linalg.norm(uv.uvw_array - theirs.uvw_array, axis=1)
    assert np.all(errors <= 3e-6 * np.linalg.norm(uv.uvw_array, axis=1))


def write_observation(path, names, feeds="xy"):
    inputs = [[name, feed] for name in names for feed in feeds]
    path.write_text(f'instrument = "Receiver 2"\ninput_map = {inputs}\n')


def test_the_demo_phases_to_its_sources(tmp_path):
    subprocess.run(["xcorr-demo"], cwd=tmp_path, capture_output=True, check=True)
    uv = read(tmp_path / "demo.uvh5")
    assert "gst-xcorr" in uv.history
    assert_geometry_is_pyuvdatas(uv)

    # Each source's fringes are what pyuvdata takes out in phasing to it.
    data = parallel_hands(uv).mean(axis=2)
    sky_list = (tmp_path / "demo-files" / "sky.txt").read_text()
    model = sum(
        float(flux)
        * data
        / parallel_hands(phased(uv, (15 * float(hours), float(dec)))).mean(axis=2)
        for hours, dec, flux in re.findall(r"(\S+) (\S+)\nFREQ \S+ (\S+)", sky_list)
    )
    ratio = np.vdot(model, data) / np.vdot(model, model)
    assert np.angle(data).std() > 1
    assert abs(ratio - 1) < 0.01
    # The noise is 2.2 Jy, and the sources have an RMS of 17.
    assert np.std(data - model) < 2.6


@pytest.mark.parametrize("conjugated", [0, 1])
@pytest.mark.parametrize("band", ["", "channel-width-hz=-5e6"])
@pytest.mark.parametrize("tracking", ["", TRACK])
@pytest.mark.parametrize("rephasing", ["", "phase-centre=10:00:10,24:55:00"])
def test_the_sign_is_pyuvdatas(observe, conjugated, band, tracking, rephasing):
    uv = observe(
        f"{sky(band, tracking)} ! {CORRELATE} conjugate-antenna-index={conjugated}"
        f" ! {SINK} {rephasing}"
    )
    kind = "sidereal" if tracking or rephasing else "unprojected"
    assert uv.phase_center_catalog[0]["cat_type"] == kind
    assert_geometry_is_pyuvdatas(uv)
    assert_source_is_found(uv)


@pytest.mark.parametrize("tracking", ["", TRACK])
def test_the_sink_phases_to_the_source(observe, tracking):
    uv = observe(
        f"{sky(tracking)} ! {CORRELATE} ! {SINK} phase-centre={SOURCE[0]},{SOURCE[1]}"
    )
    assert np.abs(np.angle(parallel_hands(uv))).max() < 0.005


def test_a_source_is_followed_for_hours(observe):
    uv = observe(
        sky(TRACK, f"samples={64 * SAMPLES} sample-period-s=0.03 array-radius-m=100")
        + f" ! {CORRELATE} ! {SINK}"
    )
    assert uv.Ntimes == 64
    assert_geometry_is_pyuvdatas(uv)
    assert_source_is_found(uv)


@pytest.mark.parametrize(
    ("time", "centre"),
    [
        ("2016-12-31T23:00:00", "10,80"),
        ("2021-07-04T03:02:01.5", "250,-20"),
        ("2024-10-01T12:00:00", "359.99,0"),
    ],
)
def test_long_baselines_agree_given_dut1(observe, time, centre):
    uv = observe(
        f"skysimsrc array-radius-m=5000 start-time={time} ! correlator"
        f" ! {SINK} phase-centre={centre} dut1-s={float(Time(time).delta_ut1_utc)}"
    )
    start = Time(uv.time_array[0], format="jd") - Time(time)
    assert start.sec == pytest.approx(uv.integration_time[0] / 2, abs=5e-5)
    assert_geometry_is_pyuvdatas(uv)


def test_one_polarisation(observe):
    uv = observe(f"{sky(TRACK)} polarisations=1 ! {CORRELATE} ! {SINK}")
    assert uv.get_pols() == ["xx"]
    assert_source_is_found(uv)


def test_input_map_names_antennas_and_feeds(launch, observe, tmp_path):
    write_observation(tmp_path / "obs.toml", ["a7", "a2", "a8", "a1"], "yx")
    files = "telescope=array.toml observation=obs.toml"
    # A plain array has lost all that the source said of it.
    launch(f"{sky()} {files} format=cf32 ! arraysink location=volts.npy")
    uv = observe(
        "arraysrc location=volts.npy ! application/x-ndarray,frequency-hz=1.4e9,"
        "channel-width-hz=5e6,sample-period-s=1e-5,epoch-s=1707724800"
        f" ! {CORRELATE} ! {SINK} {files}"
    )
    assert uv.telescope.instrument == "Receiver 2"
    assert uv.get_pols() == ["yy", "yx", "xy", "xx"]
    assert list(uv.ant_2_array[:4]) == [7, 2, 8, 1]
    assert_source_is_found(uv)


@pytest.mark.parametrize("band", ["", "channel-width-hz=-5e6"])
@pytest.mark.parametrize("tracking", ["", TRACK])
def test_a_trip_through_guppi_raw(launch, observe, tmp_path, band, tracking):
    write_observation(tmp_path / "obs.toml", ["a3", "a8", "a1", "a6", "a7"])
    launch(
        f"{sky(band, tracking)} telescope=array.toml observation=obs.toml"
        " ! guppisink location=obs.0000.raw block-samples=512"
    )
    uv = observe(
        "guppisrc location=obs.0000.raw ! correlator integration-rate=8"
        f" ! {SINK} telescope=array.toml"
    )
    assert list(uv.ant_2_array[:5]) == [3, 8, 1, 6, 7]
    assert_geometry_is_pyuvdatas(uv)
    assert_source_is_found(uv)


def test_a_single_dish_recording(launch, data, tmp_path):
    launch(
        f"guppisrc location={data}/radio/sample_puppi.raw"
        f" ! correlator integration-rate=0 ! {SINK} telescope=array.toml"
    )
    uv = read(tmp_path / "out.uvh5")
    assert (uv.Nants_data, uv.telescope.Nants) == (1, 8)
    assert list(uv.get_data(1, 1, "xx")[0]) == [1349920, 1329702, 1321171, 1357213]


def test_a_series_joins_into_the_whole(launch, observe, tmp_path):
    whole = observe(f"{sky(TRACK)} ! {CORRELATE} ! {SINK}")
    launch(f"{sky(TRACK)} ! {CORRELATE} ! {SINK} integrations-per-file=3")
    joined = read(tmp_path / "out.0000.uvh5") + read(tmp_path / "out.0001.uvh5")
    for name in ["data_array", "time_array", "uvw_array", "baseline_array"]:
        assert np.array_equal(getattr(joined, name), getattr(whole, name))


@pytest.mark.parametrize("conjugated", [0, 1])
def test_the_sky_is_not_mirrored(observe, conjugated):
    uv = observe(
        f"{sky(TRACK)} antennas=16"
        f" ! {CORRELATE} conjugate-antenna-index={conjugated} ! {SINK}"
    )
    uv.select(ant_str="cross", times=uv.time_array[:1])
    waves = uv.uvw_array[:, :, None] * uv.freq_array / speed_of_light.value
    axis = np.linspace(-0.005, 0.005, 101)
    east, north = np.meshgrid(axis, axis)
    pixels = np.stack([east, north, np.sqrt(1 - east**2 - north**2) - 1], axis=-1)
    fringes = np.exp(-2j * np.pi * np.einsum("yxk,rkc->yxrc", pixels, waves))
    image = np.einsum("yxrc,rc->yx", fringes, uv.data_array[:, :, 0]).real

    peak = np.unravel_index(image.argmax(), image.shape)
    offset = np.radians(np.subtract(SOURCE, CENTRE))
    expected = offset[0] * np.cos(np.radians(SOURCE[1])), offset[1]
    assert (east[peak], north[peak]) == pytest.approx(expected, abs=1e-4)


def test_weights_survive_conversion_to_uvfits(observe, tmp_path):
    uv = observe(f"{sky(TRACK)} antennas=2 ! correlator integration-rate=0 ! {SINK}")
    uv.write_uvfits(tmp_path / "out.uvfits")
    converted = UVData.from_file(tmp_path / "out.uvfits")
    assert converted.nsample_array.shape == (3, 6, 4)
    assert np.all(converted.nsample_array == 1)
    assert not converted.flag_array.any()


def write_telescope(path, telescope):
    site = telescope.location
    lines = [
        f'telescope_name = "{telescope.name}"',
        f"latitude = {site.lat.deg}\nlongitude = {site.lon.deg}",
        f'altitude = {site.height.value}\nantenna_position_frame = "ecef"',
    ]
    origin = [part.value for part in site.geocentric]
    for name, number, position in zip(
        telescope.antenna_names,
        telescope.antenna_numbers,
        telescope.antenna_positions + origin,
        strict=True,
    ):
        lines.append(f'[[antennas]]\nname = "{name}"\nnumber = {number}')
        lines.append(f"position = {position.tolist()}")
    path.write_text("\n".join(lines))


def test_geometry_agrees_with_the_real_ata(observe, data, tmp_path):
    real = UVData.from_file(data / "radio" / ATA_FILE)
    with h5py.File(data / "radio" / ATA_FILE) as file:
        dut1 = file["Header/dut1"][()]
    telescope = real.telescope
    names = dict(zip(telescope.antenna_numbers, telescope.antenna_names, strict=True))
    inputs = real.ant_2_array[real.ant_1_array == real.ant_1_array[0]]
    write_telescope(tmp_path / "ata.toml", telescope)
    write_observation(tmp_path / "obs.toml", [f"{names[i]}B" for i in inputs])
    duration = real.integration_time[0]
    start = Time(real.time_array[0], format="jd").unix - duration / 2
    centre = real.phase_center_catalog[0]
    direction = np.degrees([centre["cat_lon"], centre["cat_lat"]])

    ours = observe(
        f"skysimsrc telescope=ata.toml observation=obs.toml dut1-s={dut1}"
        f" start-time={datetime.fromtimestamp(start, UTC).isoformat()}"
        f" phase-centre={direction[0]},{direction[1]}"
        f" samples=64 sample-period-s={duration / 64} ! correlator ! {SINK}"
    )
    ours.reorder_blts("baseline")
    real.reorder_blts("baseline")
    assert ours.get_antpairs() == real.get_antpairs()
    assert np.abs(ours.time_array - real.time_array).max() < 1e-9
    assert np.abs(ours.lst_array - real.lst_array).max() < 1e-7
    assert_geometry_is_pyuvdatas(ours)

    # The observatory's writer leaves u and v turned to apparent north, and
    # stores catalogue coordinates as the apparent ones. Its w is apparent.
    turn = np.exp(1j * ours.phase_center_frame_pa)
    across = (ours.uvw_array[:, 0] + 1j * ours.uvw_array[:, 1]) / turn
    real_across = real.uvw_array[:, 0] + 1j * real.uvw_array[:, 1]
    assert np.abs(ours.uvw_array[:, 2] - real.uvw_array[:, 2]).max() < 0.002
    assert np.abs(across - real_across).max() < 0.002
    assert np.abs(ours.phase_center_frame_pa - real.phase_center_frame_pa).max() < 2e-5


@pytest.mark.parametrize("n_buffers", [2, 30, 170])
def test_pyuvdata_reads_what_a_killed_run_had_flushed(launch, tmp_path, n_buffers):
    sky = "skysimsrc content=visibility antennas=8 channels=32"
    line = f"{sky} dumps=0 ! identity silent=false ! {SINK} flush-interval-s=0"
    with subprocess.Popen(
        ["gst-launch-1.0", "-v", *line.split()],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
    ) as run:
        buffers = (said for said in run.stdout if "last-message = chain" in said)
        for _ in range(n_buffers):
            next(buffers)
        run.kill()

    kept = read(tmp_path / "out.unfinished.uvh5")
    assert kept.Ntimes >= n_buffers - 1
    launch(f"{sky} dumps={kept.Ntimes} ! {SINK}")
    assert kept == read(tmp_path / "out.uvh5")
