"""arraysrc and arraysink against h5py, astropy, mrcfile, tifffile and Pillow."""

import io
import os
import shlex
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image
from test_npy import FORMATS, assert_identical, random_array

INTEGERS = [code for code in FORMATS.values() if code[0] in "iu"]
FITS_CODES = [*INTEGERS, "f4", "f8"]
MRC_CODES = ["i1", "i2", "u2", "f2", "f4", "c8"]


def numbers(code, shape):
    """Finite numbers that compress a little."""
    values = np.random.default_rng(2).integers(0, 100, (2, *shape))
    if code[0] == "c":
        return (values[0] - 1j * values[1]).astype(code)
    return values[0].astype(code)


def native(array):
    return np.asarray(array).astype(array.dtype.newbyteorder("="))


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(launch):
    def run(path, settings=""):
        source = f"arraysrc location={shlex.quote(str(path))} {settings}"
        launch(f"{source} ! arraysink location=out.npy")
        return np.load("out.npy")

    return run


@pytest.fixture
def assert_reads(read):
    """Checks the whole file, and a region in thin slabs."""

    def run(path, expected, settings=""):
        assert_identical(read(path, settings), expected)
        region = tuple(slice(n // 3, n - n // 4) for n in expected.shape)
        text = ",".join(f"{part.start}:{part.stop}" for part in region)
        cut = f"region={text} slab-axis=d{expected.ndim - 1} slab-size=5"
        assert_identical(read(path, f"{settings} {cut}"), expected[region])

    return run


@pytest.fixture
def write(launch):
    def run(array, path, settings="", source=""):
        np.save("in.npy", array)
        launch(
            f"arraysrc location=in.npy slab-axis=d1 slab-size=3 {source}"
            f" ! arraysink location={path} {settings}"
        )

    return run


@pytest.fixture
def refusal(launch):
    def run(source):
        result = launch(f"arraysrc location={source} ! fakesink", check=False)
        assert result.returncode != 0
        return result.stderr

    return run


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", FORMATS.values())
def test_hdf5_formats_are_read(assert_reads, code, order):
    array = numbers(code, (5, 17, 13))
    with h5py.File("a.h5", "w") as file:
        file["group/only"] = array.astype(order + code)
    assert_reads("a.h5", array)


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
@pytest.mark.parametrize("extras", [False, True])
def test_hdf5_chunks_are_read(assert_reads, compression, extras):
    array = numbers("c8", (70, 90))
    array[:20] = random_array("c8", (20, 90))
    with h5py.File("a.h5", "w") as file:
        file["other"] = 1
        file.create_dataset(
            "g/a",
            data=array,
            chunks=(16, 25),
            compression=compression,
            shuffle=extras,
            fletcher32=extras,
        )
    assert_reads("a.h5", array, "dataset=/g/a")


@pytest.mark.parametrize("code", ["<f2", ">f2", "<i2", ">i2"])
@pytest.mark.parametrize("names", ["r i", "re im", "Real Imag", "i r"])
def test_hdf5_complex_members_go_by_name(read, code, names):
    parts = numbers(code, (4, 6, 2))
    with h5py.File("a.h5", "w") as file:
        file["a"] = parts.view([(name, code) for name in names.split()])[..., 0]
    expected = parts[..., ::-1] if names == "i r" else parts
    assert_identical(read("a.h5"), native(expected))


def test_hdf5_bools_scalars_and_unwritten_chunks(read):
    with h5py.File("a.h5", "w") as file:
        file["bool"] = [True, False]
        file["scalar"] = 2.5
        file.create_dataset("sparse", (4,), "i2", chunks=(2,), fillvalue=7)[:2] = 1
    assert_identical(read("a.h5", "dataset=bool"), np.array([1, 0], "u1"))
    assert_identical(read("a.h5", "dataset=scalar"), np.array([2.5]))
    assert_identical(read("a.h5", "dataset=sparse"), np.array([1, 1, 7, 7], "i2"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("", "one of: empty, g/table, packed, text"),
        ("dataset=g", "dataset=g is not in a.h5, which has: empty"),
        ("dataset=text", "holds text"),
        ("dataset=g/table", "a compound of x (f32) y (f32)"),
        ("dataset=empty", "is empty (f32 0x3)"),
        ("dataset=packed", "needs the filter 32001"),
    ],
)
def test_hdf5_refusals(refusal, settings, cause):
    with h5py.File("a.h5", "w") as file:
        file["text"] = "words"
        file["g/table"] = np.zeros(3, [("x", "f4"), ("y", "f4")])
        file["empty"] = np.zeros((0, 3), "f4")
        file.create_dataset(
            "packed", (4,), "f4", compression=32001, allow_unknown_filter=True
        )
    message = refusal(f"a.h5 {settings}")
    assert cause in message
    assert "HDF5-DIAG" not in message


@pytest.mark.parametrize("code", FORMATS.values())
def test_h5py_reads_our_files(write, code):
    array = random_array(code, (3, 5, 7))
    write(array, "a.h5", "dataset=/a/b/c", "split=true")
    with h5py.File("a.h5", "r+") as file:
        file["more"] = np.arange(5000)
    with h5py.File("a.h5") as file:
        assert_identical(file["a/b/c"][...], array)


@pytest.mark.parametrize("code", FITS_CODES)
def test_fits_formats_are_read(assert_reads, code):
    array = random_array(code, (3, 17, 13))
    fits.writeto("a.fits", array.copy())
    assert_reads("a.fits", array)


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        *[("RICE_1", code) for code in ["u1", "i2", "u2", "i4", "u4", "f4", "f8"]],
        *[("GZIP_2", code) for code in ["i1", "u2", "f4"]],
        ("GZIP_1", "i4"),
        ("HCOMPRESS_1", "i2"),
        ("PLIO_1", "i2"),
    ],
)
def test_fits_tiles_are_read(assert_reads, kind, code):
    array = numbers(code, (56, 70))
    if code[0] == "f":
        array[30, 30] = np.nan
    fits.CompImageHDU(array, compression_type=kind, tile_shape=(16, 20)).writeto("a.fz")
    assert_reads("a.fz", native(fits.getdata("a.fz")))


