"""gdalsrc and gdalsink against rasterio, which brings a GDAL of its own."""

import numpy as np
import pytest
import rasterio
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.transform import Affine
from rasterio.windows import Window

pytestmark = pytest.mark.filterwarnings(
    "ignore::rasterio.errors.NotGeoreferencedWarning"
)

UTM = CRS.from_epsg(32611)
WGS84 = CRS.from_epsg(4326)
NORTH_UP = Affine(5, 0, 431000.5, 0, -10, 3920000.25)
PLACES = {
    "utm": (UTM, NORTH_UP),
    "degrees": (WGS84, Affine(1 / 3600, 0, -117.125, 0, -1 / 7200, 35.75)),
    "sheared": (UTM, Affine(5, 1.5, 431000.5, 0.25, -10, 3920000.25)),
}
POINTS = [
    GroundControlPoint(row, column, 4 + column / 7e3, 52 - row / 3e3, 43.1 + row)
    for row in (0, 40, 83)
    for column in (0, 111, 337)
]
DRIVERS = {"tif": "GTiff", "img": "ENVI", "slc": "ISCE", "vrt": "VRT"}


@pytest.fixture
def pair(data):
    """Two Sentinel-1 images, rounded as a measurement file holds them."""
    return [
        np.fromfile(data / f"images/s1_vv_{day}_84x338.c64", "<c8")
        .reshape(84, 338)
        .round()
        for day in ("20230319", "20230331")
    ]


def write(path, pixels, driver="GTiff", **profile):
    bands = pixels.reshape(-1, *pixels.shape[-2:])
    count, height, width = bands.shape
    profile.setdefault("dtype", bands.dtype)
    with rasterio.open(path, "w", driver, width, height, count, **profile) as file:
        file.write(bands)


def assert_points(file, row_step=1, column_step=1):
    points, crs = file.gcps
    assert crs == WGS84
    np.testing.assert_allclose(
        [(p.row * row_step, p.col * column_step, p.x, p.y, p.z) for p in points],
        [(p.row, p.col, p.x, p.y, p.z) for p in POINTS],
        rtol=1e-11,
        atol=1e-3 if file.driver != "GTiff" else 0,
    )


@pytest.mark.parametrize(
    "profile",
    [
        {"dtype": "complex_int16"},
        {"dtype": "complex_int16", "tiled": True, "compress": "zstd"},
        {"driver": "ENVI", "interleave": "bil"},
        {"driver": "ISCE", "scheme": "BIL"},
    ],
)
def test_what_rasterio_writes_is_read(launch, tmp_path, pair, profile):
    write(tmp_path / "in.dat", np.stack(pair), **profile)
    launch(
        "gdalsrc location=in.dat slab-size=13 ! arrayconvert format=cf32"
        " ! arraysink location=out.npy"
    )
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), np.stack(pair))


