"""What a file says beside its numbers is applied or reported, never passed over."""

import struct
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import pytest
import rasterio
import tifffile
from astropy.io import fits
from astropy.table import Table
from small_files import patch, write_uvfits, write_uvh5
from test_image_files import numbers
from test_npy import assert_identical

pytestmark = pytest.mark.filterwarnings(
    "ignore::rasterio.errors.NotGeoreferencedWarning"
)

IMAGE = numbers("u1", (20, 30))
STACK = numbers("u2", (5, 20, 30))
TIFF_READERS = ["arraysrc", "gdalsrc"]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("truncated", [(True, True), (True, False), (False, True)])
def test_a_stack_with_one_directory_among_others_is_refused(refusal, truncated):
    with tifffile.TiffWriter("a.tif") as file:
        for truncate in truncated:
            file.write(STACK, truncate=truncate, photometric="minisblack")
    assert "truncate=True" in refusal("arraysrc location=a.tif")


def test_fewer_pages_than_described_draw_a_warning(read):
    text = "ImageJ=1.54\nimages=9\n"
    tifffile.imwrite("a.tif", STACK, description=text, metadata=None)
    found = read("arraysrc location=a.tif", warning="9 images, but only 5")
    assert_identical(found, STACK)


@pytest.mark.parametrize(
    "options", [{}, {"truncate": True}, {"truncate": True, "imagej": True}]
)
def test_gdalsrc_says_that_it_reads_one_page(read, options):
    tifffile.imwrite("a.tif", STACK, **options)
    assert_identical(read("gdalsrc location=a.tif", warning="first"), STACK[0])
    assert_identical(read("arraysrc location=a.tif"), STACK)


@pytest.mark.parametrize("element", TIFF_READERS)
@pytest.mark.parametrize(
    ("scale", "offset", "warning"), [(1, 0, None), (0.5, 0, "scale"), (1, -3, "offset")]
)
def test_a_geotiff_scale_draws_a_warning(read, element, scale, offset, warning):
    with rasterio.open("a.tif", "w", "GTiff", 30, 20, 1, dtype="uint8") as file:
        file.write(IMAGE, 1)
        file.scales, file.offsets = [scale], [offset]
    assert_identical(read(f"{element} location=a.tif", warning=warning), IMAGE)


@pytest.mark.parametrize("element", TIFF_READERS)
def test_a_palette_draws_a_warning(read, element):
    tifffile.imwrite("a.tif", IMAGE, colormap=numbers("u2", (3, 256)))
    assert_identical(read(f"{element} location=a.tif", warning="palette"), IMAGE)


@pytest.mark.parametrize(
    ("element", "array"),
    [("arraysrc", STACK), ("arraysrc", STACK[0]), ("gdalsrc", STACK[0])],
)
def test_imagej_calibration_draws_a_warning(read, element, array):
    signed = {"cf": 0, "c0": -32768, "c1": 1}
    tifffile.imwrite("a.tif", array, imagej=True, truncate=True, metadata=signed)
    assert_identical(read(f"{element} location=a.tif", warning="offset"), array)


@pytest.mark.parametrize(
    ("version", "extremes", "code", "warning"),
    [
        (20140, (0, -1), "i1", None),
        (20140, (0, 255), "u1", "read as u8"),
        (0, (0, 255), "u1", None),
        (0, (-128, 127), "i1", None),
        (0, (0, 0), "i1", "read as i8"),
    ],
)
def test_the_sign_of_mrc_bytes(read, version, extremes, code, warning):
    mrcfile.write("a.mrc", IMAGE.view("i1"))
    patch("a.mrc", 76, struct.pack("<2f", *extremes))
    patch("a.mrc", 108, struct.pack("<i", version))
    assert_identical(read("arraysrc location=a.mrc", warning=warning), IMAGE.view(code))
    chosen = read("arraysrc location=a.mrc format=u8 shape=20x30 header-bytes=1024")
    assert_identical(chosen, IMAGE)