@pytest.mark.parametrize(
    ("kind", "code", "cause"),
    [("GZIP_1", "i8", "64-bit integers"), ("NOCOMPRESS", "i2", "the type NOCOMPRESS")],
)
def test_fits_tiles_that_cfitsio_lacks_are_named(refusal, kind, code, cause):
    fits.CompImageHDU(numbers(code, (9, 8)), compression_type=kind).writeto("a.fz")
    assert f"has tiles of {cause}" in refusal("a.fz")


def test_fits_tiles_without_their_padding_can_be_mended(assert_reads, refusal):
    array = numbers("i2", (9, 8))
    fits.CompImageHDU(array).writeto("a.fz")
    size = Path("a.fz").stat().st_size
    os.truncate("a.fz", size - 100)
    assert f"truncate -s {size}" in refusal("a.fz")
    os.truncate("a.fz", size)
    assert_reads("a.fz", array)


def test_lossless_fits_tiles_keep_every_float(assert_reads):
    array = numbers("f4", (9, 8))
    array[4, 3:6] = [np.inf, 1e-42, np.nan]
    fits.CompImageHDU(array, compression_type="GZIP_2", quantize_level=0).writeto(
        "a.fz"
    )
    assert_reads("a.fz", array)


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
@pytest.mark.parametrize(("code", "result"), [("u1", "f4"), ("i2", "f4"), ("i4", "f8")])
def test_fits_scaling_and_blanks_are_applied(assert_reads, kind, code, result):
    stored = numbers(code, (40, 60))
    hdu = kind(stored)
    hdu.header.update(BSCALE=0.25, BZERO=-3.5, BLANK=7)
    fits.HDUList([fits.PrimaryHDU(), hdu]).writeto("a.fits")
    expected = np.where(stored == 7, np.nan, stored * 0.25 - 3.5).astype(result)
    np.testing.assert_array_equal(fits.getdata("a.fits"), expected)
    assert_reads("a.fits", expected)