def test_a_vrt_reads_big_endian_pairs_stored_bottom_up(launch, tmp_path, pair):
    parts = np.stack([pair[0].real, pair[0].imag], axis=-1)
    parts[::-1].astype(">i2").tofile(tmp_path / "in.slc")
    (tmp_path / "in.vrt").write_text(
        f"""<VRTDataset rasterXSize="338" rasterYSize="84">
        <VRTRasterBand dataType="CInt16" subClass="VRTRawRasterBand">
        <SourceFilename relativeToVRT="1">in.slc</SourceFilename>
        <ImageOffset>{83 * 338 * 4}</ImageOffset><LineOffset>{-338 * 4}</LineOffset>
        <ByteOrder>MSB</ByteOrder></VRTRasterBand></VRTDataset>"""
    )
    launch("gdalsrc location=in.vrt region=3:,5:300 ! arraysink location=out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), parts[3:, 5:300])


@pytest.mark.parametrize(
    ("extension", "place"),
    [(e, p) for e in DRIVERS for p in PLACES if (e, p) != ("img", "sheared")],
)
def test_a_region_keeps_its_place(launch, tmp_path, pair, extension, place):
    crs, transform = PLACES[place]
    write(tmp_path / "in.tif", pair[0], crs=crs, transform=transform, nodata=0)
    launch(
        f"gdalsrc location=in.tif region=10:50,7: ! gdalsink location=out.{extension}"
    )
    window = Window.from_slices((10, 50), (7, 338))
    with (
        rasterio.open(tmp_path / "in.tif") as source,
        rasterio.open(tmp_path / f"out.{extension}") as out,
    ):
        assert (out.driver, out.nodata) == (DRIVERS[extension], 0)
        assert out.crs.to_dict() == crs.to_dict()
        assert out.transform.almost_equals(source.window_transform(window), 1e-9)
        np.testing.assert_array_equal(out.read(), source.read(window=window))


@pytest.mark.parametrize("extension", DRIVERS)
def test_a_swath_keeps_its_control_points(launch, tmp_path, pair, extension):
    write(tmp_path / "in.tif", pair[0], dtype="complex_int16", gcps=POINTS, crs=WGS84)
    launch(f"gdalsrc location=in.tif ! gdalsink location=out.{extension}")
    with rasterio.open(tmp_path / f"out.{extension}") as out:
        assert out.dtypes == ("complex64" if extension == "img" else "complex_int16",)
        np.testing.assert_array_equal(out.read(1), pair[0])
        assert_points(out)


def correlate(launch, settings):
    done = launch(
        f"corrmap name=m {settings} ! gdalsink location=out.tif"
        " gdalsrc location=a.tif slab-size=9 ! arrayconvert format=cf32 ! m.sink"
        " gdalsrc location=b.tif ! arrayconvert format=cf32 ! m.reference"
    )
    return done.stdout + done.stderr


def test_corrmap_passes_the_transform_and_no_data_on(launch, tmp_path, pair):
    pair[0][:, :40] = np.nan
    for name, image in zip("ab", pair, strict=True):
        write(
            tmp_path / f"{name}.tif", image, crs=UTM, transform=NORTH_UP, nodata=np.nan
        )
    correlate(launch, "window=2x4 stride=2x4")

    a, b = (image.astype("c16").reshape(42, 2, 338)[..., :336] for image in pair)

    def total(terms):
        return terms.reshape(42, 2, 84, 4).sum(axis=(1, 3))

    with np.errstate(invalid="ignore"):
        looks = total(a * b.conj()) / np.sqrt(total(abs(a) ** 2) * total(abs(b) ** 2))
    with rasterio.open(tmp_path / "out.tif") as out:
        assert out.crs == UTM
        assert out.transform == Affine(20, 0, 431000.5, 0, -20, 3920000.25)
        assert np.isnan(out.nodata)
        assert out.tags()["window"] == "2x4"
        np.testing.assert_allclose(out.read(1)[:, :84], looks, atol=1e-5)


def test_corrmap_passes_the_control_points_on(launch, tmp_path, pair):
    for name, image in zip("ab", pair, strict=True):
        write(
            tmp_path / f"{name}.tif",
            image,
            dtype="complex_int16",
            gcps=POINTS,
            crs=WGS84,
        )
    correlate(launch, "window=3x11 stride=3x11")
    with rasterio.open(tmp_path / "out.tif") as out:
        assert out.nodata is None
        assert_points(out, row_step=3, column_step=11)


def test_corrmap_takes_the_map_of_the_reference_alone(launch, tmp_path, pair):
    write(tmp_path / "a.tif", pair[0])
    write(tmp_path / "b.tif", pair[1], crs=UTM, transform=NORTH_UP)
    assert "WARNING" not in correlate(launch, "")
    with rasterio.open(tmp_path / "out.tif") as out:
        assert (out.crs, out.transform) == (UTM, NORTH_UP)


def test_corrmap_warns_of_maps_that_differ(launch, tmp_path, pair):
    write(tmp_path / "a.tif", pair[0], crs=UTM, transform=NORTH_UP)
    write(tmp_path / "b.tif", pair[1], crs=UTM, transform=PLACES["sheared"][1])
    assert "different map coordinates" in correlate(launch, "")
