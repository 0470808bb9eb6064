"""What tablesink and plotsink write, as NumPy, h5py, astropy and Pillow read it."""

import xml.etree.ElementTree as ET

import h5py
import numpy as np
import pytest
import starfile
from astropy.io import fits
from astropy.table import Table
from PIL import Image

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
EDGES = np.geomspace(1, 30, 41)
BINS = ",".join(repr(float(edge)) for edge in EDGES)
POINTS = "randomcatalogsrc box=100 count=2000"
COUNTS = f"{POINTS} ! paircount mode=s-mu bins={BINS} bins2=lin:0:1:3 box=100"


def tee(line: str, *sinks: str) -> str:
    return f"{line} ! tee name=t " + " ".join(f"t. ! {sink}" for sink in sinks)


def tables(*names: str) -> list[str]:
    return [f"tablesink location={name}" for name in names]


def random_bits(kind: str, shape: tuple[int, ...]) -> np.ndarray:
    data = np.random.default_rng(1).bytes(np.prod(shape) * np.dtype(kind).itemsize)
    array = np.frombuffer(data, kind).reshape(shape)
    return np.where(np.isnan(array), np.nan, array) if kind[0] == "f" else array


@pytest.mark.parametrize("kind", TYPES)
def test_every_format_reads_back_exactly(launch, tmp_path, kind):
    array = random_bits(kind, (300, 7))
    np.save(tmp_path / "in.npy", array)
    source = "arraysrc location=in.npy slab-size=64"
    launch(tee(source, *tables("a.txt", "a.csv", "a.h5", "a.fits")))

    csv = Table.read(
        tmp_path / "a.csv", comment="#", converters={"*": array.dtype.type}
    )
    with h5py.File(tmp_path / "a.h5") as file, fits.open(tmp_path / "a.fits") as hdus:
        hdus.verify("exception")
        assert file["data"].dtype == array.dtype
        for read in (
            np.loadtxt(tmp_path / "a.txt", dtype=kind),
            np.column_stack(list(csv.columns.values())),
            file["data"][:],
            hdus[1].data["data"],
        ):
            np.testing.assert_array_equal(read, array)


def test_floats_are_as_short_as_python_makes_them(launch, tmp_path):
    array = random_bits("f8", (5000,))
    np.save(tmp_path / "in.npy", array)
    out = launch("-q arraysrc location=in.npy ! tablesink location=/dev/stdout").stdout

    def digits(text: str) -> str:
        return text.split("e")[0].replace(".", "").strip("-0")

    written = [digits(line) for line in out.splitlines() if line[0] != "#"]
    assert written == [digits(repr(float(number))) for number in array]


def test_a_catalogue_is_read_by_column_name(launch, tmp_path):
    launch(tee(POINTS, *tables("a.txt", "a.h5", "a.fits")))
    text = np.loadtxt(tmp_path / "a.txt")
    table = Table.read(tmp_path / "a.fits")

    assert table.colnames == ["x", "y", "z"]
    assert text.shape == (2000, 3)
    with h5py.File(tmp_path / "a.h5") as file:
        for name, column in zip("xyz", text.T, strict=True):
            np.testing.assert_array_equal(table[name], column)
            np.testing.assert_array_equal(file[name], column)


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.h5", "a.fits"])
def test_catalogsrc_reads_a_written_catalogue(launch, tmp_path, name):
    launch(tee(POINTS, *tables(name, "first.dat")))
    launch(f"catalogsrc location={name} ! tablesink location=second.dat")

    np.testing.assert_array_equal(
        np.loadtxt(tmp_path / "second.dat"), np.loadtxt(tmp_path / "first.dat")
    )


def test_counts_are_one_table_in_every_type(launch, tmp_path):
    sinks = tables("a.txt", "a.csv", "a.h5", "a.fits")
    launch(tee(COUNTS, *sinks, "arraysink location=a.npy"))
    npairs = np.load(tmp_path / "a.npy")
    assert npairs.sum() > 0

    with h5py.File(tmp_path / "a.h5") as file, fits.open(tmp_path / "a.fits") as hdus:
        hdus.verify("exception")
        for table in (
            Table.read(
                tmp_path / "a.txt", format="ascii.commented_header", header_start=-1
            ),
            Table.read(tmp_path / "a.csv", comment="#"),
            Table.read(file[file.attrs["xcorr.main"]]),
            Table.read(hdus[1]),
        ):
            assert table.colnames == [
                "s_lo",
                "s_hi",
                "mu_lo",
                "mu_hi",
                "npairs",
                "wsum",
            ]
            np.testing.assert_array_equal(table["npairs"], npairs.ravel())
            np.testing.assert_array_equal(table["s_hi"], np.repeat(EDGES[1:], 3))

        np.testing.assert_array_equal(file["npairs"], npairs)
        np.testing.assert_array_equal(hdus["npairs"].data, npairs)
        assert file["npairs"].attrs["axes"] == "s mu"
        assert file.attrs["xcorr.version"] == hdus[0].header["XCORRTAB"] == 1
        assert file.attrs["mode"] == "s-mu"
        assert len(file.attrs["bins"]) > 500
        text = (tmp_path / "a.txt").read_text()
        for name in (name for name in file.attrs if not name.startswith("xcorr.")):
            assert hdus[0].header[f"XCORR {name}"] == file.attrs[name]
            assert f"\n# {name} = {file.attrs[name]}\n" in text


@pytest.mark.parametrize(("threshold", "is_empty"), [(3, False), (30, True)])
def test_peaks_read_back_even_if_there_are_none(launch, tmp_path, threshold, is_empty):
    source = f"arraytestsrc shape=99x40x50 ! peaktracker threshold={threshold}"
    launch(tee(source, *tables("a.star", "a.h5", "a.fits")))

    star = starfile.read(tmp_path / "a.star")
    table = Table.read(tmp_path / "a.h5", path="tables/peaks")
    assert (len(table) == 0) == is_empty
    with fits.open(tmp_path / "a.fits") as hdus:
        hdus.verify("exception")
        assert hdus["best-map"].data.shape == (40, 50)
        np.testing.assert_array_equal(hdus[1].data["x"], table["x"])
    for label, name in {
        "rlnCoordinateX": "x",
        "rlnCoordinateY": "y",
        "rlnAutopickFigureOfMerit": "score",
        "xcorr_template": "template",
    }.items():
        np.testing.assert_allclose(star[label].to_numpy(float), table[name], 1e-7)


def test_plots_are_valid_pictures(launch, tmp_path):
    sinks = [
        f"plotsink location=a.{end} width=900 height=500" for end in ("png", "svg")
    ]
    launch(tee(COUNTS, *sinks))

    with Image.open(tmp_path / "a.png") as image:
        assert (image.format, image.size) == ("PNG", (900, 500))
        pixels = np.asarray(image.convert("RGB")).astype(int)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    assert (border == 255).all(), "something runs off the page"
    assert (np.ptp(pixels, axis=2) > 20).mean() > 0.4, "the map is missing"
    root = ET.parse(tmp_path / "a.svg").getroot()
    assert (root.tag, root.get("viewBox")) == (
        "{http://www.w3.org/2000/svg}svg",
        "0 0 900 500",
    )