def test_a_fits_image_is_chosen_by_number_or_name(read, refusal):
    first, second = numbers("f4", (3, 4)), numbers("i2", (5, 2))
    table = fits.BinTableHDU(np.zeros(3, [("x", "f4")]))
    images = [fits.ImageHDU(first, name="SCI"), fits.ImageHDU(second, name="DQ")]
    fits.HDUList([fits.PrimaryHDU(), table, *images]).writeto("a.fits")
    fits.HDUList([fits.PrimaryHDU(), table]).writeto("table.fits")
    assert_identical(read("a.fits"), first)
    assert_identical(read("a.fits", "hdu=3"), second)
    assert_identical(read("a.fits", "hdu=dq"), second)
    assert "whose images are: 2 SCI, 3 DQ" in refusal("a.fits hdu=1")
    assert "holds no image" in refusal("table.fits")


@pytest.mark.parametrize("code", FITS_CODES)
def test_astropy_reads_our_files(write, code):
    array = random_array(code, (3, 5, 7))
    write(array, "a.fits")
    with fits.open("a.fits") as file:
        file.verify("exception")
        assert_identical(native(file[0].data), array)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", MRC_CODES)
def test_mrc_modes_are_read(assert_reads, code, order):
    array = numbers(code, (4, 17, 13))
    with mrcfile.new("a.mrc", array.astype(order + code)) as file:
        file.set_extended_header(np.zeros(37, "V1"))
    assert_reads("a.mrc", array)


@pytest.mark.parametrize("shape", [(6, 7), (2, 3, 6, 7)])
def test_mrc_images_and_volume_stacks_are_read(assert_reads, shape):
    array = numbers("f4", shape)
    mrcfile.write("a.mrc", array)
    assert_reads("a.mrc", array)


@pytest.mark.parametrize("code", MRC_CODES)
@pytest.mark.parametrize(
    ("name", "shape", "source", "space_group"),
    [
        ("a.mrc", (50, 70), "", 0),
        ("a.map", (4, 5, 7), "", 1),
        ("a.mrcs", (4, 5, 7), "", 0),
        ("a.mrc", (4, 5, 7), "split=true", 0),
        ("a.mrc", (2, 4, 5, 7), "", 401),
    ],
)
def test_mrcfile_validates_our_files(write, code, name, shape, source, space_group):
    array = numbers(code, shape)
    if code == "f2":
        # mrcfile checks halves with sums in half precision, which overflow.
        array /= 16
    write(array, name, source=source)
    report = io.StringIO()
    assert mrcfile.validate(name, report), report.getvalue()
    with mrcfile.open(name) as file:
        header = file.header
        assert_identical(file.data, array)
        assert header.ispg == space_group
        if code != "c8":
            exact = array.astype("f8")
            np.testing.assert_allclose(
                [header.dmin, header.dmax, header.dmean, header.rms],
                [exact.min(), exact.max(), exact.mean(), exact.std()],
                rtol=1e-6,
            )


@pytest.mark.parametrize(
    "name", ["EMD-3001.map", "EMD-3197.map", "empiar10076_2particles.mrc"]
)
def test_real_mrc_files(assert_reads, launch, data, name):
    path = data / "images" / name
    assert_reads(path, mrcfile.read(path))
    launch(f"arraysrc location={shlex.quote(str(path))} ! arraysink location=a.mrc")
    assert mrcfile.validate("a.mrc")


def test_a_real_map_is_transposed_on_request(assert_reads, launch, data):
    path = data / "images" / "EMD-3001.map"
    # Its sections, rows and columns run along y, x and z.
    assert_reads(path, mrcfile.read(path).transpose(2, 0, 1), "axis-order=zyx")
    result = launch(f"arraysrc location={shlex.quote(str(path))} ! fakesink")
    assert "sent as y:x:z" in result.stdout + result.stderr


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("code", FORMATS.values())
def test_tiff_formats_are_read(assert_reads, code, compression, order):
    array = numbers(code, (5, 17, 13))
    tifffile.imwrite(
        "a.tif", array, byteorder=order, compression=compression, rowsperstrip=4
    )
    assert_reads("a.tif", array)


