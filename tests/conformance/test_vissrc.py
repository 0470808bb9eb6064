"""pyuvdata reads the same from `vissrc ! uvh5sink` as from the original file."""

import numpy as np
import pytest
from astropy.io import fits
from pyuvdata import UVData

# The real files have faults of their own, such as uvw that miss the antennas.
pytestmark = pytest.mark.filterwarnings("ignore")

MWA = "imaging/1133866760.uvfits"
VLBA = "imaging/mojave.uvfits"
HERA = "radio/zen.2458432.34569.uvh5"
FILES = {
    MWA: "wholly flagged",
    "imaging/1133866760_unflagged.uvh5": None,
    VLBA: None,
    "radio/1061315448_20130823175130_mini_vv_07_01.uvh5": None,
    "radio/ata.LoA.C0352.uvh5_60647_62965_9760406_3c286_0001.uvh5": "no weight",
    "radio/zen.2458098.45361.HH_downselected.uvh5": None,
    HERA: "no weight",
}


@pytest.fixture
def copy(launch, tmp_path):
    """Gives the copy of a file as pyuvdata reads it, and what was printed."""

    def run(path, settings=""):
        result = launch(
            f"vissrc location={path} {settings} ! uvh5sink location=copy.uvh5"
        )
        ours = UVData.from_file(tmp_path / "copy.uvh5", fix_autos=False)
        return ours, result.stdout + result.stderr

    return run


def assert_same(ours, theirs):
    for name in [
        "flag_array",
        "nsample_array",
        "time_array",
        "integration_time",
        "ant_1_array",
        "ant_2_array",
        "polarization_array",
        "freq_array",
        "channel_width",
    ]:
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    np.testing.assert_allclose(ours.data_array, theirs.data_array, rtol=1.2e-7)
    np.testing.assert_allclose(ours.uvw_array, theirs.uvw_array, rtol=1.2e-7)
    assert ours.vis_units.lower() == theirs.vis_units.lower()

    a, b = ours.telescope, theirs.telescope
    assert a.name == b.name
    # pyuvdata keeps the blanks that pad a FITS string.
    assert list(a.antenna_names) == [name.strip() for name in b.antenna_names]
    np.testing.assert_array_equal(a.antenna_numbers, b.antenna_numbers)
    np.testing.assert_allclose(a.antenna_positions, b.antenna_positions, atol=1e-6)
    np.testing.assert_allclose(a._location.xyz(), b._location.xyz(), rtol=0, atol=1e-3)
    if -5 in ours.polarization_array and b.get_x_orientation_from_feeds() == "east":
        assert a.get_x_orientation_from_feeds() == "east"

    centre = theirs.phase_center_catalog[theirs.phase_center_id_array[0]]
    kept = ours.phase_center_catalog[0]
    assert kept["cat_name"] == centre["cat_name"].strip()
    assert kept["cat_type"] == centre["cat_type"]
    for key in ["cat_lon", "cat_lat"]:
        assert kept[key] == pytest.approx(centre[key], abs=1e-12)


def test_every_file_is_listed(data):
    found = [*data.rglob("*.uvh5"), *data.rglob("*.uvfits")]
    assert {str(path.relative_to(data)) for path in found} == set(FILES)


@pytest.mark.parametrize(("name", "warning"), FILES.items())
def test_a_copy_keeps_everything(copy, data, name, warning):
    ours, printed = copy(data / name)
    assert_same(ours, UVData.from_file(data / name))
    assert warning in printed if warning else "WARNING" not in printed


def test_a_selection_is_pyuvdatas(copy, data):
    ours, _ = copy(
        data / VLBA,
        "select-times=3:40,50 select-channels=1 select-antennas=BR,FD,4,5,9",
    )
    theirs = UVData.from_file(data / VLBA)
    theirs.select(times=np.unique(theirs.time_array)[[*range(3, 40), 50]])
    theirs.select(freq_chans=[1], antenna_nums=[1, 2, 4, 5, 9])
    assert_same(ours, theirs)


def test_ignoring_flags_gives_the_unflagged_file(copy, data):
    ours, printed = copy(data / MWA, "ignore-flags=true equal-weights=true")
    assert_same(ours, UVData.from_file(data / "imaging/1133866760_unflagged.uvh5"))
    assert "WARNING" not in printed


@pytest.mark.parametrize("kind", ["uvh5", "uvfits"])
def test_one_source_of_a_file_that_pyuvdata_sorted_by_baseline(
    copy, data, tmp_path, kind
):
    uv = UVData.from_file(data / HERA)
    uv.nsample_array[:] = 1
    uv.vis_units = "Jy"
    is_late = uv.time_array > np.median(uv.time_array)
    uv.phase(ra=0.1, dec=-0.5, cat_name="early", select_mask=~is_late)
    uv.phase(ra=0.2, dec=-0.6, cat_name="late", select_mask=is_late)
    uv.reorder_blts("baseline")
    path = tmp_path / f"two.{kind}"
    getattr(uv, f"write_{kind}")(str(path))

    ours, _ = copy(path, "source=late slab-size=7")
    theirs = UVData.from_file(path, catalog_names=["late"])
    theirs.reorder_blts(np.argsort(theirs.time_array, kind="stable"))
    assert_same(ours, theirs)


@pytest.mark.parametrize("name", ["1090008640.metafits", "1455334168_metafits.fits"])
def test_a_real_metafits_reaches_the_tag(launch, data, name):
    path = data / "imaging" / name
    printed = launch(f"-t vissrc location={data / MWA} metafits={path} ! fakesink")
    tag = printed.stdout.replace("\\", "")
    header, feeds = fits.getheader(path), fits.getdata(path, "TILEDATA")
    dead = {
        (row["TileName"], row["Pol"]): (row["Delays"] == 32) @ 2 ** np.arange(16)
        for row in feeds
    }
    tiles = fits.getdata(data / MWA, "AIPS AN")["ANNAME"]
    masks = [dead.get((tile, feed), 0) for tile in tiles for feed in "XY"]

    assert any(masks)
    assert " ".join(map(str, masks)) in tag
    assert header["DELAYS"].replace(",", " ") in tag
    assert "another observation" in tag


@pytest.mark.parametrize("kind", ["uvh5", "uvfits"])
@pytest.mark.parametrize("convention", ["sum", "avg"])
def test_a_file_whose_hands_add_up_to_i_draws_a_warning(
    launch, data, tmp_path, kind, convention
):
    uv = UVData.from_file(data / "imaging/1133866760_unflagged.uvh5", freq_chans=[0])
    uv.vis_units, uv.pol_convention = "Jy", convention
    getattr(uv, f"write_{kind}")(str(tmp_path / "in"))

    printed = launch("vissrc location=in ! fakesink")
    assert ("half the flux" in printed.stdout + printed.stderr) == (convention == "sum")