@pytest.mark.parametrize("name", ["a.ccp4", "a.rec", "a.st", "a.ALI"])
def test_other_names_of_mrc_files(read, name):
    mrcfile.write("a.mrc", STACK)
    Path("a.mrc").rename(name)
    assert_identical(read(f"arraysrc location={name}"), STACK)


@pytest.mark.parametrize(("code", "fill"), [("f8", -9999), ("f4", -99.9), ("i2", -1)])
def test_a_fill_value_in_a_catalogue_is_no_number(read, refusal, code, fill):
    x = np.arange(6.0)
    with h5py.File("a.h5", "w") as file:
        file.update(x=x, y=x, z=np.where(x == 4, fill, x).astype(code))
        file["z"].attrs["_FillValue"] = fill
    assert "finite" in refusal("catalogsrc location=a.h5")
    found = read("catalogsrc location=a.h5 where=isfinite(z)", "plane=z")
    np.testing.assert_array_equal(found, [0, 1, 2, 3, 5])


@pytest.mark.parametrize("kind", ["ipac", "mrt"])
@pytest.mark.parametrize("n_masked", [0, 1, 3])
def test_a_table_of_fixed_width_with_blanks_and_gaps(read, kind, n_masked):
    table = Table(
        {
            "name": ["NGC 1", "NGC 22", "M 3"],
            "ra": [10.5, 11.5, 112.5],
            "dec": [1.5, -2.5, 3.5],
            "mag": np.ma.array([1.5, 2, 3], mask=np.arange(3) >= 3 - n_masked),
        }
    )
    table.write("a.txt", format=f"ascii.{kind}")
    for name in "ra", "dec":
        found = read("catalogsrc location=a.txt", f"plane={name}")
        np.testing.assert_array_equal(found, table[name])


def add_to_header(**entries):
    with h5py.File("a.uvh5", "r+") as file:
        file["Header"].update(entries)


FEED_ANGLES = [
    ((0, 0), None),
    ((90, -90), None),
    ((45, 45), "point north"),
    ((90, 0), "point east"),
]


@pytest.mark.parametrize(("degrees", "warning"), FEED_ANGLES)
def test_turned_feeds_of_uvh5_draw_a_warning(read, degrees, warning):
    write_uvh5(n_antennas=2)
    add_to_header(
        feed_array=np.array([[b"x", b"y"]] * 2),
        feed_angle=np.radians([[x, x + 90] for x in degrees]),
    )
    read("vissrc location=a.uvh5", warning=warning)


@pytest.mark.parametrize(("degrees", "warning"), FEED_ANGLES)
def test_turned_feeds_of_uvfits_draw_a_warning(launch, degrees, warning):
    write_uvfits()
    with fits.open("a.uvfits") as file:
        start = file.fileinfo(1)["hdrLoc"]
        columns = file[1].columns + fits.ColDefs(
            [
                fits.Column("POLTYA", "A", array=["X", "X"]),
                fits.Column("POLAA", "E", array=degrees),
            ]
        )
        fits.BinTableHDU.from_columns(columns, name="AIPS AN").writeto("table.fits")
    table = Path("table.fits").read_bytes()[2880:]
    Path("a.uvfits").write_bytes(Path("a.uvfits").read_bytes()[:start] + table)
    said = launch("vissrc location=a.uvfits ! fakesink").stdout
    assert warning in said if warning else "feed" not in said


@pytest.mark.parametrize(("motion", "warning"), [(0, None), (-800, "proper motion")])
def test_a_moving_phase_centre_draws_a_warning(read, motion, warning):
    write_uvh5()
    centre = {"type": "sidereal", "frame": "icrs", "lon": 1, "lat": 0, "pm_dec": motion}
    add_to_header(**{f"phase_center_catalog/0/cat_{k}": v for k, v in centre.items()})
    read("vissrc location=a.uvh5", warning=warning)


def test_a_polarisation_for_each_window_is_refused(refusal):
    write_uvh5()
    add_to_header(flex_spw_polarization_array=[-5, -6])
    assert "remove_flex_pol" in refusal("vissrc location=a.uvh5")