@pytest.mark.parametrize("tile", [None, (16, 32)])
@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("u2", {"bigtiff": True}),
        ("u2", {"compression": "lzw", "predictor": True, "byteorder": ">"}),
        ("f4", {"compression": "zlib", "predictor": True}),
        ("i2", {"compression": "zstd", "bigtiff": True}),
        ("u1", {"compression": "packbits"}),
        ("u1", {"bitspersample": 7}),
        ("u2", {"bitspersample": 12}),
    ],
)
def test_tiff_layouts_are_read(assert_reads, code, options, tile):
    array = numbers(code, (2, 50, 71))
    tifffile.imwrite("a.tif", array, tile=tile, **options)
    assert_reads("a.tif", array)


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize(
    ("planes", "shape"), [("contig", (2, 40, 50, 3)), ("separate", (2, 3, 40, 50))]
)
def test_tiff_samples_are_an_axis(assert_reads, compression, planes, shape):
    array = numbers("u2", shape)
    options = {"planarconfig": planes, "compression": compression}
    tifffile.imwrite("a.tif", array, photometric="rgb", tile=(16, 16), **options)
    assert_reads("a.tif", array)


def test_tiff_overviews_are_no_pages(assert_reads, refusal):
    array = numbers("f4", (20, 30))
    for name, kind in [("a.tif", 1), ("mixed.tif", 0)]:
        with tifffile.TiffWriter(name) as file:
            file.write(array)
            file.write(array[::2, ::2], subfiletype=kind)
    assert_reads("a.tif", array)
    assert "is f32 10x15, but page 0 is f32 20x30" in refusal("mixed.tif")


def test_an_imagej_stack_with_one_directory_is_read(assert_reads):
    array = numbers("u2", (5, 20, 30))
    tifffile.imwrite("a.tif", array, imagej=True, truncate=True, byteorder=">")
    assert_reads("a.tif", array)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", None), ("L", "tiff_lzw"), ("F", None), ("YCbCr", "jpeg")],
)
def test_pillow_tiffs_are_read(assert_reads, mode, compression):
    image = Image.fromarray(numbers("u1", (40, 51, 3))).convert(mode)
    image.save("a.tif", compression=compression)
    expected = tifffile.imread("a.tif")
    assert_reads("a.tif", expected.astype("u1") if mode == "1" else expected)


@pytest.mark.parametrize("code", FORMATS.values())
def test_tifffile_reads_our_files(write, code):
    array = random_array(code, (3, 301, 257))
    write(array, "a.tif")
    assert_identical(tifffile.imread("a.tif"), array)


def test_tifffile_reads_our_complex_integers(write):
    parts = random_array("i2", (5, 7, 2))
    write(parts, "a.tif", source="complex=true")
    assert_identical(tifffile.imread("a.tif"), parts.astype("f4").view("c8")[..., 0])


@pytest.mark.parametrize("name", ["a.pgm", "a.tif"])
@pytest.mark.parametrize("code", ["u1", "u2"])
def test_pillow_both_ways(assert_reads, write, name, code):
    array = random_array(code, (19, 23))
    write(array, name)
    with Image.open(name) as image:
        np.testing.assert_array_equal(np.asarray(image), array)
    Image.fromarray(array).save(name)
    assert_reads(name, array)


@pytest.mark.parametrize("name", ["left", "right", "disp_x4"])
def test_real_pgm_files(assert_reads, data, name):
    path = data / "images" / f"motorcycle_{name}.pgm"
    with Image.open(path) as image:
        assert_reads(path, np.asarray(image))


def test_the_no_data_value_passes_between_types(launch):
    with h5py.File("a.h5", "w") as file:
        file["a"] = numbers("u2", (4, 5))
        file["a"].attrs["_FillValue"] = np.array([9], "u2")
    for source, sink in [("a.h5", "b.fits"), ("b.fits", "c.tif"), ("c.tif", "d.h5")]:
        launch(f"arraysrc location={source} ! arraysink location={sink}")
    assert fits.getheader("b.fits")["BLANK"] == 9 - 32768
    with tifffile.TiffFile("c.tif") as tiff:
        assert tiff.pages.first.nodata == 9
    with h5py.File("d.h5") as file:
        assert file["data"].attrs["_FillValue"] == 9
